"""How a run stands, read from its store and logs. Nothing here writes or waits."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from pbdmt.files.locations import PROGRESS
from pbdmt.files.locks import is_locked
from pbdmt.files.versioned import read_json
from pbdmt.study.plan import distinct
from pbdmt.study.specs.costs import cost
from pbdmt.workflow.job import ENDED_WELL, STARTED
from pbdmt.workflow.project import Project
from pbdmt.workflow.slurm import REQUEUED

State = Literal["done", "running", "waiting", "failed"]
STATES: tuple[State, ...] = get_args(State)
STOPPED = "it was stopped or killed, or met a bug."


@dataclass(frozen=True)
class Training:
    """A model's latest report of its progress."""

    step: int
    steps: int
    seconds_left: float
    dev: dict[str, float]
    """The figures of its last validation, if it has had one."""


@dataclass(frozen=True)
class JobStatus:
    name: str
    rule: str
    state: State
    flops_left: float = 0
    training: Training | None = None
    log: str | None = None
    """The path of a running or failed job's log."""
    cause: str | None = None
    """Why it failed."""


def _training(resume: Path) -> Training | None:
    try:
        return Training(**read_json(resume / PROGRESS))
    except FileNotFoundError:  # it has not reported yet, or has just finished
        return None


def _cause_of_failure(log: Path) -> str | None:
    """What the log of a job that is not running says went wrong, if anything did."""
    try:
        lines = log.read_text(errors="replace").splitlines()
    except FileNotFoundError:
        return None
    if not lines or not lines[0].endswith(STARTED):
        return None
    if lines[-1].endswith((ENDED_WELL, REQUEUED)):  # it is only waiting, or its folder was deleted
        return None
    for line in reversed(lines):
        if "Error: " in line:
            return line.partition("Error: ")[2]
    return STOPPED


def job_status(project: Project, name: str) -> JobStatus:
    folder = project.store[name]
    rule = project.plan.specs[name].rule
    log = project.log(name)
    is_running = is_locked(log)  # asked first, since a job may end between the two questions
    if folder.exists():
        return JobStatus(name, rule, "done")
    training = _training(project.resume(name))
    flops_left = cost(project.plan.specs[name]).flops
    if training:
        flops_left *= 1 - training.step / training.steps
    if is_running:
        return JobStatus(name, rule, "running", flops_left, training, str(log))
    cause = _cause_of_failure(log)
    if cause:
        return JobStatus(name, rule, "failed", flops_left, training, str(log), cause)
    return JobStatus(name, rule, "waiting", flops_left, training)


def job_statuses(project: Project, targets: Sequence[str] = ()) -> list[JobStatus]:
    return [job_status(project, job) for job in distinct(project.plan.needed_by(targets))]


def seconds_left(jobs: Sequence[JobStatus]) -> float | None:
    """The time for all that is left, at the joint speed of the models that are training now."""
    flops_per_second = 0.0
    longest = 0.0
    for job in jobs:
        if job.state == "running" and job.training and job.training.seconds_left:
            flops_per_second += job.flops_left / job.training.seconds_left
            longest = max(longest, job.training.seconds_left)
    if not flops_per_second:
        return None
    return max(longest, sum(job.flops_left for job in jobs) / flops_per_second)
