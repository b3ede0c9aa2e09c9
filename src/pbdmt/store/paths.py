"""Where a plan's results live: its store, and the public files that users take."""

import glob
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from pbdmt.errors import PbdmtError
from pbdmt.files.locks import is_locked
from pbdmt.files.writing import write_text
from pbdmt.planning.planner import plan_study
from pbdmt.planning.study_files import read_study, study_file, study_name
from pbdmt.store.lineage import Lineage
from pbdmt.store.migration import SHARES_TEACHERS, is_of_earlier_release, was_a_full_run
from pbdmt.study.base import Ref
from pbdmt.study.keys import fingerprint
from pbdmt.study.plan import Plan
from pbdmt.study.settings.study import Run, Study
from pbdmt.study.specs.models import ModelSpec

RESULTS = Path("results")
TABLE_FORMATS = ("md", "csv", "tex")
SUMMARY_FIGURES = ("gains", "learning_curves", "trials")
FIGURE_FORMATS = ("svg", "png", "pdf")
_BUDGET_MARK = ".budget"


class StoredFile(NamedTuple):
    spec: str
    file: str
    """Its path inside that spec's folder."""


def key_of(folder: Path) -> str:
    """A folder is called `<name>-<key>`, after the name under which it was first made."""
    return folder.name.rpartition("-")[2]


def folders_by_key(place: str, study: str) -> dict[str, Path]:
    """Find the folders under `store` or `resume` of every study here. This one's come first."""
    found = sorted(
        RESULTS.glob(f"*/{place}/[!.]*-*"), key=lambda path: (path.parts[1] == study, path)
    )
    return {key_of(folder): folder for folder in found}


def plan_run(run: Run, study: Study | None = None) -> Plan:
    """Plan the run's study, as its file has it unless it is given."""
    path = study_file(run.study)
    name = study_name(path)
    study = study or read_study(path)
    if study.shared_teachers is None and (RESULTS / name / SHARES_TEACHERS).exists():
        study = study.with_changes(shared_teachers=True)
    begun = {key_of(folder): folder for folder in RESULTS.glob(f"{glob.escape(name)}/resume/*")}
    found = begun | folders_by_key("store", name)
    return plan_study(study, run, path, lambda key: is_of_earlier_release(key, found.get(key)))


@dataclass(frozen=True)
class Paths:
    plan: Plan
    former_keys: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    """The keys under which an earlier release stored some of the plan's, until a run migrates."""

    @property
    def results(self) -> Path:
        return RESULTS / self.plan.name

    @property
    def recorded(self) -> Path:
        return RESULTS / "recorded" / self.plan.name

    @cached_property
    def store(self) -> dict[str, Path]:
        """Each spec's folder, by the spec's name. A key has one, in whichever study made it."""
        folders = folders_by_key("store", self.plan.name)
        folders |= {key: folders[old] for key, old in self.former_keys.items() if old in folders}
        return {
            name: folders.setdefault(key, self.results / "store" / f"{name}-{key}")
            for name, key in self.plan.keys.items()
        }

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage(self.plan.named, self.store)

    @cached_property
    def _begun(self) -> dict[str, Path]:
        return folders_by_key("resume", self.plan.name)

    def resume(self, name: str) -> Path:
        """Where an unfinished job keeps what it needs to go on. Another study may have begun it."""
        begun = self._begun.get(self.plan.keys[name])
        if begun and (begun.is_relative_to(self.results) or not is_locked(begun / "lock")):
            return begun
        return self.results / "resume" / self.store[name].name

    def log(self, name: str) -> Path:
        _, study, _, entry = self.store[name].parts
        return RESULTS / study / "logs" / self.plan.specs[name].rule / f"{entry}.log"

    @cached_property
    def _by_key(self) -> dict[str, Ref]:
        refs = reversed(self.plan.named.values())
        return {key: ref for ref in refs for key in (ref.key, key_of(self.store[ref]))}

    def spec_in(self, entry: str) -> Ref:
        """Find the spec of the store folder that has this name."""
        key = key_of(Path(entry))
        if key not in self._by_key:
            raise PbdmtError(
                f"{entry} is no longer in the plan: the study or its files changed after Snakemake "
                "started. Run the same command again."
            )
        return self._by_key[key]

    def _holds_a_full_run(self) -> bool:
        if not any(self.results.glob("models/*")):
            return False
        mark = self.results / _BUDGET_MARK
        budget = mark.read_text().strip() if mark.exists() else ""
        return budget == "1.0" if budget else was_a_full_run(self.results)

    @cached_property
    def public(self) -> Path:
        """Where models, translations, tables and the report go. A trial replaces no full run's."""
        if self.plan.budget != 1 and self._holds_a_full_run():
            return self.results / "trials" / f"budget-{self.plan.budget:g}"
        return self.results

    def mark_budget(self) -> None:
        write_text(self.public / _BUDGET_MARK, f"{float(self.plan.budget)}\n")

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

    def table_results(self, table: str) -> Path:
        """Where a table's scores and verdicts are kept, since resampling them takes seconds."""
        return self.public / "tables" / f".{table}.json"

    def figure_files(self, figure: str) -> list[Path]:
        return [self.public / "figures" / f"{figure}.{extension}" for extension in FIGURE_FORMATS]

    @property
    def summary_figures(self) -> list[str]:
        """Those of `SUMMARY_FIGURES` that have something to show once the study is finished."""
        claims = [claim for table in self.plan.tables.values() for claim in table.claims]
        has_gains = any(claim.metric == "bleu" for claim in claims)
        has_trials = any(getattr(spec, "trials", ()) for spec in self.plan.specs.values())
        return list(
            compress(SUMMARY_FIGURES, [has_gains, self.plan.of_kind(ModelSpec), has_trials])
        )

    @property
    def summaries(self) -> list[Path]:
        """The files that sum up all tables."""
        files = [self.public / name for name in ("scores.csv", "claims.csv", "report.html")]
        for figure in self.summary_figures:
            files += self.figure_files(figure)
        return files

    def state_of(self, refs: Iterable[Ref]) -> str:
        """A hash of which of these specs are finished, and with what content."""
        finished = [ref for ref in refs if self.store[ref].exists()]
        return fingerprint([(ref.key, self.lineage.checksum(ref)) for ref in finished])

    @property
    def fairseq_pointer(self) -> Path:
        """The file in which a job in fairseq's conda environment leaves that environment's path."""
        return self.results / ".fairseq_env"

    @property
    def comet_pointer(self) -> Path:
        """The same for COMET's."""
        return self.results / ".comet_env"
