"""pbdmt run"""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from typer import Context

from pbdmt.errors import PbdmtError
from pbdmt.files.locations import OWN_STUDY, WORKFLOW

BYTES_TO_START = 2**18
"""Snakemake writes its log and its locks before any job."""

# Snakemake's options, each by how it starts.
_SET_CORES = ("--cores", "-c", "--jobs", "-j", "--profile")
_NAME_OR_NEED_NO_STUDY = (
    "study=",
    "--config=study=",
    "--configfile",
    "-h",
    "--version",
    "--unlock",
)


def snakemake_arguments(given: Sequence[str]) -> list[str]:
    """Ours come last, since an option that takes a list would swallow a target that followed it."""
    if not OWN_STUDY.is_file() and not any(
        word.startswith(_NAME_OR_NEED_NO_STUDY) for word in given
    ):
        raise PbdmtError(
            f"there is no study here: no {OWN_STUDY} in this folder. Write one with `pbdmt init`, "
            "or name one, as in --config study=demo."
        )
    cores = [] if any(word.startswith(_SET_CORES) for word in given) else ["--cores", "all"]
    return [*given, *cores, "--snakefile", str(WORKFLOW / "Snakefile")]


@contextmanager
def _shell_safe_python() -> Iterator[str]:
    """Yield a path to this Python that needs no quoting, since Snakemake's shell gets it bare."""
    if shlex.quote(sys.executable) == sys.executable:
        yield sys.executable
        return
    # Link the whole environment: through a link to itself alone, Python would miss its packages.
    python = Path(sys.executable)
    environment = python.parents[1]
    with tempfile.TemporaryDirectory(prefix="pbdmt-", dir="/tmp") as folder:
        link = Path(folder, "environment")
        link.symlink_to(environment)
        yield str(link / python.relative_to(environment))


def _require_writable() -> None:
    """Refuse a read-only folder or a full disk, on which Snakemake would end with a traceback."""
    for folder in (Path.cwd(), Path(".snakemake"), Path("results")):
        if folder.is_dir() and not os.access(folder, os.W_OK):
            raise PbdmtError(f"{folder} is read-only, and a run writes there. Work on a copy.")
    with tempfile.TemporaryFile(dir=".") as probe:
        probe.write(bytes(BYTES_TO_START))


def _require_slurm_profile(arguments: Sequence[str]) -> None:
    """On the first use of `--profile slurm`, copy the profile here for the user to fill in."""
    wants_slurm = "--profile=slurm" in arguments or ("--profile", "slurm") in pairwise(arguments)
    if wants_slurm and not os.path.lexists("slurm"):
        shutil.copytree(WORKFLOW / "profiles" / "slurm", "slurm")
        raise PbdmtError("fill in the new file slurm/site.yaml, and run the same command again.")


def run(context: Context) -> None:
    """Run the workflow here, on study.yaml if there is one. It takes Snakemake's arguments."""
    # These need locks that Windows lacks, and the other commands do without them.
    from pbdmt.cli.progress import show_above_progress_bars
    from pbdmt.workflow.liveness import LIFELINE

    _require_slurm_profile(context.args)
    arguments = snakemake_arguments(context.args)
    _require_writable()
    # The workflow watches this pipe, and stops when our end closes, however this process ends.
    read_end, write_end = os.pipe()
    with _shell_safe_python() as python, os.fdopen(write_end, "wb") as lifeline:
        # Without a safe path, a file such as tokenize.py in this folder would be imported.
        environment = {**os.environ, "PYTHONSAFEPATH": "1", LIFELINE: str(read_end)}
        with subprocess.Popen(
            [python, "-m", "snakemake", *arguments],
            env=environment,
            pass_fds=[read_end],
            stderr=subprocess.PIPE if sys.stderr.isatty() else None,
        ) as snakemake:
            # The terminal sends Ctrl-C to Snakemake too, which then needs time to stop its jobs.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, lambda *_: lifeline.close())
            if snakemake.stderr:
                show_above_progress_bars(snakemake.stderr)
    raise SystemExit(snakemake.returncode)
