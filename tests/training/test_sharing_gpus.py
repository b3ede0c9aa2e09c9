"""How jobs divide a machine's GPUs among them."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import tiny
import torch

from pbdmt.files.locks import claim
from pbdmt.hardware import own_gpus

HOLDER = """
import os, sys, torch
torch.cuda.device_count = lambda: 3
from pbdmt.hardware import own_gpus
with own_gpus(2):
    print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
    sys.stdin.read()
"""


def test_jobs_share_out_the_gpus_and_wait_for_them(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,7")
    monkeypatch.setenv("SLURM_JOB_ID", f"test{os.getpid()}")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    with subprocess.Popen(
        [sys.executable, "-c", HOLDER], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        assert other.stdout.readline() == b"4,5\n"
        with own_gpus(1):
            assert os.environ["CUDA_VISIBLE_DEVICES"] == "7"
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,7")
        waits, sleep = [], time.sleep
        monkeypatch.setattr(
            time, "sleep", lambda s: (waits.append(s), other.stdin.close(), sleep(s))
        )
        with own_gpus(None) as count:
            assert (count, os.environ["CUDA_VISIBLE_DEVICES"], waits[0] > 0) == (3, "4,5,7", True)


SHARER = """
import pathlib, sys
from pbdmt.files.locks import claim
with claim(pathlib.Path("locks"), ["a", "b"], 1, float(sys.argv[1])) as mine:
    print(*mine, flush=True)
    sys.stdin.read()
"""


def test_small_jobs_share_the_gpus_in_turn_and_a_large_one_waits_for_a_whole_one(monkeypatch):
    with ExitStack() as stack:
        sharers, taken = [], []
        for _ in range(4):
            command = [sys.executable, "-c", SHARER, "0.5"]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            sharers.append(stack.enter_context(subprocess.Popen(command, **pipes)))
            taken.append(sharers[-1].stdout.readline().strip())
        assert taken == [b"a", b"b", b"a", b"b"]
        leaving = [sharers[0], sharers[1], sharers[3]]
        monkeypatch.setattr(time, "sleep", lambda _: leaving.pop(0).communicate())
        with claim(Path("locks"), ["a", "b"], 1) as mine:
            assert (mine, leaving) == (["b"], [])


def test_only_jobs_of_small_models_share_a_gpu():
    assert tiny.project().gpu_share(tiny.PBD) == 1
    large_teacher = {"network": {"width": 2048}}
    project = tiny.project({"jobs_per_gpu": 8}, language_model=large_teacher)
    names = tiny.TRANSFORMER, "ablation.pbd-mt.en-qaa.seed1", tiny.LM, tiny.PBD
    assert list(map(project.gpu_share, names)) == [1 / 8, 1 / 8, 1, 1]
