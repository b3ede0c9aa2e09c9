"""A plan, and where its results live. The rules ask this for every path."""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pbdmt.errors import PbdmtError, at
from pbdmt.evaluation.metrics import check_scorable
from pbdmt.evaluation.runs import translation_path
from pbdmt.experiments.planning import plan_run
from pbdmt.files import write_text
from pbdmt.study.base import sides
from pbdmt.study.costs import is_small
from pbdmt.study.keys import fingerprint
from pbdmt.study.placement import Placement, place
from pbdmt.study.plan import Plan, table_inputs
from pbdmt.study.settings import Run
from pbdmt.study.specs import ModelSpec
from pbdmt.workflow.lineage import Lineage

TABLE_FORMATS = ("md", "csv", "tex")
FIGURES = ("gains", "learning_curves")
FIGURE_FORMATS = ("svg", "png")
_BUDGET_MARK = ".budget"


def one_of(names: Iterable[str]) -> str:
    """A pattern for exactly these names."""
    return "|".join(map(re.escape, names)) or "(?!)"


def _folder(setting: str | None, variable: str) -> Path | None:
    written = setting or os.environ.get(variable)
    return Path(written).expanduser() if written else None


@dataclass(frozen=True)
class Project:
    plan: Plan
    mirror: Path | None
    fairseq_env: Path | None
    run: Run

    @classmethod
    def load(cls, config: Mapping[str, Any]) -> "Project":
        with at("--config"):
            run = Run.parse(dict(config))
        plan = plan_run(run)
        for table in plan.tables.values():
            for column in table.columns:
                check_scorable(sides(column.direction)[1])
        mirror = _folder(run.mirror, "PBDMT_MIRROR")
        return cls(plan, mirror, _folder(run.fairseq_env, "PBDMT_FAIRSEQ_ENV"), run)

    @property
    def results(self) -> Path:
        return Path("results", self.plan.name)

    def _holds_a_full_run(self) -> bool:
        if not any(self.results.glob("models/*")):
            return False
        if (mark := self.results / _BUDGET_MARK).exists():
            return float(mark.read_text()) == 1
        report = self.results / "report.html"  # the first release left no mark
        return not report.exists() or b"of each schedule" not in report.read_bytes()

    @cached_property
    def public(self) -> Path:
        """Where models, translations, tables and the report go. A trial replaces no full run's."""
        if self.plan.budget != 1 and self._holds_a_full_run():
            return self.results / "trials" / f"budget-{self.plan.budget:g}"
        return self.results

    def mark_budget(self) -> None:
        write_text(self.public / _BUDGET_MARK, f"{self.plan.budget}\n")

    def placement(self, micro_batches: int | None) -> Placement:
        """Without `micro_batches`, the most that any job may get."""
        return place(micro_batches or sys.maxsize, self.run.gpus, self.run.cluster)

    def gpu_share(self, name: str) -> float:
        """The part of a GPU that a job takes: all, unless every model that it holds is small."""
        if self.run.jobs_per_gpu == 1 or self.run.cluster:
            return 1.0
        for held in (name, *self.plan.inputs(name)):
            spec = self.plan.specs[held]
            # The size of a model from outside is not known.
            if spec.is_model and not (isinstance(spec, ModelSpec) and is_small(self.plan, spec)):
                return 1.0
        return 1 / self.run.jobs_per_gpu

    @property
    def recorded(self) -> Path:
        return Path("results", "recorded", self.plan.name)

    @cached_property
    def store(self) -> dict[str, Path]:
        """Each spec's folder, by name."""
        return {
            name: self.results / "store" / f"{name}-{key}" for name, key in self.plan.keys.items()
        }

    def name_of(self, entry: str) -> str:
        """The spec behind a store folder's `<name>-<key>`."""
        name, _, key = entry.rpartition("-")
        if self.plan.keys.get(name) != key:
            raise PbdmtError(
                f"{entry} is no longer in the plan: the study or its files changed after Snakemake "
                "started. Run the same command again."
            )
        return name

    def entries(self, rule: str) -> str:
        """A wildcard constraint that gives a rule its store folders."""
        names = [name for name, spec in self.plan.specs.items() if spec.rule == rule]
        return one_of(self.store[name].name for name in names)

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage(self.plan, self.store)

    @cached_property
    def translations(self) -> dict[str, tuple[str, str]]:
        """For each public file under translations/, its spec and its file there."""
        return {
            translation_path(table, row.system, column, seed).as_posix(): (
                row.translation(table.name, row.key(column), seed),
                row.file(column),
            )
            for table in self.plan.tables.values()
            for row in table.rows
            for column in table.columns
            if row.key(column) in row.chains
            for seed in row.seeds
        }

    @property
    def fairseq_pointer(self) -> Path:
        """The file in which a job in fairseq's conda environment leaves that environment's path."""
        return self.results / ".fairseq_env"

    def fairseq_environment(self) -> Path:
        if self.fairseq_env:
            return self.fairseq_env
        if not (found := Path(self.fairseq_pointer.read_text().rstrip("\n"))).is_dir():
            self.fairseq_pointer.unlink()
            raise PbdmtError(f"fairseq's environment {found} is gone. Run the same command again.")
        return found

    def data(self) -> list[Path]:
        """What needs no model. Distilled corpora come later."""
        later: set[str] = set()
        for name, spec in self.plan.specs.items():
            if isinstance(spec, ModelSpec) or not later.isdisjoint(self.plan.inputs(name)):
                later.add(name)
        return [folder for name, folder in self.store.items() if name not in later]

    def downloads(self) -> list[Path]:
        """All that needs the network. With `--sdm conda`, it also builds the environments."""
        kinds = {name: spec.job_kind for name, spec in self.plan.specs.items()}
        needed = [self.store[name] for name, kind in kinds.items() if kind.network]
        uses_fairseq = any(kind.environment == "fairseq" for kind in kinds.values())
        if uses_fairseq and not self.fairseq_env:
            needed.append(self.fairseq_pointer)
        return needed

    @property
    def model_names(self) -> list[str]:
        return [name for name, spec in self.plan.specs.items() if spec.is_model]

    def models(self, *, translating: bool) -> list[Path]:
        specs = self.plan.specs.items()
        names = [
            n for n, s in specs if isinstance(s, ModelSpec) and bool(s.directions) == translating
        ]
        return [self.public / "models" / name for name in names]

    def table_inputs(self, table: str) -> list[Path]:
        return [self.store[name] for name in table_inputs(self.plan.tables[table])]

    def table_outputs(self, table: str) -> list[Path]:
        """Everything public that a table's target makes."""
        needed = self.plan.ancestry(table_inputs(self.plan.tables[table]))
        return [
            self.assembled_mark,
            *(self.public / "tables" / f"{table}.{kind}" for kind in TABLE_FORMATS),
            *(self.public / "models" / n for n in self.model_names if n in needed),
            *(
                self.public / "translations" / path
                for path, (n, _) in self.translations.items()
                if n in needed
            ),
        ]

    def tables(self) -> list[Path]:
        return [path for table in self.plan.tables for path in self.table_outputs(table)]

    def test_sets(self) -> list[Path]:
        return [self.store[name] for t in self.plan.tables.values() for name in t.corpora]

    def named_targets(self) -> dict[str, list[Path]]:
        tables = {name: self.table_outputs(name) for name in self.plan.tables}
        summaries = {name: self.tables() + self.figure_files(name) for name in FIGURES}
        drawn = {
            name: [self.assembled_mark, *tables.get(name, []), *self.figure_files(name)]
            for name in self.plan.figures
        }
        return tables | summaries | drawn

    def figure_key(self, figure: str) -> str:
        probe = self.plan.probes.get(figure)
        return self.plan.keys[probe] if probe else self.plan.table_key(figure)

    def figure_inputs(self, figure: str) -> list[Path]:
        table = [self.public / "tables" / f"{figure}.csv"] if figure in self.plan.tables else []
        return [*(self.store[name] for f, name in self.plan.probes.items() if f == figure), *table]

    def paper_figures(self) -> list[Path]:
        return [path for figure in self.plan.figures for path in self.figure_files(figure)]

    def figure_files(self, figure: str) -> list[Path]:
        return [self.public / "figures" / f"{figure}.{kind}" for kind in FIGURE_FORMATS]

    @property
    def summaries(self) -> list[Path]:
        """The files that sum up all tables."""
        own = [self.public / name for name in ("scores.csv", "claims.csv", "report.html")]
        return own + [path for figure in FIGURES for path in self.figure_files(figure)]

    @property
    def assembled_mark(self) -> Path:
        """A file that exists if the summaries were last made under this plan."""
        tables = [self.plan.table_key(name) for name in self.plan.tables]
        tables += [self.plan.keys[name] for name in self.plan.probes.values()]
        return self.public / ".assembled" / fingerprint([tables, self.plan.study.description])
