"""What every script starts with: logging, clear errors, and its spec."""

import gc
import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pbdmt.errors import PbdmtError, describe
from pbdmt.files import Inputs, atomic
from pbdmt.provenance import commit
from pbdmt.workflow.liveness import hold_store
from pbdmt.workflow.project import Project

log = logging.getLogger("pbdmt")


@contextmanager
def running(snakemake: Any) -> Iterator[Project]:
    """Log to the terminal and to the rule's log. An error of the user's is one line in both."""
    entry = snakemake.wildcards.get("entry")
    label = entry.rpartition("-")[0] if entry else snakemake.rule
    terminal = logging.StreamHandler(sys.stderr)
    terminal.setFormatter(logging.Formatter(f"[{label}] %(message)s"))
    logging.raiseExceptions = False  # a full disk must not bury its own message
    log.setLevel(logging.INFO)
    log.addHandler(terminal)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that partial files are removed
    commit()  # now, since the checkout may change while a long job runs
    try:
        file = logging.FileHandler(snakemake.log[0], encoding="utf-8")
        file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        log.addHandler(file)
        project = Project.load(snakemake.config)
        hold_store(project.results)
        gc.freeze()  # what is here now lasts as long as the job
        gc.enable()
        yield project
    except (PbdmtError, OSError) as error:
        log.error("Error: %s", describe(error))
        raise SystemExit(1) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    except Exception:
        log.exception("This is a bug in pbdmt. Please report it, with these lines.")
        raise SystemExit(1) from None


@dataclass(frozen=True)
class Job:
    """The making of one store folder."""

    project: Project
    name: str
    threads: int

    @property
    def spec(self) -> Any:
        return self.project.plan.specs[self.name]

    @property
    def inputs(self) -> Inputs:
        return {name: self.project.store[name] for name in self.project.plan.inputs(self.name)}

    @property
    def folder(self) -> Path:
        return self.project.store[self.name]

    @property
    def gpu_share(self) -> float:
        return self.project.gpu_share(self.name)

    def beside(self, place: str) -> Path:
        """A folder under the same key that is not the rule's output, and so outlives a failure."""
        return self.project.results / place / self.folder.name


@contextmanager
def store_job(snakemake: Any) -> Iterator[Job]:
    with running(snakemake) as project:
        threads = snakemake.resources.get("cpus_per_task", snakemake.threads)
        job = Job(project, project.name_of(snakemake.wildcards.entry), threads)
        yield job
        project.lineage.note(job.name)


@contextmanager
def building(snakemake: Any) -> Iterator[tuple[Job, Path]]:
    """A store job and an empty folder, which gets its final name if the job succeeds."""
    with store_job(snakemake) as job, atomic(job.folder, folder=True) as out:
        yield job, out
