"""Where a plan's results live: its store, and the public files that users take."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pbdmt.errors import PbdmtError
from pbdmt.files.writing import write_text
from pbdmt.study.keys import fingerprint
from pbdmt.study.plan import Plan

TABLE_FORMATS = ("md", "csv", "tex")
SUMMARY_FIGURES = ("gains", "learning_curves")
"""Every study has these."""
FIGURE_FORMATS = ("svg", "png", "pdf")
_BUDGET_MARK = ".budget"


class StoredFile(NamedTuple):
    spec: str
    file: str
    """Its path inside that spec's folder."""


@dataclass(frozen=True)
class Paths:
    plan: Plan

    @property
    def results(self) -> Path:
        return Path("results", self.plan.name)

    @property
    def recorded(self) -> Path:
        return Path("results", "recorded", self.plan.name)

    @cached_property
    def store(self) -> dict[str, Path]:
        """Each spec's folder, by the spec's name. The folder's own name is called its entry."""
        store = self.results / "store"
        return {name: store / f"{name}-{key}" for name, key in self.plan.keys.items()}

    def resume(self, name: str) -> Path:
        """Where an unfinished job keeps what it needs to go on."""
        return self.results / "resume" / self.store[name].name

    def log(self, rule: str, name: str) -> Path:
        return self.results / "logs" / rule / f"{name}.log"

    def name_of(self, entry: str) -> str:
        """The spec behind a store folder's `<name>-<key>`."""
        name, _, key = entry.rpartition("-")
        if self.plan.keys.get(name) != key:
            raise PbdmtError(
                f"{entry} is no longer in the plan: the study or its files changed after Snakemake "
                "started. Run the same command again."
            )
        return name

    def _holds_a_full_run(self) -> bool:
        if not any(self.results.glob("models/*")):
            return False
        mark = self.results / _BUDGET_MARK
        if mark.exists():
            return float(mark.read_text()) == 1
        # The first release left no mark, but its report has a notice of any budget.
        report = self.results / "report.html"
        return not report.exists() or b"of each schedule" not in report.read_bytes()

    @cached_property
    def public(self) -> Path:
        """Where models, translations, tables and the report go. A trial replaces no full run's."""
        if self.plan.budget != 1 and self._holds_a_full_run():
            return self.results / "trials" / f"budget-{self.plan.budget:g}"
        return self.results

    def mark_budget(self) -> None:
        write_text(self.public / _BUDGET_MARK, f"{self.plan.budget}\n")

    @cached_property
    def translations(self) -> dict[str, StoredFile]:
        """For each public file under translations/, where the store has it."""
        files = {}
        for table in self.plan.tables.values():
            for row, column, seed, translation in table.outputs():
                public_path = table.translation_path(row.system, column, seed)
                files[public_path.as_posix()] = StoredFile(translation, row.file(column))
        return files

    def public_model(self, name: str) -> Path:
        return self.public / "models" / name

    def table_files(self, table: str) -> list[Path]:
        return [self.public / "tables" / f"{table}.{extension}" for extension in TABLE_FORMATS]

    def figure_files(self, figure: str) -> list[Path]:
        return [self.public / "figures" / f"{figure}.{extension}" for extension in FIGURE_FORMATS]

    @property
    def summaries(self) -> list[Path]:
        """The files that sum up all tables."""
        files = [self.public / name for name in ("scores.csv", "claims.csv", "report.html")]
        for figure in SUMMARY_FIGURES:
            files += self.figure_files(figure)
        return files

    def table_key(self, name: str) -> str:
        """A hash of all that a table's files follow from: its plan, and which metrics it has."""
        from pbdmt.evaluation.metrics import scorers_of  # most jobs do without sacreBLEU

        metrics = {scorer.name: scorer.version for scorer in scorers_of(self.plan.tables[name])}
        return fingerprint([self.plan.table_key(name), metrics])

    @cached_property
    def assembled_mark(self) -> Path:
        """A file that exists if the summaries were last made under this plan."""
        keys = [self.table_key(name) for name in self.plan.tables]
        keys += [self.plan.keys[name] for name in self.plan.probes.values()]
        return self.public / ".assembled" / fingerprint([keys, self.plan.study.description])

    @property
    def fairseq_pointer(self) -> Path:
        """The file in which a job in fairseq's conda environment leaves that environment's path."""
        return self.results / ".fairseq_env"

    @property
    def comet_pointer(self) -> Path:
        """The same for COMET's."""
        return self.results / ".comet_env"
