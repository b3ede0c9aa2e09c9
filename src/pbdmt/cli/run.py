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
from itertools import pairwise, takewhile
from pathlib import Path

from typer import Context

from pbdmt.errors import PbdmtError
from pbdmt.files import OWN_STUDY, WORKFLOW
from pbdmt.workflow.liveness import LIFELINE


def snakemake_arguments(given: Sequence[str]) -> list[str]:
    """Ours come last, since Snakemake's lists would take in a target that followed them."""

    def has(*options: str) -> bool:
        return any(word.startswith(options) for word in given)

    words = [
        part
        for word in given
        for part in (word.split("=", 1) if word.startswith("--config=") else [word])
    ]
    names_a_study = has("--configfile") or any(word.startswith("study=") for word in words)
    if not (OWN_STUDY.is_file() or names_a_study or has("-h", "--help", "--version", "--unlock")):
        raise PbdmtError(
            f"there is no study here: no {OWN_STUDY} in this folder. Write one with `pbdmt init`, "
            "or name one, as in --config study=demo."
        )
    if OWN_STUDY.is_file() and not has("--configfile"):
        # Only the last --config counts.
        places = [n + 1 for n, word in enumerate(words) if word in ("--config", "-C")]
        if not places:
            words += ["--config", f"study={OWN_STUDY}"]
        elif not any(
            w.startswith("study=") for w in takewhile(lambda w: w[:1] != "-", words[places[-1] :])
        ):
            words.insert(places[-1], f"study={OWN_STUDY}")
    words += ["--cores", "all"] * (not has("--cores", "-c", "--jobs", "-j", "--profile"))
    if not has(
        "-n", "--dry", "--list", "--summary", "--unlock", "--report", "--dag", "--rulegraph"
    ):
        words += ["--quiet", "rules"] * (not has("-q", "--quiet", "--verbose"))
        # So that a finished study too ends by printing its table.
        words += ["--forcerun", "notice_plan"] * (not has("-R", "--force", "-f", "-F"))
    return [*words, "--snakefile", str(WORKFLOW / "Snakefile")]


@contextmanager
def _plain_python() -> Iterator[str]:
    """Snakemake hands its interpreter's path to a shell unquoted, so give it a plain one."""
    if shlex.quote(sys.executable) == sys.executable:
        yield sys.executable
        return
    with tempfile.TemporaryDirectory(prefix="pbdmt-", dir="/tmp") as folder:
        (link := Path(folder, "environment")).symlink_to(Path(sys.executable).parents[1])
        yield str(link.joinpath(*Path(sys.executable).parts[-2:]))


def _check_writable() -> None:
    """Snakemake would end in a traceback."""
    for folder in filter(Path.is_dir, (Path.cwd(), Path(".snakemake"), Path("results"))):
        if not os.access(folder, os.W_OK):
            raise PbdmtError(f"{folder} is read-only, and a run writes there. Work on a copy.")


def run(context: Context) -> None:
    """Run the workflow here, on study.yaml if there is one. It takes Snakemake's arguments."""
    wants_slurm = ("--profile", "slurm") in pairwise(
        context.args
    ) or "--profile=slurm" in context.args
    if wants_slurm and not os.path.lexists("slurm"):
        shutil.copytree(WORKFLOW / "profiles" / "slurm", "slurm")
        raise PbdmtError("fill in the new file slurm/site.yaml, and run the same command again.")
    arguments = snakemake_arguments(context.args)
    _check_writable()
    theirs, ours = os.pipe()
    with _plain_python() as python, os.fdopen(ours, "wb") as lifeline:
        environment = {**os.environ, LIFELINE: str(theirs)}
        command = [python, "-m", "snakemake", *arguments]
        with subprocess.Popen(command, env=environment, pass_fds=[theirs]) as snakemake:
            # The terminal sends Ctrl-C to Snakemake too, which then needs time to stop its jobs.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, lambda *_: lifeline.close())
    raise SystemExit(snakemake.returncode)
