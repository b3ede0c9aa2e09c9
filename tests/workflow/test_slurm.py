"""`--profile slurm` on a real Slurm. `make test-slurm` runs these."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import slurm_cluster
import tiny
import yaml
from slurm_cluster import wait_for

from pbdmt.errors import PbdmtError
from pbdmt.files.versioned import read_json
from pbdmt.study.settings.cluster import Cluster
from pbdmt.workflow import slurm
from pbdmt.workflow.project import Project
from pbdmt.workflow.resources import resources
from pbdmt.workflow.site import require_fit

MODEL = f"results/tiny/models/{tiny.TRANSFORMER}"
ONE_ROW = dict.fromkeys(["PBD-MT", "PBD-MT w/o encoder loss", "PBD-MT w/o decoder loss"])
SITE = {"account": "lab", "cpu_partition": "cpus", "gpu_partition": "gpus"}
# Python imports this into every job. It holds the first trainer in step 4, just after a checkpoint.
HOLD = """
import os, sys, time
if "run_spec" in sys.orig_argv[-1] and not os.path.exists("held"):
    from pbdmt.training.trainer import Trainer
    def update(trainer, step, *rest, update=Trainer.update):
        if step == 4:
            open("held", "w").close()
            time.sleep(600)
        return update(trainer, step, *rest)
    Trainer.update = update
"""


def test_resources_follow_the_plan():
    def asked(name, **config):
        project = Project.load(
            {"study": "wmt14", "cluster": SITE | config.pop("site", {}), **config}
        )
        return resources(project, project.plan.specs[name].rule, project.store[name].name)

    one_node = asked("lm-en-de", site={"gpu_type": "a100", "qos": "long"})
    assert {
        "gres": "gpu:a100:8",
        "qos": "long",
        "slurm_partition": "gpus",
        "nodes": 1,
    }.items() <= one_node.items()
    assert "mpi" not in one_node
    assert asked("transformer-en-de")["gres"] == "gpu:3"  # it has three micro-batches
    two = asked("lm-en-de", gpus=8, site={"gpus_per_node": 4, "time_limit": 60})
    assert {
        "gres": "gpu:4",
        "nodes": 2,
        "tasks": 2,
        "mpi": "srun",
        "runtime": 60,
    }.items() <= two.items()
    assert asked("wmt14.en-de") == {
        "slurm_account": "lab",
        "slurm_partition": "cpus",
        "runtime": 720,
        "mem_mb": 8000,
        "cpus_per_task": 1,
    }


def test_slurms_times():
    times = ["0:30", "12:00", "2:03:00", "1-00:01:30\n", "UNLIMITED", "INVALID"]
    assert [slurm.minutes_in(text) for text in times] == [0.5, 12, 123, 1441.5, None, None]


@pytest.fixture
def cluster(request):
    """Unless a test says otherwise, it has one node and keeps no accounts."""
    options = {"nodes": ["first"], "accounting": False} | getattr(request, "param", {})
    with (
        tempfile.TemporaryDirectory() as folder,  # a socket's path must be short
        slurm_cluster.running(Path(folder), **options) as running,
    ):
        yield running


@pytest.fixture
def submit(cluster):
    """Start Snakemake as a lab would: a bare profile, with the site's names filled in."""
    shutil.copytree(tiny.ROOT / "slurm", "slurm")
    started = []

    def submit(*targets, config=(), study=("--config", "study=tiny.yaml"), **site):
        settings = yaml.safe_load(Path("slurm/site.yaml").read_text())["cluster"]
        settings |= {"cpu_partition": "cpus", "cpus_per_gpu": 1, **site}
        Path("slurm/site.yaml").write_text(yaml.safe_dump({"cluster": settings}))
        command = [
            sys.executable,
            "-m",
            "snakemake",
            *targets,
            "-s",
            tiny.ROOT / "Snakefile",
            "--profile",
            "slurm",
        ]
        command += ["--slurm-init-seconds-before-status-checks=1"]  # the tests are impatient
        command += ["--seconds-between-status-checks=1", *study, *config]
        path = f"{cluster.folder / 'bin'}:{os.environ['PATH']}"
        with Path("output").open("w") as output:
            environment = tiny.environment(
                PATH=path, PYTHONPATH=f"{Path.cwd()}:{tiny.ROOT / 'src'}"
            )
            started.append(subprocess.Popen(command, env=environment, stdout=output, stderr=output))
        return started[-1]

    yield submit
    for process in started:
        process.kill()


@pytest.fixture
def unbroken():
    """The weights of an unbroken run. Its data stays, and its model does not."""
    folder = tiny.build(tiny.project(rows=ONE_ROW), tiny.TRANSFORMER)[tiny.TRANSFORMER]
    weights = (folder / "model.safetensors").read_bytes()
    shutil.rmtree(folder)
    return weights


def ends(process, code=0):
    assert process.wait(900) == code, Path("output").read_text()
    return Path("output").read_text()


def training_log():
    return "".join(path.read_text() for path in Path("results").glob("*/logs/train_model/*"))


@pytest.mark.slurm
@pytest.mark.parametrize("cluster", [{"accounting": True}], indirect=True)
def test_a_study_completes_although_its_trainer_is_cancelled(cluster, submit, unbroken):
    shutil.rmtree(next(Path("results/tiny/store").glob("train.*.tokens-*")))
    Path("sitecustomize.py").write_text(HOLD)
    process = submit("all", "check")
    wait_for(Path("held").exists)
    (job,) = re.findall(r"(\d+) rule_train_model", cluster.ask("squeue", "--format=%i %k"))
    cluster.ask("scancel", job)
    assert "| Transformer " in ends(process)
    assert "CANCELLED by " in cluster.ask("sacct", "--jobs", job, "--parsable2", "--format=State")
    assert "JobIdRaw,State" in (cluster.folder / "sacct.calls").read_text()  # so the plugin read it
    assert "resuming after step 3" in training_log()
    assert Path(MODEL, "model.safetensors").read_bytes() == unbroken
    assert "and locks" in next(Path("results/tiny/logs/check").iterdir()).read_text()


@pytest.mark.slurm
def test_a_trainer_at_its_time_limit_requeues_itself_or_is_tried_again(cluster, submit, unbroken):
    """The margin is the whole limit, so each turn takes one step, until the limit is raised."""

    def requeues():
        return re.findall(r"requeue (\d+)", (cluster.folder / "scontrol.calls").read_text())

    for name in ("scontrol.calls", "sbatch.calls", "forbid"):
        (cluster.folder / name).write_text("")
    process = submit(MODEL, time_limit=10, margin=10)
    wait_for(lambda: "would not requeue" in training_log())
    (cluster.folder / "forbid").unlink()
    refused, job = wait_for(lambda: requeues()[1:] and requeues())
    cluster.ask("scontrol", "update", f"JobId={job}", "TimeLimit=60")
    ends(process)
    assert refused != job
    assert len((cluster.folder / "sbatch.calls").read_text().splitlines()) == 2
    assert "resuming after step 2" in training_log()
    assert Path(MODEL, "model.safetensors").read_bytes() == unbroken


@pytest.mark.slurm
def test_restarting_a_killed_snakemake_starts_no_second_trainer(cluster, submit, unbroken):
    Path("sitecustomize.py").write_text(HOLD)
    process = submit(MODEL)
    wait_for(Path("held").exists)
    process.send_signal(signal.SIGKILL)
    assert "jobs of an earlier run" in ends(submit(MODEL, "--nolock"), 1)
    assert "Report: " in ends(submit("report", "--nolock"))
    assert len(cluster.ask("squeue", "--noheader").splitlines()) == 1


@pytest.mark.slurm
@pytest.mark.parametrize(
    "study", [("--config", "study=tiny.yaml"), ("--configfile", "mine.yaml"), ()]
)
def test_two_gpus_are_one_task_however_the_study_is_named(cluster, submit, unbroken, study):
    tiny.project(rows=ONE_ROW, translator={"training": {"accumulate": 2}})
    (cluster.folder / "sbatch.calls").write_text("")
    Path("mine.yaml").write_text("study: tiny.yaml")
    if not study:
        shutil.copy("tiny.yaml", "study.yaml")
    ends(submit("train", study=study, gpu_partition="gpus", retries=0), 1)
    calls = (cluster.folder / "sbatch.calls").read_text().splitlines()
    (call,) = (call for call in calls if "train_model" in call)
    assert "--gres=gpu:2" in call
    assert "--ntasks-per-gpu" not in call
    assert training_log().count("asked for 2 GPUs a node, but torch sees 0") == 1


@pytest.mark.slurm
def test_an_empty_site_is_refused(cluster, submit):
    tiny.project()
    assert "site.yaml: its account, cpu_partition and" in ends(submit(cpu_partition=None), 1)
    assert not cluster.ask("squeue", "--noheader")


def test_months_on_cpus_are_refused():
    jobs = Project.load({"study": "wmt14"}).plan.needed_by(())
    require_fit(Cluster(gpu_partition="gpus"), jobs)
    with pytest.raises(PbdmtError, match=r"days on CPUs\. Fill in gpu_partition"):
        require_fit(Cluster(cpu_partition="cpus"), jobs)
    with pytest.raises(PbdmtError, match="no resources"):
        require_fit(None, jobs)


# The job takes each node to have a GPU, and its processes use their CPUs and gloo. The first time,
# the second node's process waits in step 4, just after a checkpoint.
ACROSS_NODES = """
import contextlib, os, pathlib, sys, time
if "run_spec" in sys.orig_argv[-1]:
    from pbdmt import hardware
    hardware.own_gpus = lambda *_: contextlib.nullcontext(1)
    hardware.require_gpus = lambda *_: None
if "RANK" in os.environ and os.environ["SLURMD_NODENAME"] == "second":
    from pbdmt.training.trainer import Trainer
    def update(trainer, step, *rest, update=Trainer.update):
        if step == 4 and not os.path.exists("held"):
            pathlib.Path("held").write_text(f"{os.getppid()} {os.getpid()}")
            time.sleep(600)
        return update(trainer, step, *rest)
    Trainer.update = update
"""


@pytest.mark.slurm
@pytest.mark.parametrize("cluster", [{"nodes": ["first", "second"]}], indirect=True)
def test_a_model_trains_across_two_nodes_although_one_nodes_task_is_killed(submit, monkeypatch):
    project = tiny.project(rows=ONE_ROW, translator={"training": {"accumulate": 2}})
    folder = tiny.build(project, tiny.TRANSFORMER)[tiny.TRANSFORMER]
    unbroken = (folder / "model.safetensors").read_bytes()
    shutil.rmtree(folder)
    Path("sitecustomize.py").write_text(ACROSS_NODES)
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")

    process = submit(MODEL, config=["gpus=2"], gpu_partition="gpus", gpus_per_node=1)
    held = Path("held")
    wait_for(lambda: process.poll() is not None or (held.exists() and held.read_text()))
    assert held.exists(), Path("output").read_text() + training_log()
    wait_for(lambda: list(project.resume(tiny.TRANSFORMER).glob("step-3.*")))
    for pid in held.read_text().split():  # that node's torchrun, and its process
        os.kill(int(pid), signal.SIGKILL)
    ends(process)

    assert "resuming after step 3" in training_log()
    assert read_json(Path(MODEL, "provenance.json"))["processes"] == 2
    assert Path(MODEL, "model.safetensors").read_bytes() == unbroken
