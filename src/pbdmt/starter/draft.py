"""The text of a first study, for any size of network and any share of the full schedules."""

import json
import math
import os
from collections.abc import Sequence
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import yaml

from pbdmt.experiments.planning import plan_study
from pbdmt.experiments.study_files import parse_study
from pbdmt.files.locations import OWN_STUDY
from pbdmt.starter import held_out
from pbdmt.starter.given_models import GivenModel
from pbdmt.starter.sizing import Size, learning_rate_for, schedule
from pbdmt.starter.survey import EVALUATION_ROLES, Survey
from pbdmt.study.base import reverse
from pbdmt.study.plan import Plan
from pbdmt.study.public_names import PREFIX
from pbdmt.study.settings import Run
from pbdmt.study.yaml_files import load_yaml

MOST_CACHED_PAIRS = 1_000_000
"""The teacher's predictions are cached up to this many pairs. They take 256 bytes a token."""
CACHED_ENTRIES = 64
DEEPEST_DISTILLED_LAYER = 4
USUAL_MAX_TOKENS = 256
PUBLIC_FINETUNING = {"optimiser": "adamw", "learning_rate": 1e-4, "weight_decay": 0.01}
"""Public models were trained with Adam, and a rate like ours would undo that training."""


def _flow(value: object) -> str:
    """Write a value as YAML on one line, with quotes around the strings that need them."""
    plain = json.loads(json.dumps(value))  # tuples become lists
    # Within a list, YAML adds no end-of-document mark to a lone string.
    in_brackets = yaml.safe_dump(
        [plain], default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf
    )
    return in_brackets.strip()[1:-1]


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["flow"] = _flow
    return environment.from_string(Path(__file__).with_name("study.yaml.jinja").read_text())


def _path_from(folder: Path, path: Path) -> str:
    """Spell a path relative to a folder if the two are neighbours, which may move together."""
    absolute = path.parent.resolve() / path.name
    relative = os.path.relpath(absolute, folder.resolve())
    if relative.startswith("../../"):
        return str(absolute)
    if relative.startswith("../"):
        return relative
    return f"./{relative}"


@dataclass(frozen=True)
class Draft:
    folder: Path
    surveys: dict[str, Survey]
    """By the name that the study gives the corpus."""
    parent: GivenModel | None
    """The model to finetune, if there is one."""
    teacher: GivenModel | None
    """A public masked LM to try beside our own teacher."""

    def _surveys_of(self, *roles: str) -> list[Survey]:
        return [survey for survey in self.surveys.values() if survey.corpus.role in roles]

    def _text_bytes(self, *roles: str) -> int:
        return sum(survey.text_bytes for survey in self._surveys_of(*roles))

    @property
    def usable_pairs(self) -> int:
        return sum(survey.usable_lines for survey in self._surveys_of("train", "more"))

    @property
    def _is_multilingual(self) -> bool:
        return bool(self._surveys_of("more"))

    def _names_by_languages(self, *roles: str) -> dict[str, list[str]]:
        """Group corpora under their pair or language. A pair's first direction names its group."""
        groups: dict[str, list[str]] = {}
        for name, survey in self.surveys.items():
            if survey.corpus.role not in roles:
                continue
            key = "-".join(survey.corpus.languages)
            if "-" in key and reverse(key) in groups:
                key = reverse(key)
            groups.setdefault(key, []).append(name)
        return groups

    def _corpora(self, pair: Sequence[str]) -> dict[str, Any]:
        corpora: dict[str, Any] = {}
        for name, survey in self.surveys.items():
            read = {
                "files": [_path_from(self.folder, path) for path in survey.corpus.files],
                "languages": survey.corpus.languages,
                **survey.reading.hints.model_dump(exclude_defaults=True),
            }
            corpora[name] = {"read": read, "sentences": survey.lines}
            if survey.reading.trusted:
                corpora[name]["trust"] = True
        for role in EVALUATION_ROLES:
            if role not in corpora:
                files = {language: f"{held_out.FOLDER}/{role}.{language}" for language in pair}
                # A drawn set is a sample of text that has been checked already.
                corpora[role] = {"files": files, "trust": True}
        return corpora

    def _vocabulary_size(self, size: Size) -> int:
        alphabet = set[str]()
        for survey in self._surveys_of("train", "more", "monolingual"):
            alphabet |= survey.alphabet
        return size.vocabulary_size(self._text_bytes("train", "more"), len(alphabet))

    def _training(self, size: Size, share: float) -> dict[str, object]:
        directions = 2 if self._is_multilingual else 1  # such a model learns each pair both ways
        steps = share * size.full_steps(directions * self._text_bytes("train", "more"))
        return {
            **schedule(steps),
            "batch_tokens": size.batch_tokens,
            "optimiser": "muon",
            "learning_rate": size.learning_rate,
            "weight_decay": 0.05,
            "validations": 5,
        }

    def _distillation(self, size: Size) -> dict[str, object]:
        settings: dict[str, object] = {
            "layer": min(size.layers - 1, DEEPEST_DISTILLED_LAYER),
            "normalise": True,
        }
        pairs = sum(survey.lines for survey in self._surveys_of("train"))
        if not self._is_multilingual and pairs <= MOST_CACHED_PAIRS:
            settings["cache"] = {"entries": CACHED_ENTRIES}
        return settings

    def _as_written(self, model: GivenModel | None) -> str | None:
        """Name a model as the study does."""
        if model is None:
            return None
        if not isinstance(model.place, Path):
            return str(model.place)
        path = _path_from(self.folder, model.place)
        return PREFIX + path if model.is_public else path

    def text(self, size: Size, share: float) -> str:
        """Return the study's YAML, with `share` of the full schedules."""
        ((direction, train),) = self._names_by_languages("train").items()
        given = self.parent or self.teacher
        max_tokens = None
        if given and given.max_tokens < USUAL_MAX_TOKENS:
            max_tokens = given.max_tokens
        finetuned_width = self.parent.width if self.parent else size.width

        # Finetuning takes half the steps and half the learning rate of training on the pair alone.
        bilingual_steps = share * size.full_steps(self._text_bytes("train"))
        finetuning = {
            **schedule(bilingual_steps / 2),
            "learning_rate": learning_rate_for(finetuned_width) / 2,
            "select": "bleu",
        }
        if self.parent and self.parent.is_public:
            finetuning |= PUBLIC_FINETUNING
        training = self._training(size, share)
        return _template().render(
            corpora=self._corpora(direction.split("-")),
            direction=direction,
            train=train,
            parallel=self._names_by_languages("train", "more") if self._is_multilingual else {},
            monolingual=self._names_by_languages("monolingual"),
            parent=self._as_written(self.parent),
            new_languages=self.parent.new_languages if self.parent else (),
            teacher=self._as_written(self.teacher),
            max_tokens=max_tokens,
            entries=self._vocabulary_size(size),
            network=size.translator(),
            training=training,
            teacher_network=size.teacher(),
            teacher_training=training | {"learning_rate": size.learning_rate / 2},
            bilingual_training=schedule(bilingual_steps),
            finetuning=finetuning,
            distillation=self._distillation(size),
        )

    def plan(self, size: Size, share: float) -> Plan:
        path = (self.folder / OWN_STUDY).absolute()
        study = parse_study(load_yaml(self.text(size, share).encode()), path)
        with chdir(self.folder):  # where large files' hashes are remembered
            return plan_study(study, Run(), path)
