"""A plan with its paths and targets, and with what this run's `--config` says of the machine."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from pbdmt.errors import PbdmtError, at
from pbdmt.evaluation.mecab import check_scorable
from pbdmt.store.paths import plan_run
from pbdmt.study.base import Ref
from pbdmt.study.scheduling import training_threads, urgencies, usual_threads
from pbdmt.study.settings.cluster import Placement, place
from pbdmt.study.settings.study import Run, Study
from pbdmt.study.specs.costs import is_small
from pbdmt.study.specs.models import ModelSpec
from pbdmt.workflow.targets import Targets


def _folder(setting: str | None, environment_variable: str) -> Path | None:
    written = setting or os.environ.get(environment_variable)
    return Path(written).expanduser() if written else None


def _located(program: str, pointer: Path) -> Path:
    environment = Path(pointer.read_text().rstrip("\n"))
    if not environment.is_dir():
        pointer.unlink()
        raise PbdmtError(
            f"{program}'s environment {environment} is gone. Run the same command again."
        )
    return environment


@dataclass(frozen=True)
class Project(Targets):
    """The rules ask this for every path."""

    mirror: Path | None
    fairseq_env: Path | None
    run: Run
    comet_env: Path | None = None

    @classmethod
    def load(cls, config: Mapping[str, Any], study: Study | None = None) -> "Project":
        """Plan the study that `config` names, as its file has it unless it is given."""
        with at("--config"):
            run = Run.parse(dict(config))
        plan = plan_run(run, study)
        for table in plan.tables.values():
            for column in table.columns:
                check_scorable(column.target_language)
        if run.only:
            with at("--config only"):
                plan.needed_by(run.only)  # it refuses an unknown name
        return cls(
            plan=plan,
            mirror=_folder(run.mirror, "PBDMT_MIRROR"),
            fairseq_env=_folder(run.fairseq_env, "PBDMT_FAIRSEQ_ENV"),
            run=run,
            comet_env=_folder(run.comet_env, "PBDMT_COMET_ENV"),
        )

    @cached_property
    def _urgencies(self) -> dict[str, float]:
        return urgencies(self.plan)

    def priority(self, entry: str) -> float:
        job = self.spec_in(entry)
        return job.spec.job_kind.priority + self._urgencies.get(job.key, 0)

    @cached_property
    def _training_threads(self) -> Callable[[int], dict[str, int]]:
        return cache(partial(training_threads, self.plan))

    def threads(self, entry: str, cores: int) -> int:
        """A job's threads, unless --set-threads gives them."""
        job = self.spec_in(entry)
        kind = job.spec.job_kind
        if not kind.multithreaded or self.run.jobs_per_gpu > 1:  # many jobs must fill that GPU
            return 1
        if kind.device != "many" or self.run.cluster:
            return usual_threads(cores)
        return self._training_threads(cores)[job.key]

    def placement(self, micro_batches: int | None) -> Placement:
        """A job's nodes and processes. Without `micro_batches`, the most that any job may get."""
        return place(micro_batches or sys.maxsize, self.run.gpus, self.run.cluster)

    def gpu_share(self, name: str) -> float:
        """The part of a GPU that a job takes: all, unless every model that it holds is small."""
        if self.run.jobs_per_gpu == 1 or self.run.cluster:
            return 1.0
        job = self.plan.named[name]
        for held in (job, *job.inputs):
            spec = held.spec
            # The size of a model from outside is not known.
            is_known_to_be_small = isinstance(spec, ModelSpec) and is_small(spec)
            if spec.is_model and not is_known_to_be_small:
                return 1.0
        return 1 / self.run.jobs_per_gpu

    def fairseq_environment(self) -> Path:
        return self.fairseq_env or _located("fairseq", self.fairseq_pointer)

    @property
    def uses_comet(self) -> bool:
        metrics = [choice for table in self.plan.tables.values() for choice in table.metrics]
        return any(choice.kind == "comet" for choice in metrics)

    def comet_environment(self) -> Path | None:
        """Where COMET is, or None if that is not known yet."""
        if self.comet_env or not self.comet_pointer.exists():
            return self.comet_env
        return _located("COMET", self.comet_pointer)

    @cached_property
    def _overlaps(self) -> dict[str, Ref]:
        """By the key of each translation, its table's count of leaked lines."""
        return {
            self.plan.keys[output.translation]: table.overlap
            for table in self.plan.tables.values()
            for output in table.outputs()
        }

    def prerequisites(self, job: Ref) -> list[Path]:
        """What a job waits for, besides its inputs."""
        kind = job.spec.job_kind
        paths = [self.store[self._overlaps[job.key]]] if kind.translates_test_sets else []
        if kind.environment == "fairseq" and not self.fairseq_env:
            paths.append(self.fairseq_pointer)
        return paths

    def metric_environments(self) -> list[Path]:
        """What scoring waits for, besides translations and test sets."""
        return [self.comet_pointer] if self.uses_comet and not self.comet_env else []

    def downloads(self) -> list[Path]:
        """All that needs the network. With `--sdm conda`, it also builds the environments."""
        kinds = {job: job.spec.job_kind for job in self.plan.needed_by(self.run.only)}
        needed = [self.store[name] for name, kind in kinds.items() if kind.network]
        uses_fairseq = any(kind.environment == "fairseq" for kind in kinds.values())
        if uses_fairseq and not self.fairseq_env:
            needed.append(self.fairseq_pointer)
        return needed + self.metric_environments()
