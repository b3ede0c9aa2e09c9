"""A GPU that torch counts and cannot use. The answers are those that torch gives on such nodes."""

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
