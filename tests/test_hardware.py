"""The heap, and a GPU that torch counts and cannot use, as torch answers on such nodes."""

import platform
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from pbdmt import PbdmtError
from pbdmt.hardware import one_device, require_gpus
from pbdmt.study.settings.cluster import Placement

CUDA_13_BUILD = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]


@pytest.fixture
def node(monkeypatch):
    def node(name, capability, driver_starts=True):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: driver_starts)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: CUDA_13_BUILD)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: name)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)

    return node


def test_an_old_driver_and_an_old_card_are_refused_with_the_build_to_install(node):
    node("NVIDIA A100", (8, 0))
    require_gpus(Placement(1, 1), visible=1)
    node("NVIDIA A100", (8, 0), driver_starts=False)
    with pytest.raises(PbdmtError, match=r"driver is older.*cu126.*CUDA_VISIBLE_DEVICES"):
        require_gpus(Placement(1, 1), visible=1)
    node("Tesla V100", (7, 0))
    with pytest.raises(PbdmtError, match=r"no kernels .* Tesla V100.*cu126"):
        require_gpus(Placement(1, 1), visible=1)


def test_a_translation_job_that_slurm_gave_a_gpu_does_not_fall_back_to_the_cpu():
    promised = Placement(1, 1, promised=True)
    with pytest.raises(PbdmtError, match="torch sees 0"), one_device(promised, threads=1):
        pass


PAGE_FLAGS_OF_A_TENSOR = """
import re, sys, torch
from pbdmt.hardware import tune_process

if sys.argv[1] == "tuned":
    tune_process()
tensor = torch.ones(2**24)
middle = tensor[2**23].data_ptr()
maps = open("/proc/self/smaps").read()
for start, end, flags in re.findall(r"^(\\w+)-(\\w+) .*?^VmFlags:(.*?)$", maps, re.M | re.S):
    if int(start, 16) <= middle < int(end, 16):
        print(flags)
"""


@pytest.mark.parametrize("process", ["tuned", "plain"])
def test_only_a_tuned_process_asks_for_huge_pages_for_its_tensors(process):
    library, version = platform.libc_ver()
    if library != "glibc" or tuple(map(int, version.split(".")[:2])) < (2, 35):
        pytest.skip("only glibc 2.35 or later keeps so large a block in its heap")
    if not Path("/sys/kernel/mm/transparent_hugepage").exists():
        pytest.skip("this kernel has no huge pages")
    command = [sys.executable, "-c", PAGE_FLAGS_OF_A_TENSOR, process]
    flags = subprocess.check_output(command, text=True).split()
    assert "wr" in flags
    assert ("hg" in flags) == (process == "tuned")
