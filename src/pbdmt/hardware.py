"""The device, the number type, and the process-wide settings that make torch fast."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import torch

from pbdmt.files import claim
from pbdmt.provenance import provenance

TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
PEAK_TFLOPS = {
    "H200": 989,
    "H100 PCIe": 756,
    "H100 NVL": 835,
    "H100": 989,
    "A100": 312,
    "V100": 125,
    "L40S": 362,
    "RTX 4090": 165,
    "RTX 3090": 71,
}
"""Dense 16-bit products with fp32 sums, from the makers' data sheets. The first match counts."""


def best_device() -> torch.device:
    """Under torchrun, each process has the GPU of its local rank."""
    if not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))


def peak_flops(device: torch.device) -> float | None:
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else ""
    return next((1e12 * peak for model, peak in PEAK_TFLOPS.items() if model in name), None)


def send(tensor: torch.Tensor, device: torch.device | None) -> torch.Tensor:
    """To the device. A copy from pinned memory does not wait for what the GPU has queued."""
    if device is not None and device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def matmul_type(precision: str, device: torch.device) -> torch.dtype:
    """`auto` needs bf16 in hardware: emulated, it is about a hundred times slower than fp32."""
    if precision != "auto":
        return TYPES[precision]
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def autocast(device: torch.device, dtype: torch.dtype) -> AbstractContextManager[Any]:
    return nullcontext() if dtype == torch.float32 else torch.autocast(device.type, dtype)


def without_autocast(device: torch.device) -> AbstractContextManager[Any]:
    available = torch.amp.is_autocast_available(device.type)
    return torch.autocast(device.type, enabled=False) if available else nullcontext()


@contextmanager
def own_gpus(wanted: int | None, share: float = 1.0) -> Iterator[int]:
    """Wait for GPUs that no other job of this user has, and hide the rest. Yields their number.

    It must come before anything else touches CUDA. `wanted` is cut to what there is; None is all.
    A job that wants one may take only a `share` of it, and leave the rest to other such jobs.
    """
    if not (present := torch.cuda.device_count()):
        yield 0
        return
    names = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(present)))).split(",")
    count = min(wanted or present, present)
    # Each Slurm job numbers its GPUs from 0.
    folder = Path("/tmp", f"pbdmt-gpus-{os.getuid()}-{os.environ.get('SLURM_JOB_ID', 'local')}")
    with claim(folder, names[:present], count, share if count == 1 else 1.0) as mine:
        os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(mine)
        yield count


@contextmanager
def one_device(threads: int, share: float = 1.0) -> Iterator[None]:
    """The setting of a job that needs torch, and at most one GPU."""
    with own_gpus(1, share):
        tune_process(threads)
        yield


def tune_process(threads: int | None = None) -> None:
    """For our own commands and jobs. A program that imports pbdmt keeps its settings."""
    if threads:
        torch.set_num_threads(threads)
    # torch prefers cuDNN's attention on new GPUs. It plans anew for each shape, and batches differ.
    torch.backends.cuda.enable_cudnn_sdp(False)
    # In bf16 on a CPU, oneDNN compiles a kernel for each shape. These caches hold all that a run
    # meets, since networks/products.py keeps the shapes few. Larger ones fragment the heap.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "512")
    # glibc hands large blocks back to the kernel, so each fresh tensor would cost page faults.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        trim_threshold, mmap_threshold = -1, -3
        mallopt(trim_threshold, 2**31 - 1)
        mallopt(mmap_threshold, 2**30)


def describe_run(device: torch.device, dtype: torch.dtype, seconds: float) -> dict[str, Any]:
    """The content of a `provenance.json`."""
    gpu = torch.cuda.get_device_name(device) if device.type == "cuda" else None
    precision = next(name for name, known in TYPES.items() if known == dtype)
    return {**provenance(gpu, torch.get_num_threads(), precision), "seconds": seconds}
