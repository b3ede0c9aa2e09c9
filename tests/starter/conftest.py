"""`pbdmt init`, on a machine of a fixed speed."""

import pytest
from typer.testing import CliRunner

from pbdmt.cli.main import app
from pbdmt.starter.machine import Machine
from pbdmt.workflow.project import Project


@pytest.fixture
def init(monkeypatch):
    monkeypatch.setattr(Machine, "flops_per_second", lambda *_: 5e10)
    monkeypatch.setattr("pbdmt.starter.machine.available_cpu_count", lambda: 2)

    def init(*options, pair="en-qaa", folder="mine", budget=0.01):
        done = CliRunner().invoke(
            app, ["init", folder, "--pair", pair, *map(str, options)], catch_exceptions=False
        )
        assert done.exit_code == 0, done.output
        return Project.load({"study": f"{folder}/study.yaml", "budget": budget}), done.output

    return init
