"""pbdmt run."""

import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from pbdmt import PbdmtError
from pbdmt.cli.main import app
from pbdmt.cli.run import snakemake_arguments


@pytest.mark.parametrize(
    ("given", "start"),
    [
        ("-n", "-n --cores all --snakefile"),
        ("data -n -c1 --config budget=0.1", "data -n -c1 --config budget=0.1 --snakefile"),
        ("-n --profile slurm", "-n --profile slurm --snakefile"),
    ],
)
def test_run_adds_only_what_was_not_said(given, start):
    Path("study.yaml").touch()
    assert snakemake_arguments(given.split())[:-1] == start.split()


def test_run_writes_a_slurm_profile_to_fill_in():
    with pytest.raises(PbdmtError, match=r"slurm/site\.yaml"):
        CliRunner().invoke(app, ["run", "--profile", "slurm"], catch_exceptions=False)
    assert "account:" in Path("slurm/site.yaml").read_text()


def test_a_full_disk_is_named_before_snakemake_starts():
    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    command = [Path(sys.executable).with_name("pbdmt"), "run", "--config", "study=demo"]
    done = subprocess.run(command, preexec_fn=no_room, capture_output=True, text=True)
    assert done.stderr.startswith("Error: the disk or your quota is full")
