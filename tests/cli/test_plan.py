"""pbdmt plan."""

import json
import re

import pytest
from typer.testing import CliRunner

from pbdmt.cli.main import app


def test_the_plan_command_counts_shared_models_once_and_follows_the_budget():
    def plan(*options):
        return CliRunner().invoke(app, ["plan", *options], catch_exceptions=False).stdout

    whole, tenth = (
        json.loads(plan("--study", "wmt14", "--json", "--tflops", "50", "--budget", b))
        for b in ("1", "0.1")
    )
    assert whole["total"]["gpu_hours"] < 7 * 24
    assert tenth["models"]["lm-en-de"]["flops"] == pytest.approx(
        whole["models"]["lm-en-de"]["flops"] / 10
    )
    demo = json.loads(plan("--json"))
    assert demo["total"]["flops"] < sum(table["flops"] for table in demo["tables"].values())
    assert re.search(r"\| pbd-mt-en-qaa +\| +[\d.]+ k \|", plan())
