"""The device, the number type, and the process-wide settings that make torch fast."""

import ctypes
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

import torch

from pbdmt.errors import PbdmtError
from pbdmt.provenance import Stopwatch, provenance
from pbdmt.study.settings.cluster import Placement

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
ONEDNN_KERNELS = 512
"""How many compiled kernels oneDNN keeps.

It compiles one for each shape. networks/products.py keeps the linear layers' shapes few, so only
attention's are ever compiled again. A larger cache fragments the heap.
"""
HUGE_PAGED_BYTES = 10**9
"""So much of the heap asks for huge pages. It is under the size that glibc would map apart."""

T = TypeVar("T")
U = TypeVar("U")


def best_device() -> torch.device:
    """Return a GPU if there is one. Under torchrun, that is the GPU of the local rank."""
    if not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))


def peak_flops(device: torch.device) -> float | None:
    """Return the device's peak FLOP/s, if it is a GPU that we know."""
    if device.type != "cuda":
        return None
    name = torch.cuda.get_device_name(device)
    for model, tflops in PEAK_TFLOPS.items():
        if model in name:
            return 1e12 * tflops
    return None


def send(tensor: torch.Tensor, device: torch.device | None) -> torch.Tensor:
    """Copy a CPU's tensor to the device, without waiting for the work that a GPU has queued."""
    if device is not None and device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def matmul_type(precision: str, device: torch.device) -> torch.dtype:
    """Return the number type of matrix products, for a value of `training.precision`.

    `auto` takes bf16 only where the hardware has it. Emulated, it is about a hundred times slower
    than fp32.
    """
    if precision != "auto":
        return TYPES[precision]
    if device.type == "cuda":
        gpu_has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if gpu_has_bf16 else torch.float16
    is_cpu_with_bf16 = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.bfloat16 if is_cpu_with_bf16 else torch.float32


def precision_name(dtype: torch.dtype) -> str:
    return next(name for name, known in TYPES.items() if known == dtype)


def stopwatch_for(device: torch.device) -> Stopwatch:
    """Start counting the compute time of work on this device."""
    return Stopwatch(on_gpu=device.type != "cpu")


def autocast(device: torch.device, dtype: torch.dtype) -> AbstractContextManager[Any]:
    return nullcontext() if dtype == torch.float32 else torch.autocast(device.type, dtype)


def without_autocast(device: torch.device) -> AbstractContextManager[Any]:
    if not torch.amp.is_autocast_available(device.type):  # the meta device has none
        return nullcontext()
    return torch.autocast(device.type, enabled=False)


@contextmanager
def own_gpus(wanted: int | None, share: float = 1.0) -> Iterator[int]:
    """Wait for GPUs that no other job of this user has, and hide the rest. Yields their number.

    It must come before anything else touches CUDA. `wanted` is cut to what there is; None is all.
    A job that wants one may take only a `share` of it, and leave the rest to other such jobs.
    """
    from pbdmt.files.locks import claim  # Windows lacks these locks, and translating needs none

    present = torch.cuda.device_count()
    if not present:
        yield 0
        return
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        names = os.environ["CUDA_VISIBLE_DEVICES"].split(",")[:present]
    else:
        names = [str(index) for index in range(present)]
    count = min(wanted or present, present)
    if count > 1:
        share = 1.0
    # Each Slurm job numbers its GPUs from 0, so each has locks of its own.
    slurm_job = os.environ.get("SLURM_JOB_ID", "local")
    locks = Path("/tmp", f"pbdmt-gpus-{os.getuid()}-{slurm_job}")
    with claim(locks, names, count, share) as claimed:
        os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(claimed)
        yield count


def _why_torch_cannot_use_gpu() -> str | None:
    """torch counts GPUs through the driver's management library, even if it cannot run on them."""
    if not torch.cuda.is_available():
        return f"CUDA {torch.version.cuda} does not start, most often because the driver is older"
    major, minor = torch.cuda.get_device_capability()
    built_for = [int(number) for number in re.findall(r"_(\d+)", str(torch.cuda.get_arch_list()))]
    if built_for and 10 * major + minor < min(built_for):
        return f"it has no kernels for a card as old as the {torch.cuda.get_device_name()}"
    return None


def require_gpus(placement: Placement, visible: int) -> None:
    """Refuse to fall back to the CPU unasked, which on a large model would waste days."""
    if placement.promised and visible < placement.per_node:
        raise PbdmtError(
            f"Slurm was asked for {placement.per_node} GPUs a node, but torch sees {visible}. "
            "Install a CUDA build of torch, and run the target `check`."
        )
    reason = _why_torch_cannot_use_gpu() if visible else None
    if reason:
        raise PbdmtError(
            f"torch {torch.__version__} cannot use the GPU: {reason}. Install its build for an "
            "older CUDA, such as cu126, which pytorch.org lists. To train on the CPU, set "
            "CUDA_VISIBLE_DEVICES to nothing."
        )


@contextmanager
def one_device(placement: Placement, threads: int, share: float = 1.0) -> Iterator[None]:
    """Set up the process for a job that needs torch, and at most one GPU."""
    with own_gpus(1, share) as gpus:
        require_gpus(placement, gpus)
        tune_process(threads)
        yield


def map_on_cores(work: Callable[[T], U], items: Sequence[T], device: torch.device) -> list[U]:
    """Give each of torch's threads items of its own, if there are enough of them.

    Operations as small as a decoder's gain less from being split among the threads.
    """
    threads = torch.get_num_threads()
    if device.type != "cpu" or threads == 1 or len(items) < threads:
        return list(map(work, items))
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return list(pool.map(work, items))
    finally:
        torch.set_num_threads(threads)  # or else later threads would start with one


def _tune_heap() -> None:
    """Keep freed blocks in glibc's heap, since new ones cost page faults, and in huge pages."""
    if sys.platform != "linux":
        return
    libc = ctypes.CDLL(None)
    if not hasattr(libc, "mallopt"):  # not every C library has it
        return
    m_trim_threshold = -1  # these are malloc.h's numbers
    m_mmap_threshold = -3
    libc.mallopt(m_trim_threshold, 2**31 - 1)
    libc.mallopt(m_mmap_threshold, 2**30)
    # oneDNN's kernels scatter the tensors over the heap, so that finding their pages takes time.
    # This block makes the heap grow, and takes no memory. Once freed, it is where tensors go.
    libc.valloc.restype = ctypes.c_void_p
    size = ctypes.c_size_t(HUGE_PAGED_BYTES)
    block = ctypes.c_void_p(libc.valloc(size))
    madv_hugepage = 14  # mman.h's number, which a Python built on old headers lacks
    libc.madvise(block, size, madv_hugepage)
    libc.free(block)


def tune_process(threads: int | None = None) -> None:
    """Change the whole process's settings so that torch runs fast.

    Only our own commands and jobs call this. A program that imports pbdmt keeps its settings.
    """
    if threads:
        torch.set_num_threads(threads)
    # torch prefers cuDNN's attention on new GPUs. It plans anew for each shape, and batches differ.
    torch.backends.cuda.enable_cudnn_sdp(False)
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, str(ONEDNN_KERNELS))
    _tune_heap()


def describe_run(device: torch.device, dtype: torch.dtype, seconds: float) -> dict[str, Any]:
    """Return the content of a `provenance.json`."""
    gpu = torch.cuda.get_device_name(device) if device.type == "cuda" else None
    return {**provenance(gpu, torch.get_num_threads(), precision_name(dtype)), "seconds": seconds}
