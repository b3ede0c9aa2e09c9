"""Which files each of Snakemake's named targets asks for."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from pbdmt.files.locations import LEARNED
from pbdmt.store.paths import Paths, key_of
from pbdmt.study.base import Ref
from pbdmt.study.model_settings import AsScored, Decoding
from pbdmt.study.plan import ancestry, distinct
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.outside_models import learned_by_parents
from pbdmt.study.specs.text import CleanSpec
from pbdmt.study.specs.translations import TranslationSpec

_NEVER_MATCHES = "(?!)"

MOST_REMEMBERED_LINES = 20_000_000


def one_of(names: Iterable[str]) -> str:
    """A wildcard constraint that allows exactly these names."""
    return "|".join(map(re.escape, names)) or _NEVER_MATCHES


class Targets(Paths):
    def keys_by_rule(self) -> dict[str, set[str]]:
        """The keys of the store folders that each rule makes."""
        keys: dict[str, set[str]] = {}
        for job in self.plan.needed_by(()):
            keys.setdefault(job.spec.rule, set()).update((job.key, key_of(self.store[job])))
        return keys

    def data(self, targets: Sequence[str] = ()) -> list[Path]:
        """All that can be made before any training or testing. Distilled corpora come later."""
        jobs = self.plan.needed_by(targets)
        later: set[Ref] = set()
        for job in jobs:
            trains = isinstance(job.spec, ModelSpec)
            if trains or job.spec.job_kind.translates_test_sets or later.intersection(job.inputs):
                later.add(job)
        return [self.store[job] for job in jobs if job not in later]

    def test_sets(self) -> list[Path]:
        """The corpora that scoring reads."""
        return [self.store[text] for table in self.plan.tables.values() for text in table.corpora]

    @property
    def model_names(self) -> list[str]:
        """The specs that are published under models/."""
        return [name for name, spec in self.plan.specs.items() if spec.is_model]

    def models(self, targets: Sequence[str] = (), *, translating: bool) -> list[Path]:
        """The public folders of the translators that are trained here, or of the other models."""
        return [
            self.public_model(job)
            for job in self.plan.needed_by(targets)
            if isinstance(job.spec, ModelSpec) and bool(job.spec.directions) == translating
        ]

    def table_outputs(self, table: str) -> list[Path]:
        """Everything public that a table's target makes."""
        needed = dict.fromkeys(ancestry(self.plan.table_inputs(table)))
        models = [self.public_model(job) for job in needed if job.spec.is_model]
        translations = [
            self.public / "translations" / path
            for path, stored in self.translations.items()
            if stored.spec in needed
        ]
        return [*self.table_files(table), *models, *translations]

    def tables(self, targets: Sequence[str] = ()) -> list[Path]:
        tables = [table for table in self.plan.tables if not targets or table in targets]
        return [path for table in tables for path in self.table_outputs(table)]

    def paper_figures(self) -> list[Path]:
        return [path for figure in self.plan.figures for path in self.figure_files(figure)]

    @property
    def target_names(self) -> list[str]:
        return list(dict.fromkeys([*self.plan.tables, *self.plan.figures, *self.summary_figures]))

    def files_of(self, target: str) -> list[Path]:
        """The files of a table, of a figure, or of both if they share this name."""
        if target in self.summary_figures:
            return self.tables() + self.figure_files(target)
        figure = self.figure_files(target) if target in self.plan.figures else []
        return self.tables([target]) + figure

    @cached_property
    def _first_translations(self) -> dict[str, tuple[Decoding | Ref, set[str]]]:
        """By a model's key: its first row's search or the job to choose it, and its directions."""
        found: dict[str, tuple[Decoding | Ref, set[str]]] = {}
        for ref in self.plan.of_kind(TranslationSpec):
            spec = ref.spec_as(TranslationSpec, "translation")
            for chain_key, chain in spec.chains.items():
                search = spec.searches.get(chain_key, spec.decoding)
                for hop in (hop for hop in chain if not hop.joined):
                    _, directions = found.setdefault(hop.model.key, (search, set()))
                    directions.add(hop.direction)
        return found

    def chosen_search(self, model: str) -> Ref | None:
        """The job that writes a model's `decoding.json`, if one does."""
        search, _ = self._first_translations.get(self.plan.keys[model], (None, ()))
        return search if isinstance(search, Ref) else None

    def as_scored(self, model: str) -> str:
        """The text of any other model's `decoding.json`, if a table translates with it."""
        search, directions = self._first_translations.get(self.plan.keys[model], (None, set()))
        if not isinstance(search, Decoding):
            return ""
        direction = next(iter(directions)) if len(directions) == 1 else None
        content = AsScored(decoding=search, direction=direction).model_dump()
        return json.dumps({"format_version": 1, **content})

    def learned_texts(self, model: str) -> list[Ref]:
        """The cleaned texts that a model owes something to, the nearest first, up to a limit."""
        texts = []
        lines = 0.0
        for ref in distinct(reversed(self.plan.ancestry([model]))):
            if isinstance(ref.spec, CleanSpec) and ref.spec.partition is None:
                lines += ref.spec.expected_lines()
                if lines <= MOST_REMEMBERED_LINES:
                    texts.append(ref)
        return texts

    def learned_files(self, model: str) -> list[str]:
        """The files of hashes from which a published model's is joined."""
        own = [str(self.store[text] / LEARNED) for text in self.learned_texts(model)]
        inherited = learned_by_parents(self.plan.ancestry([model]))
        return own + [file.location for file in inherited]
