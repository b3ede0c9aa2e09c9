"""The text of a first study, for any size of network and any choice of rows."""

import json
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import yaml

from pbdmt.files.locations import OWN_STUDY
from pbdmt.files.yaml_files import load_yaml
from pbdmt.planning.planner import plan_study
from pbdmt.planning.study_files import parse_study
from pbdmt.starter import held_out
from pbdmt.starter.given_models import GivenModel
from pbdmt.starter.recipe import Recipe
from pbdmt.starter.rounds import EarlierRound
from pbdmt.starter.sizing import Size, TextSize
from pbdmt.starter.survey import EVALUATION_ROLES, Survey
from pbdmt.study.base import reverse, sides
from pbdmt.study.plan import Plan
from pbdmt.study.settings.public_names import PREFIX
from pbdmt.study.settings.study import Run

USUAL_MAX_TOKENS = 256
WATCHED_LINES = 100
"""So many first lines of another pair show how its parent's training goes."""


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
    earlier: EarlierRound | None = None

    def _surveys_of(self, *roles: str) -> list[Survey]:
        return [survey for survey in self.surveys.values() if survey.corpus.role in roles]

    def usable_pairs(self, *roles: str) -> int:
        return sum(survey.usable_lines for survey in self._surveys_of(*roles))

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
        for first, *_ in self._names_by_languages("more").values():
            last_line = min(WATCHED_LINES, self.surveys[first].lines)
            corpora[f"{first}_start"] = {"part_of": first, "lines": [1, last_line]}
        for role in EVALUATION_ROLES:
            if role not in corpora:
                files = {language: f"{held_out.FOLDER}/{role}.{language}" for language in pair}
                # A drawn set is a sample of text that has been checked already.
                corpora[role] = {"files": files, "trust": True}
        return corpora

    def _size_of(self, names: Sequence[str]) -> TextSize:
        sizes = [self.surveys[name].size for name in names]
        return sum(sizes[1:], sizes[0])

    @property
    def pairs(self) -> TextSize:
        """The size of the training text."""
        (train,) = self._names_by_languages("train", "dictionary").values()
        return self._size_of(train)

    def _as_written(self, model: GivenModel | None) -> str | None:
        """Name a model as the study does."""
        if model is None:
            return None
        if not isinstance(model.place, Path):
            return str(model.place)
        path = _path_from(self.folder, model.place)
        return PREFIX + path if model.is_public else path

    def _task(self, recipe: Recipe, direction: str, train: list[str]) -> dict[str, Any]:
        """Return the direction's entry in the table `methods`."""
        monolingual = self._names_by_languages("monolingual")
        more = self._names_by_languages("more")
        task: dict[str, Any] = {"train": train, "dev": "dev", "test": "test"}
        if monolingual:
            task["monolingual"] = monolingual
        if more:
            task["more"] = {
                pair: {"train": names, "dev": f"{names[0]}_start"} for pair, names in more.items()
            }
        if self.teacher:
            task["teacher"] = self._as_written(self.teacher)
        if self.parent:
            task["finetune"] = {"model": self._as_written(self.parent)}
            if self.parent.new_languages:
                task["finetune"]["new_languages"] = self.parent.new_languages
            finetuning = recipe.finetuning(self.parent.width, is_public=self.parent.is_public)
            task["finetune"]["finetuning"] = finetuning

        _, target = sides(direction)
        target_text = self._size_of(monolingual[target]) if target in monolingual else None
        other_pairs = {pair: self._size_of(names) for pair, names in more.items()}
        return task | recipe.task(target_text, other_pairs)

    def text(self, size: Size, dropped: Sequence[str] = ()) -> str:
        """Return the study's YAML, without the `dropped` rows."""
        ((direction, train),) = self._names_by_languages("train", "dictionary").items()
        recipe = Recipe(size, self.pairs)
        limits = [model.max_tokens for model in (self.parent, self.teacher) if model]
        max_tokens = min([USUAL_MAX_TOKENS, *limits])
        language_model = recipe.language_model()
        in_the_pair = {
            language: names
            for language, names in self._names_by_languages("monolingual").items()
            if language in sides(direction)
        }
        if in_the_pair:  # here too, so that the table `ablation` has the same teacher
            language_model["monolingual"] = in_the_pair
        text = _template().render(
            corpora=self._corpora(sides(direction)),
            direction=direction,
            max_tokens=max_tokens if max_tokens < USUAL_MAX_TOKENS else None,
            vocabulary=recipe.vocabulary(recipe.pairs),
            translator=recipe.translator(),
            language_model=language_model,
            distillation=recipe.distillation(),
            decoding=recipe.decoding(),
            searches=recipe.searches(),
            task=self._task(recipe, direction, train),
            dropped=dropped,
        )
        return self.earlier.updated_by(text) if self.earlier else text

    def plan(self, size: Size, dropped: Sequence[str] = ()) -> Plan:
        path = (self.folder / OWN_STUDY).absolute()
        study = parse_study(load_yaml(self.text(size, dropped).encode()), path)
        return plan_study(study, Run(), path)
