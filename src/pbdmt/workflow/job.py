"""What every script starts with: logging, clear errors, and the plan."""

import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pbdmt.errors import PbdmtError, describe
from pbdmt.files.locations import Inputs
from pbdmt.files.locks import lock_bytes
from pbdmt.provenance import commit
from pbdmt.startup import long_lived
from pbdmt.study.base import Ref
from pbdmt.workflow.liveness import hold_store
from pbdmt.workflow.project import Project

log = logging.getLogger("pbdmt")
_marks = logging.getLogger("pbdmt-marks")  # these lines go to the log's file alone
_marks.setLevel(logging.INFO)
_marks.propagate = False

STARTED = "started"
ENDED_WELL = "ended without an error"
"""A log's first and last line. By them, and by its lock, `pbdmt status` tells a job's state."""


def _log_to(handler: logging.Handler, line_format: str) -> None:
    handler.setFormatter(logging.Formatter(line_format))
    log.addHandler(handler)


def _open_log(path: str) -> None:
    handler = logging.FileHandler(path, encoding="utf-8")
    _log_to(handler, "%(asctime)s %(message)s")
    _marks.addHandler(handler)
    assert handler.stream
    lock_bytes(handler.stream)  # if that fails, a second job of one name is refused later
    _marks.info(STARTED)


@contextmanager
def running(snakemake: Any) -> Iterator[Project]:
    """Log to the terminal and to the rule's log. An error of the user's is one line in both."""
    entry = snakemake.wildcards.get("entry")
    label = entry.rpartition("-")[0] if entry else snakemake.rule
    logging.raiseExceptions = False  # a full disk must not bury its own message
    log.setLevel(logging.INFO)
    _log_to(logging.StreamHandler(sys.stderr), f"[{label}] %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that partial files are removed
    commit()  # it remembers its first answer, and the checkout may change while a long job runs
    try:
        _open_log(snakemake.log[0])
        with long_lived():
            project = Project.load(snakemake.config)
        hold_store(project.results)
        yield project
        _marks.info(ENDED_WELL)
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
    """The name of its spec."""
    threads: int = 1
    minutes: int | None = None
    """The time that Slurm was asked for."""

    @property
    def ref(self) -> Ref:
        return self.project.plan.named[self.name]

    @property
    def spec(self) -> Any:
        return self.ref.spec

    @property
    def inputs(self) -> Inputs:
        return {name: self.project.store[name] for name in self.ref.inputs}

    @property
    def folder(self) -> Path:
        return self.project.store[self.name]

    @property
    def gpu_share(self) -> float:
        return self.project.gpu_share(self.name)

    @property
    def resume(self) -> Path:
        return self.project.resume(self.name)

    def beside(self, place: str) -> Path:
        """A folder under the same key that is not the rule's output, and so outlives a failure."""
        return self.project.results / place / self.folder.name
