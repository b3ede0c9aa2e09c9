"""What jobs ask Slurm while they run: their time left, another turn, and who else is running."""

import logging
import os
import re
import subprocess
import time
from pathlib import Path

from pbdmt.errors import PbdmtError
from pbdmt.workflow.project import Project

log = logging.getLogger(__name__)

REQUEUED = "requeued"
LONGEST_DISK_DELAY = 600
"""The most seconds that a shared disk may take to show another node's file."""


def ask(*command: str) -> str | None:
    """What one of Slurm's commands prints, or None if it fails."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout


def minutes_in(text: str) -> float | None:
    """Slurm's [[days-]hours:]minutes:seconds. Anything else, such as UNLIMITED, is no limit."""
    match = re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)", text.strip())
    if match is None:
        return None
    days, hours, minutes, seconds = map(int, match.groups(default="0"))
    return 24 * 60 * days + 60 * hours + minutes + seconds / 60


def time_to_stop(project: Project, asked_minutes: int | None) -> float | None:
    """No signal reaches a job through Snakemake's wrappers, so training watches the clock."""
    cluster = project.run.cluster
    if cluster is None or "SLURM_JOB_ID" not in os.environ:
        return None
    answer = ask("squeue", "--noheader", "--jobs", os.environ["SLURM_JOB_ID"], "--format=%L")
    minutes_left = minutes_in(answer) if answer else asked_minutes
    if minutes_left is None:
        return None
    return time.time() + 60 * (minutes_left - cluster.margin)


def wait_for(path: Path) -> None:
    """Wait until this node sees what another has written. NFS remembers an absence for a minute."""
    deadline = time.monotonic() + LONGEST_DISK_DELAY
    while not path.exists():
        if time.monotonic() > deadline:
            raise PbdmtError(f"another node wrote {path}, but this one does not see it.")
        time.sleep(1)


def requeue() -> None:
    """Slurm ends this process, and starts the job again under the same number."""
    if ask("scontrol", "requeue", os.environ["SLURM_JOB_ID"]) is not None:
        log.info(REQUEUED)
        time.sleep(600)  # until Slurm ends it
    raise PbdmtError(
        "training saved before its time limit, and Slurm would not requeue it. The next attempt "
        "goes on from there; raise cluster.retries to allow enough of them."
    )


def refuse_earlier_jobs(project: Project) -> None:
    """A job that outlived its Snakemake may finish a model that a new job would then delete."""
    if project.run.cluster is None:
        return
    entries = [folder.name for folder in project.store.values()]
    queue = ask("squeue", "--me", "--noheader", "--format=%i|%k|%Z") or ""
    earlier = []
    for line in queue.splitlines():
        job, comment, working_folder = line.split("|", 2)
        runs_here = Path(working_folder).resolve() == Path.cwd().resolve()
        # The plugin puts a job's wildcards, and so its store folder, in the comment.
        if runs_here and any(entry in comment for entry in entries):
            earlier.append(job)
    if earlier:
        raise PbdmtError(
            "jobs of an earlier run are still queued or running. Wait for them, or end them with "
            f"`scancel {' '.join(earlier)}`; training goes on from its last checkpoint."
        )
