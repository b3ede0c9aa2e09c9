"""The device, the number type, and the process-wide settings that make torch fast on a CPU."""

import ctypes
import sys
from typing import Any

import torch

from pbdmt.provenance import provenance


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def matmul_type(precision: str, device: torch.device) -> torch.dtype:
    """`auto` needs bf16 in hardware: emulated, it is about a hundred times slower than fp32."""
    if precision != "auto":
        return torch.bfloat16 if precision == "bf16" else torch.float32
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def autocast(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16)


def tune_process(threads: int | None = None) -> None:
    """For our own commands and jobs. A program that imports pbdmt keeps its settings."""
    if threads:
        torch.set_num_threads(threads)
    # glibc hands large blocks back to the kernel, so each fresh tensor would cost page faults.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        trim_threshold, mmap_threshold = -1, -3
        mallopt(trim_threshold, 2**31 - 1)
        mallopt(mmap_threshold, 2**30)


def describe_run(device: torch.device, dtype: torch.dtype, seconds: float) -> dict[str, Any]:
    """The content of a `provenance.json`."""
    gpu = torch.cuda.get_device_name(device) if device.type == "cuda" else None
    precision = "bf16" if dtype == torch.bfloat16 else "fp32"
    return {**provenance(gpu, torch.get_num_threads(), precision), "seconds": seconds}
