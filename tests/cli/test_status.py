"""pbdmt status, beside a real job."""

import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import tiny
from slurm_cluster import wait_for
from typer.testing import CliRunner

from pbdmt import PbdmtError
from pbdmt.cli.main import app
from pbdmt.workflow.status import JobStatus, Training, seconds_left

# It runs one spec as Snakemake's script would. A trainer waits for a line after its validation.
JOB = """
import sys
from types import SimpleNamespace
from pbdmt.jobs.run import run_spec
from pbdmt.training.trainer import Trainer

def update(trainer, step, *rest, update=Trainer.update):
    if step == 5:
        print("waiting", flush=True)
        input()
    return update(trainer, step, *rest)

Trainer.update = update
entry, log = sys.argv[1:]
wildcards = type("Wildcards", (dict,), {"entry": entry})(entry=entry)
config = {"study": "tiny.yaml"}
job = {"output": [f"results/tiny/store/{entry}"], "log": [log], "resources": {}, "threads": 1}
run_spec(SimpleNamespace(wildcards=wildcards, config=config, **job))
"""


def status(*options):
    arguments = ["status", "--study", "tiny.yaml", *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def job_of(name):
    return next(job for job in json.loads(status("--json"))["jobs"] if job["name"] == name)


def start(folder):
    log = Path("results/tiny/logs/train_model", f"{folder.name}.log")
    log.parent.mkdir(parents=True, exist_ok=True)
    log.unlink(missing_ok=True)  # as Snakemake does
    command = [sys.executable, "-c", JOB, folder.name, log]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    job = subprocess.Popen(command, env=tiny.environment(), text=True, **pipes)
    assert job.stdout.readline() == "waiting\n"
    return job, log


def test_a_model_is_followed_from_waiting_through_a_kill_to_done():
    project = tiny.project()
    tiny.build(project, *project.plan.named[tiny.TRANSFORMER].inputs)
    folder = project.store[tiny.TRANSFORMER]
    before = sorted(Path().rglob("*"))
    assert job_of(tiny.TRANSFORMER)["state"] == "waiting"
    assert "time left is not known" in status()
    assert sorted(Path().rglob("*")) == before

    job, log = start(folder)
    with job:
        shown = status()
        job.kill()
    assert "1 running" in shown
    assert f"running  {tiny.TRANSFORMER}: step 3 of 6, " in shown
    assert "dev bleu" in shown
    assert "About " in shown
    assert f"failed   {tiny.TRANSFORMER}: it was stopped or killed" in status()
    assert job_of(tiny.TRANSFORMER)["log"] == str(log)

    job, _ = start(folder)
    assert job_of(tiny.TRANSFORMER)["state"] == "running"
    job.communicate("\n")
    assert job_of(tiny.TRANSFORMER)["state"] == "done"
    shutil.rmtree(folder)
    assert job_of(tiny.TRANSFORMER)["state"] == "waiting"


def test_the_time_left_is_all_the_work_at_the_running_models_joint_speed():
    def running(flops_left, seconds):
        return JobStatus("model", "train_model", "running", flops_left, Training(1, 2, seconds, {}))

    fast, slow = running(300, seconds=100), running(400, seconds=400)  # 3 and 1 FLOP/s
    waiting = JobStatus("next", "train_model", "waiting", flops_left=1300)
    assert seconds_left([fast, slow, waiting]) == pytest.approx(2000 / 4)
    assert seconds_left([fast, slow]) == 400  # the slow one cannot be helped
    assert seconds_left([waiting]) is None


# Python imports this into every job. A trainer waits in step 5 until `held` is deleted.
HOLD = """
import os, sys, time
if "run_spec" in sys.orig_argv[-1]:
    from pbdmt.training.trainer import Trainer
    def update(trainer, step, *rest, update=Trainer.update):
        if step == 5:
            open("held", "w").close()
            while os.path.exists("held"):
                time.sleep(0.1)
        return update(trainer, step, *rest)
    Trainer.update = update
"""


@pytest.mark.slow
def test_a_report_during_a_run_shows_unfinished_rows_as_missing_and_disturbs_nothing():
    ablations = dict.fromkeys(["PBD-MT w/o encoder loss", "PBD-MT w/o decoder loss"])
    project = tiny.project(rows=ablations)
    store = tiny.build(project)
    weights = (store[tiny.PBD] / "model.safetensors").read_bytes()
    for name, folder in store.items():
        if tiny.PBD in project.plan.ancestry([name]):
            shutil.rmtree(folder)
    Path("sitecustomize.py").write_text(HOLD)
    report = project.results / "report.html"

    with ThreadPoolExecutor(1) as pool:
        path = f"{Path.cwd()}:{tiny.ROOT / 'src'}"
        run = pool.submit(tiny.snakemake, env={"PYTHONPATH": path})
        try:
            wait_for(lambda: run.done() or Path("held").exists())
            shown = tiny.snakemake("report")
            assert job_of(tiny.PBD)["state"] == "running"
            assert ">missing<" in report.read_text()
        finally:
            Path("held").unlink()
        run.result()
    assert re.search(r"\| Transformer +\| +\d.*\n\| PBD-MT +\| +missing", shown)
    assert ">missing<" not in report.read_text()
    assert (store[tiny.PBD] / "model.safetensors").read_bytes() == weights


def test_status_finds_the_results_beside_a_study_and_refuses_a_folder_without_one(built):
    shutil.copytree(built.folder, "sub")
    with pytest.raises(PbdmtError, match="there is no study here"):
        CliRunner().invoke(app, ["status"], catch_exceptions=False)
    assert " 0 waiting" in status("--study", "sub/tiny.yaml")
