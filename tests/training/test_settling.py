"""Finding out on the user's own device which fast paths are right and faster."""

import json
import re
from functools import partial
from pathlib import Path

import pytest
import tiny
import torch
from typer.testing import CliRunner

from pbdmt.cli.main import app
from pbdmt.jobs.training import train_model
from pbdmt.networks import cached_weights
from pbdmt.study.fast_paths import costliest_networks, finding_for, keep_finding
from pbdmt.study.settings.cluster import Placement
from pbdmt.training import check, fast_paths, loop
from pbdmt.training.fast_paths import Trial, machine, run_trial
from pbdmt.training.random_text import with_random_inputs
from pbdmt.workflow.job import Job

IN_16_BITS = {"translator": {"training": {"precision": "bf16"}}}
FOUND = {"device": "cuda", "taken": ["compile"], "tokens_per_second": 1e6}


def with_set_speeds(job):
    """The gradients are real. Times on a shared machine would decide nothing."""
    return run_trial(job).with_changes(tokens_per_second=200 if job.paths else 100)


@pytest.fixture
def checked(monkeypatch, caplog):
    """Run `check` for the Transformer and then train it. Returns the paths that it took."""
    caplog.set_level("INFO", "pbdmt")
    monkeypatch.setattr(check, "torchrun", lambda *_, **__: None)
    monkeypatch.setattr(fast_paths, "try_paths", partial(fast_paths.try_paths, run=with_set_speeds))
    monkeypatch.setattr(fast_paths, "TIMED_UPDATES", 1)
    monkeypatch.setattr("pbdmt.training.worker.stop_on_signals", lambda: None)
    taken = []

    def train(*arguments):
        taken.append(arguments[5].fast_paths)
        return loop.train(*arguments)

    def checked(**config):
        project = tiny.project(config, **IN_16_BITS)
        check.check(Path.cwd(), Placement(1, 1), [project.plan.named[tiny.TRANSFORMER]])
        monkeypatch.setattr("pbdmt.training.worker.train", train)
        tiny.build(project, *project.plan.named[tiny.TRANSFORMER].inputs)
        train_model(Job(project, tiny.TRANSFORMER))
        return taken[0]

    return checked


def test_a_right_and_faster_path_is_taken(checked, caplog):
    assert checked() == ("cached_weights",)
    assert "cached_weights is right, and 2.00 times as fast" in caplog.text


@pytest.mark.parametrize(("factor", "cause"), [(0.5, "wrong by"), (torch.nan, "not finite")])
def test_a_wrong_path_is_named_and_left_off(checked, caplog, monkeypatch, factor, cause):
    def planted(ctx, gradient):
        return factor * gradient.float(), None

    monkeypatch.setattr(cached_weights._StandIn, "backward", staticmethod(planted))
    assert checked() == ()
    assert re.search(f"cached_weights is left off: .*its gradient is {cause}", caplog.text)


def test_the_users_own_choice_goes_first(checked):
    assert checked(fast_paths=[]) == ()


def test_paths_that_fail_are_slower_or_are_wrong_together_are_left_off(monkeypatch):
    trials = {
        (): Trial(tokens_per_second=100),
        ("a",): Trial(failure="no kernel"),
        ("b",): Trial(tokens_per_second=101),
        ("c",): Trial(tokens_per_second=120),
        ("d",): Trial(tokens_per_second=130),
        ("c", "d"): Trial(tokens_per_second=160, error=1),
    }
    monkeypatch.setattr(fast_paths, "_candidates", lambda _: tuple("abcd"))
    spec = tiny.project().plan.specs[tiny.TRANSFORMER]
    assert fast_paths.try_paths("x", spec, run=lambda job: trials[job.paths])["taken"] == ("d",)


@pytest.mark.slow
def test_a_trial_has_its_own_process_and_a_failure_its_cause(tmp_path):
    spec, inputs = with_random_inputs(tiny.project().plan.specs[tiny.TRANSFORMER], tmp_path)
    job = fast_paths.Job(spec=spec, inputs=inputs)
    assert fast_paths._in_own_process(job).tokens_per_second > 0
    assert (
        "warp_drive" in fast_paths._in_own_process(job.with_changes(paths=("warp_drive",))).failure
    )


def test_every_shipped_network_runs_on_random_text(tmp_path, monkeypatch):
    monkeypatch.setattr("pbdmt.training.random_text.SENTENCES", 200)
    monkeypatch.setattr(fast_paths, "TIMED_UPDATES", 1)
    models = costliest_networks(tiny.whole().plan.needed_by(()))
    assert len(models) > 10
    for model in models:
        (folder := tmp_path / model).mkdir()
        spec, inputs = with_random_inputs(model.spec, folder)
        assert run_trial(fast_paths.Job(spec=spec, inputs=inputs)).error == 0, model


def test_only_a_long_run_on_a_gpu_tries_the_paths_by_itself(monkeypatch):
    tried = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "NVIDIA H100 80GB HBM3")
    monkeypatch.setattr(fast_paths, "try_paths", lambda name, _: tried.append(name) or FOUND.copy())
    short = tiny.project().plan.specs[tiny.TRANSFORMER]
    long = short.with_changes(training=short.training.with_changes(steps=10**11))
    assert fast_paths.settled_paths("short", short) == ()
    assert (
        fast_paths.settled_paths("long", long)
        == fast_paths.settled_paths("again", long)
        == ["compile"]
    )
    assert tried == ["long"]
    assert finding_for("another card", long) is None
    assert finding_for(machine(), long)["tflops"] > 0


def test_plan_prices_with_the_measured_speed():
    keep_finding("H100", tiny.project().plan.specs[tiny.PBD], FOUND | {"tflops": 321})
    printed = CliRunner().invoke(app, ["plan", "--study", "tiny.yaml", "--json"]).output
    assert json.loads(printed)["tflops"] == 321
