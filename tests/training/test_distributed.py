"""Real torchrun, with gloo on loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
import torch
from safetensors.torch import load_file

from pbdmt import PbdmtError
from pbdmt.corpus.subwords.token_store import Sentences
from pbdmt.files.versioned import read_json
from pbdmt.study.settings.cluster import Placement
from pbdmt.training.execution import Ending, Execution
from pbdmt.training.launch import torchrun, torchrun_command
from pbdmt.training.worker import WORKER, Task, run_training

# Three micro-batches of unlike sizes on two processes, with dropout, substitution and a teacher.
TRAINING = {"steps": 4, "update_tokens": 500, "epsilon": 1e-3, "clip_norm": 0}


def task(whole, out, name="pbd-mt", **how):
    spec = whole.plan.specs[name].with_changes({"training": TRAINING})
    places = {place: Path(f"{out}.{place}") for place in ("resume", "curves")}
    made = Task(spec=spec, inputs=whole.store, out=Path(out), how=Execution(**how), **places)
    Path("task.json").write_text(made.model_dump_json())
    return made


def assert_same_training(whole, out, name="pbd-mt"):
    task(whole, "alone", name).run()
    weights = (load_file(Path(folder, "model.safetensors")) for folder in (out, "alone"))
    torch.testing.assert_close(*weights, atol=1e-5, rtol=0)
    logs = [Path(folder, "steps.jsonl").read_text().splitlines() for folder in (out, "alone")]
    for ours, alone in zip(*logs, strict=True):
        assert json.loads(ours) == pytest.approx(json.loads(alone), rel=1e-4)
    ours, alone = (read_json(Path(folder, "metrics.json")) for folder in (out, "alone"))
    assert ours["tokens"] == alone["tokens"]
    assert ours["counts"] == alone["counts"]


@pytest.mark.slow
def test_two_processes_equal_one_and_either_goes_on_from_the_other(whole, caplog):
    caplog.set_level("INFO")
    task(whole, "out", stop_at=1).run()
    task(whole, "out", stop_at=1)
    assert torchrun(WORKER, Path("task.json"), 1, 2, 1) == Ending.TIME_LIMIT
    assert "saved after step 2 of 4" in caplog.text
    task(whole, "out", stop_at=1).run()
    task(whole, "out")
    assert torchrun(WORKER, Path("task.json"), 1, 2, 1) == Ending.FINISHED
    assert read_json(Path("out/provenance.json"))["processes"] == 2
    assert_same_training(whole, "out")


@pytest.mark.slow
def test_two_agents_as_two_nodes_equal_one_process(whole, monkeypatch):
    task(whole, "out", "pbd-nat-en-qaa")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        endpoint = f"--rdzv-endpoint=127.0.0.1:{probe.getsockname()[1]}"
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    command = torchrun_command(2, 1, 1)
    assert command[:3] == ["srun", "--nodes=2", "--ntasks=2"]
    agent = [
        *command[command.index(sys.executable) : -1],
        endpoint,
        "--local-addr=127.0.0.1",
        "-m",
        WORKER,
        "task.json",
    ]
    agents = [
        subprocess.Popen(agent, env=tiny.environment(GLOO_SOCKET_IFNAME="lo")) for _ in range(2)
    ]
    assert [process.wait(300) for process in agents] == [0, 0]
    assert_same_training(whole, "out", "pbd-nat-en-qaa")


@pytest.mark.slow
def test_all_processes_stop_early_together(whole):
    stuck = {"steps": 9, "validations": 9, "patience": 1, "learning_rate": 1e-30}
    made = task(whole, "out", tiny.TRANSFORMER)
    made = made.with_changes(spec=made.spec.with_changes({"training": stuck}))
    Path("task.json").write_text(made.model_dump_json())
    assert torchrun(WORKER, Path("task.json"), 1, 2, 1) == Ending.FINISHED
    assert read_json(Path("out/metrics.json"))["steps"] == 2


OUT_OF_MEMORY = """
import os
if os.environ.get("RANK") == "1":
    import torch
    from pbdmt.training.trainer import Trainer
    def update(trainer, step, *rest, update=Trainer.update):
        if step == 3:
            raise torch.OutOfMemoryError
        return update(trainer, step, *rest)
    Trainer.update = update
"""


@pytest.mark.slow
def test_one_process_failing_ends_all_and_keeps_the_checkpoint(whole, monkeypatch):
    Path("sitecustomize.py").write_text(OUT_OF_MEMORY)
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()), prepend=os.pathsep)
    task(whole, "out")
    with pytest.raises(PbdmtError, match="memory is too small"):
        torchrun(WORKER, Path("task.json"), 1, 2, 1)
    task(whole, "out").run()  # the lock is free, so no process is left
    assert_same_training(whole, "out")


def test_a_job_that_lacks_its_gpus_or_diverged_before_does_not_train(whole):
    with pytest.raises(PbdmtError, match="asked for 64 GPUs a node, but torch sees"):
        run_training(task(whole, "out"), Placement(1, 64, promised=True), 1)
    made = task(whole, "out")
    diverging = made.spec.with_changes({"training": {"learning_rate": 1e30, "steps": 30}})
    wild = made.with_changes(spec=diverging)
    for message in ("training diverged", "To try again as it is, delete"):
        with pytest.raises(PbdmtError, match=message):
            run_training(wild, Placement(1, 1), 1)


def test_token_stores_are_read_from_scratch(whole, monkeypatch):
    opened, open_store = [], Sentences.open
    monkeypatch.setattr(Sentences, "open", lambda *at: opened.append(at[0]) or open_store(*at))
    task(whole, "out", scratch=Path("scratch")).run()
    assert {path.parts[0] for path in opened} == {"scratch"}
    assert_same_training(whole, "out")
