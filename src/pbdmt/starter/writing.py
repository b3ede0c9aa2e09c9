"""Writing a first study: its corpora, and the largest recipe that fits the time."""

import json
import math
import os
from collections.abc import Sequence
from contextlib import ExitStack, chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import yaml

from pbdmt.corpus.text import normalise
from pbdmt.errors import PbdmtError
from pbdmt.experiments.adaptation import stored_config
from pbdmt.experiments.planning import parse_study, plan_study
from pbdmt.files import OWN_STUDY, remove, write_text
from pbdmt.starter.held_out import FOLDER, draw
from pbdmt.starter.sizing import EPOCHS, SIZES, Machine, Size, full_steps, vocabulary_size
from pbdmt.starter.survey import Given, Survey, survey
from pbdmt.study.base import load_yaml, reverse
from pbdmt.study.plan import Plan
from pbdmt.study.reading import Hints
from pbdmt.study.settings import Run

EXAMPLES = 2
MOST_CACHED_PAIRS = 1_000_000
"""The teacher's cache takes 256 bytes a token."""


def _flow(value: object) -> str:
    """YAML on one line. A string is in quotes if it needs them."""
    plain = json.loads(json.dumps(value))
    text = yaml.safe_dump(
        [plain], default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf
    )
    return text.strip()[1:-1]


def _from(folder: Path, path: Path) -> str:
    """Relative if the two are neighbours, which may well move together."""
    relative = os.path.relpath(whole := path.parent.resolve() / path.name, folder.resolve())
    return (
        str(whole) if relative.startswith("../../") else f"./{relative}".replace("./../", "../", 1)
    )


def _schedule(steps: float, **more: object) -> dict[str, object]:
    rounded = max(10, int(float(f"{steps:.2g}")))
    return {"steps": rounded, "warmup": min(4000, math.ceil(rounded / 15)), **more}


@dataclass(frozen=True)
class _Draft:
    folder: Path
    surveys: dict[str, Survey]
    """By the corpus's name."""
    parent: Path | None

    def of(self, *roles: str) -> dict[str, Survey]:
        return {name: s for name, s in self.surveys.items() if s.given.role in roles}

    def _grouped(self, *roles: str) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name, own in self.of(*roles).items():
            key = "-".join(own.given.languages)
            groups.setdefault(
                reverse(key) if "-" in key and reverse(key) in groups else key, []
            ).append(name)
        return groups

    def _corpora(self, pair: Sequence[str]) -> dict[str, Any]:
        corpora: dict[str, Any] = {}
        for name, own in self.surveys.items():
            read = {
                "files": [_from(self.folder, path) for path in own.given.files],
                "languages": own.given.languages,
            }
            corpora[name] = {
                "read": read | own.reading.hints.model_dump(exclude_defaults=True),
                "sentences": own.lines,
            }
            if own.reading.trusted:
                corpora[name]["trust"] = True
        held = {
            # They are a sample of text that is checked, and in another order.
            role: {"files": {c: f"{FOLDER}/{role}.{c}" for c in pair}, "trust": True}
            for role in ("dev", "test")
        }
        return corpora | {role: files for role, files in held.items() if role not in corpora}

    def text(self, size: Size, share: float) -> str:
        """With `share` of the full schedules."""
        (direction, train), pairs = (
            *self._grouped("train").items(),
            self.of("train", "more").values(),
        )
        own, every = (sum(s.size for s in group) for group in (self.of("train").values(), pairs))
        more, texts = bool(self.of("more")), self.of("train", "more", "monolingual").values()
        cached = not more and sum(s.lines for s in pairs) <= MOST_CACHED_PAIRS
        layers, alone = size.network["layers"]["encoder"], share * full_steps(size, own)
        config = self.parent and stored_config(self.parent)
        room = config["network"]["max_positions"] if config else 256
        width = config["network"]["width"] if config else size.network["width"]
        rate = next((s.learning_rate for s in reversed(SIZES) if width <= s.network["width"]), 5e-4)
        environment = jinja2.Environment(
            trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
        )
        environment.filters["flow"] = _flow
        return environment.from_string(
            Path(__file__).with_name("study.yaml.jinja").read_text()
        ).render(
            corpora=self._corpora(direction.split("-")),
            direction=direction,
            train=train,
            parallel=self._grouped("train", "more") if more else {},
            monolingual=self._grouped("monolingual"),
            parent=self.parent and _from(self.folder, self.parent),
            max_tokens=room if room < 256 else None,
            size=size,
            entries=vocabulary_size(size, every, len(set().union(*(s.alphabet for s in texts)))),
            training=_schedule(
                share * full_steps(size, every * (1 + more)),
                batch_tokens=size.batch_tokens,
                optimiser="muon",
                learning_rate=size.learning_rate,
                weight_decay=0.05,
                validations=5,
            ),
            alone=_schedule(alone),
            finetuning=_schedule(alone / 2, learning_rate=rate / 2, select="bleu"),
            teacher=size.network | {"layers": {"encoder": layers + 1}, "dropout": 0.05},
            distillation={"layer": min(layers - 1, 4), "normalise": True}
            | ({"cache": {"entries": 64}} if cached else {}),
        )

    def plan(self, size: Size, share: float) -> Plan:
        path = (self.folder / OWN_STUDY).absolute()
        study = parse_study(load_yaml(self.text(size, share).encode()), path)
        with chdir(self.folder):  # where large files' hashes are remembered
            return plan_study(study, Run(), path)


def _fitted(draft: _Draft, machine: Machine, limit: float) -> tuple[Size, float, float]:
    """The size, the share of its schedule, and the seconds. A large net needs a few epochs."""
    pairs = sum(s.usable for s in draft.of("train", "more").values())
    for size in (s for s in SIZES[not machine.on_gpu :] if s.least_pairs <= pairs):
        flops = machine.flops(whole := draft.plan(size, 1))
        most, least = (machine.seconds(plan, flops) for plan in (whole, draft.plan(size, 0)))
        share = min(1, max(0, limit - least) / max(1, most - least))
        if share * EPOCHS >= 5:
            break
    return size, share, machine.seconds(draft.plan(size, share), flops)


def _refuse_unused(given: Sequence[Given], parent: Path | None) -> None:
    pair = given[0].languages
    others = [g for g in given if g.role in ("more", "monolingual")]
    if parent and others:
        raise PbdmtError(
            f"--finetune trains on the one pair, so it has no use for --{others[0].role}."
        )
    for own in others:
        if set(own.languages) == set(pair):
            raise PbdmtError("--more is for other pairs. For more of the same, repeat --train.")
        if own.languages[0] not in pair and all(g.role != "more" for g in others):
            raise PbdmtError(
                f"--monolingual {own.languages[0]} is in neither language of the pair."
            )


def _examples(found: Survey) -> list[str]:
    """So that a person sees which text is taken for which language."""
    rows = [found.sample[key] for key in sorted(found.sample)[:EXAMPLES]]
    return [
        f"{code}: {normalise(text)[:100]}"
        for row in rows
        for code, text in zip(found.given.languages, row, strict=True)
    ]


def write_study(
    folder: Path,
    given: Sequence[Given],
    hints: Hints,
    parent: Path | None,
    hours: float | None,
    trusted: bool,
) -> None:
    for taken in filter(os.path.lexists, (folder / OWN_STUDY, folder / FOLDER)):
        raise PbdmtError(f"{taken} exists. Choose another folder, or delete it.")
    _refuse_unused(given, parent)
    surveys: dict[str, Survey] = {}
    for own in given:
        number = 1 + sum(s.given.role == own.role for s in surveys.values())
        surveys[name := own.role + f"_{number}" * (number > 1)] = found = survey(
            own, hints, trusted
        )
        print(
            f"{name}: {found.lines:,} lines, {found.usable:,} of them usable",
            *found.reading.summary(),
            *_examples(found),
            sep="\n  ",
        )
        if not found.usable:
            raise PbdmtError(f"cleaning would drop all of {own.files[0]}. See `pbdmt corpus`.")
    draft = _Draft(folder, surveys, parent)
    machine = Machine()
    small = sum(s.usable for s in draft.of("train", "more").values()) < 50_000
    hours = hours or (24 if machine.on_gpu else 0.5 if small else 8)
    with ExitStack() as undo:
        undo.callback(remove, folder / FOLDER if folder.exists() else folder)
        folder.mkdir(parents=True, exist_ok=True)
        for role, pairs in draw(folder, surveys).items():
            print(f"{role}: {pairs:,} pairs held out of train")
        size, share, seconds = _fitted(draft, machine, 3600 * hours)
        write_text(folder / OWN_STUDY, draft.text(size, share))
        undo.pop_all()
    took = f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.0f} hours"
    print(f"\nWrote {folder / OWN_STUDY}. Expected time: about {took} on {machine}.")
    if share < 0.95:
        print(
            f"To fit {hours:g} hours, it has {share:.0%} of the full schedule. --hours allows more."
        )
