"""Which files each of Snakemake's named targets and reporting rules asks for."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from pbdmt.study.plan import table_inputs
from pbdmt.study.specs.models import ModelSpec
from pbdmt.workflow.paths import SUMMARY_FIGURES, Paths

_NEVER_MATCHES = "(?!)"


def one_of(names: Iterable[str]) -> str:
    """A wildcard constraint that allows exactly these names."""
    return "|".join(map(re.escape, names)) or _NEVER_MATCHES


class Targets(Paths):
    def entries(self, rule: str) -> str:
        """A wildcard constraint that gives a rule its store folders."""
        names = [name for name, spec in self.plan.specs.items() if spec.rule == rule]
        return one_of(self.store[name].name for name in names)

    def data(self, targets: Sequence[str] = ()) -> list[Path]:
        """All that can be made before any training or testing. Distilled corpora come later."""
        names = self.plan.needed_by(targets)
        later: set[str] = set()
        for name in names:
            spec = self.plan.specs[name]
            trains_or_tests = isinstance(spec, ModelSpec) or spec.job_kind.translates_test_sets
            if trains_or_tests or any(source in later for source in self.plan.inputs(name)):
                later.add(name)
        return [self.store[name] for name in names if name not in later]

    def test_sets(self) -> list[Path]:
        """The corpora that scoring reads."""
        folders = []
        for table in self.plan.tables.values():
            folders += [self.store[corpus] for corpus in table.corpora]
        return folders

    @property
    def model_names(self) -> list[str]:
        """The specs that are published under models/."""
        return [name for name, spec in self.plan.specs.items() if spec.is_model]

    def models(self, *, translating: bool) -> list[Path]:
        """The public folders of the translators that are trained here, or of the other models."""
        return [
            self.public_model(name)
            for name, spec in self.plan.specs.items()
            if isinstance(spec, ModelSpec) and bool(spec.directions) == translating
        ]

    def table_inputs(self, table: str) -> list[Path]:
        return [self.store[name] for name in table_inputs(self.plan.tables[table])]

    def table_outputs(self, table: str) -> list[Path]:
        """Everything public that a table's target makes."""
        needed = set(self.plan.ancestry(table_inputs(self.plan.tables[table])))
        models = [self.public_model(name) for name in self.model_names if name in needed]
        translations = [
            self.public / "translations" / path
            for path, stored in self.translations.items()
            if stored.spec in needed
        ]
        return [self.assembled_mark, *self.table_files(table), *models, *translations]

    def tables(self) -> list[Path]:
        return [path for table in self.plan.tables for path in self.table_outputs(table)]

    def figure_key(self, figure: str) -> str:
        probe = self.plan.probes.get(figure)
        return self.plan.keys[probe] if probe else self.table_key(figure)

    def figure_inputs(self, figure: str) -> list[Path]:
        inputs = []
        if figure in self.plan.probes:
            inputs.append(self.store[self.plan.probes[figure]])
        if figure in self.plan.tables:
            inputs.append(self.public / "tables" / f"{figure}.csv")
        return inputs

    def paper_figures(self) -> list[Path]:
        return [path for figure in self.plan.figures for path in self.figure_files(figure)]

    def named_targets(self) -> dict[str, list[Path]]:
        """The files of each table and figure, by the name that users give Snakemake."""
        targets = {name: self.table_outputs(name) for name in self.plan.tables}
        all_tables = self.tables()
        for name in SUMMARY_FIGURES:
            targets[name] = all_tables + self.figure_files(name)
        for name in self.plan.figures:
            # A figure that has a table's name is made together with that table.
            targets[name] = targets.get(name, [self.assembled_mark]) + self.figure_files(name)
        return targets
