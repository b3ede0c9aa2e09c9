"""pbdmt run"""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise, takewhile
from pathlib import Path

from typer import Context

from pbdmt.errors import PbdmtError
from pbdmt.files.locations import OWN_STUDY, WORKFLOW
from pbdmt.workflow.liveness import LIFELINE

# Snakemake's options, each by how it starts.
_NEED_NO_STUDY = ("-h", "--help", "--version", "--unlock")
_SET_CORES = ("--cores", "-c", "--jobs", "-j", "--profile")
_RUN_NO_JOBS = (
    "-n",
    "--dry",
    "--list",
    "--summary",
    "--unlock",
    "--report",
    "--dag",
    "--rulegraph",
)
_SET_VERBOSITY = ("-q", "--quiet", "--verbose")
_FORCE_JOBS = ("-R", "--force", "-f", "-F")


def _has(words: Iterable[str], starts: str | tuple[str, ...]) -> bool:
    return any(word.startswith(starts) for word in words)


def _with_config_apart(arguments: Sequence[str]) -> list[str]:
    """Write `--config=a=b` as `--config a=b`, so that it has one form and can take more values."""
    words = []
    for argument in arguments:
        if argument.startswith("--config="):
            words += ["--config", argument.removeprefix("--config=")]
        else:
            words.append(argument)
    return words


def _with_own_study(words: list[str]) -> list[str]:
    """Name study.yaml in the last --config, the only one that counts, unless that names a study."""
    setting = f"study={OWN_STUDY}"
    config_positions = [n for n, word in enumerate(words) if word in ("--config", "-C")]
    if not config_positions:
        return [*words, "--config", setting]
    first_value = config_positions[-1] + 1
    values = takewhile(lambda word: not word.startswith("-"), words[first_value:])
    if _has(values, "study="):
        return words
    return [*words[:first_value], setting, *words[first_value:]]


def snakemake_arguments(given: Sequence[str]) -> list[str]:
    """Add our defaults for whatever the user's arguments leave open.

    Ours come last, since an option that takes a list would swallow a target that followed it.
    """
    words = _with_config_apart(given)
    has_config_file = _has(words, "--configfile")
    names_a_study = has_config_file or _has(words, "study=")
    if not (OWN_STUDY.is_file() or names_a_study or _has(given, _NEED_NO_STUDY)):
        raise PbdmtError(
            f"there is no study here: no {OWN_STUDY} in this folder. Write one with `pbdmt init`, "
            "or name one, as in --config study=demo."
        )
    if OWN_STUDY.is_file() and not has_config_file:
        words = _with_own_study(words)
    if not _has(given, _SET_CORES):
        words += ["--cores", "all"]
    if not _has(given, _RUN_NO_JOBS):
        if not _has(given, _SET_VERBOSITY):
            words += ["--quiet", "rules"]
        if not _has(given, _FORCE_JOBS):
            words += ["--forcerun", "notice_plan"]  # so a finished study too prints its table
    return [*words, "--snakefile", str(WORKFLOW / "Snakefile")]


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
    """Refuse a read-only folder, in which Snakemake would end with a traceback."""
    for folder in (Path.cwd(), Path(".snakemake"), Path("results")):
        if folder.is_dir() and not os.access(folder, os.W_OK):
            raise PbdmtError(f"{folder} is read-only, and a run writes there. Work on a copy.")


def _require_slurm_profile(arguments: Sequence[str]) -> None:
    """On the first use of `--profile slurm`, copy the profile here for the user to fill in."""
    wants_slurm = "--profile=slurm" in arguments or ("--profile", "slurm") in pairwise(arguments)
    if wants_slurm and not os.path.lexists("slurm"):
        shutil.copytree(WORKFLOW / "profiles" / "slurm", "slurm")
        raise PbdmtError("fill in the new file slurm/site.yaml, and run the same command again.")


def run(context: Context) -> None:
    """Run the workflow here, on study.yaml if there is one. It takes Snakemake's arguments."""
    _require_slurm_profile(context.args)
    arguments = snakemake_arguments(context.args)
    _require_writable()
    # The workflow watches this pipe, and stops when our end closes, however this process ends.
    read_end, write_end = os.pipe()
    with _shell_safe_python() as python, os.fdopen(write_end, "wb") as lifeline:
        environment = {**os.environ, LIFELINE: str(read_end)}
        command = [python, "-m", "snakemake", *arguments]
        with subprocess.Popen(command, env=environment, pass_fds=[read_end]) as snakemake:
            # The terminal sends Ctrl-C to Snakemake too, which then needs time to stop its jobs.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, lambda *_: lifeline.close())
    raise SystemExit(snakemake.returncode)
