"""The pieces of the output loss, each in the form that is fastest on a CPU or on a GPU.

`output_loss.py` has the mathematics. Nothing here changes a result beyond rounding.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.networks.cached_weights import in_type
from pbdmt.networks.products import padded, product, takes_onednn, transposed_product

CHUNK_LOGITS = {"cpu": 2**21, "cuda": 2**26}
"""Logits held at once: a CPU wants them in cache, a GPU wants few large kernels."""
FUSED_CHUNKS = 4
"""The fused loss has no temporaries, so it takes this many at once, and rewrites dE less often."""
MIN_CHUNK_ROWS = 256
"""With fewer rows, reading E and updating dE for every chunk would take most of the time."""
ALIGNMENT = {"cpu": 1, "cuda": 8}
"""A GPU's fast products need rows of logits whose length is a multiple of this."""

_is_fused = ContextVar("is_fused", default=False)


@contextmanager
def fused_loss(enabled: bool) -> Iterator[None]:
    """Within this, losses take larger chunks, one kernel for each, and add to dE in place."""
    token = _is_fused.set(enabled)
    try:
        yield
    finally:
        _is_fused.reset(token)


def _device(tensor: Tensor) -> str:
    return "cpu" if tensor.is_cpu else "cuda"


def chunk_rows(embedding: Tensor) -> int:
    """How many rows of logits to hold at once, as a multiple of 64."""
    rows = CHUNK_LOGITS[_device(embedding)] // len(embedding)
    return max(MIN_CHUNK_ROWS, rows - rows % 64)


def loss_chunk_rows(embedding: Tensor) -> int:
    rows = chunk_rows(embedding)
    return FUSED_CHUNKS * rows if _is_fused.get() else rows


class Logits:
    """H E', by rows. H and E grow to sizes that multiply fast.

    H's new rows are zero, so they add nothing to dE. E's new entries get no probability.
    """

    def __init__(
        self, states: Tensor, embedding: Tensor, dtype: torch.dtype, pads_rows: bool
    ) -> None:
        self.h = padded(states, dtype) if pads_rows else states.to(dtype)
        self.e = in_type(embedding, dtype)
        self.entries = len(embedding)
        new_entries = -self.entries % ALIGNMENT[_device(embedding)]
        if new_entries:
            self.e = F.pad(self.e, (0, 0, 0, new_entries))

    def __getitem__(self, rows: slice) -> Tensor:
        z = product(self.h[rows], self.e.T)
        if len(self.e) > self.entries:
            z[:, self.entries :].fill_(torch.finfo(z.dtype).min)  # 0 * -inf would be NaN
        return z


def _logsumexp(z: Tensor, p: Tensor) -> Tensor:
    """It is z_w - log p_w for any w, which saves a second pass of exponentials."""
    exact = torch.promote_types(z.dtype, torch.float32)
    if z.is_cpu and z.dtype != torch.float16 and (p[:, 0] > 1e-30).all():
        return z[:, 0].to(exact) - p[:, 0].to(exact).log()
    return z.amax(-1).to(exact) - p.amax(-1).to(exact).log()  # the largest p_w cannot underflow


def _softmax_loss_in_place(z: Tensor, teacher_z: Tensor | None) -> tuple[Tensor, Tensor]:
    p = z.softmax(-1)
    losses = _logsumexp(z, p)
    if teacher_z is not None:
        q = teacher_z.softmax(-1)
        p.sub_(q)
        if p.element_size() == 2:
            # Rounding swamps p - q where both are near 1. A row should sum to 0, so its sum is
            # that error, and q says where it is.
            p.addcmul_(q, p.sum(-1, keepdim=True), value=-1)
        losses -= q.mul_(z).sum(-1)
    return losses, p


def _plain_softmax_loss(z: Tensor, teacher_z: Tensor | None) -> tuple[Tensor, Tensor]:
    """The compiler makes one kernel of this, with fp32 only in its registers."""
    exact = z.float()
    losses = exact.logsumexp(-1)
    gradient = exact.softmax(-1)
    if teacher_z is not None:
        q = teacher_z.float().softmax(-1)
        losses = losses - (q * exact).sum(-1)
        gradient = gradient - q
    return losses, gradient.to(z.dtype)


@cache
def _compiled_softmax_loss() -> Callable[[Tensor, Tensor | None], tuple[Tensor, Tensor]]:
    return torch.compile(_plain_softmax_loss, dynamic=True, fullgraph=True)


def softmax_loss(z: Tensor, teacher_z: Tensor | None) -> tuple[Tensor, Tensor]:
    """Each row's logsumexp(z) - q . z, and its gradient p - q. Without a teacher, q is 0."""
    if _is_fused.get():
        return _compiled_softmax_loss()(z, teacher_z)
    return _softmax_loss_in_place(z, teacher_z)


def add_product(total: Tensor, a: Tensor, b: Tensor) -> None:
    """total += a' b, where the sum over chunks stays in fp32 even if the factors are not."""
    if takes_onednn(a, b.shape[1], a.dtype):
        total += transposed_product(a, b)
    elif total.dtype == a.dtype:
        total.addmm_(a.T, b)
    elif _is_fused.get():
        torch.addmm(total, a.T, b, out_dtype=total.dtype, out=total)
    else:
        total += a.T @ b


def subtract_sparse_product(total: Tensor, ids: Tensor, weights: Tensor, states: Tensor) -> None:
    """total -= q' H, where q has these ids and weights [N, K] and H is [N, D]."""
    k = ids.shape[1]
    if states.is_cpu and k > 1:
        # Sorted by id, each row of q' H is one bag of weighted states, and needs no [N, K, D].
        flat_ids = ids.flatten()
        order = flat_ids.int().argsort(stable=True)
        counts = flat_ids.bincount(minlength=len(total))  # on a GPU this would wait for the device
        total -= F.embedding_bag(
            order // k,
            states.to(total.dtype),
            offsets=counts.cumsum(0) - counts,
            per_sample_weights=weights.flatten()[order],
            mode="sum",
        )
        return
    columns = max(1, CHUNK_LOGITS[_device(states)] // max(1, states.numel()))
    for some_ids, some_weights in zip(
        ids.split(columns, 1), weights.split(columns, 1), strict=True
    ):
        weighted = -some_weights[:, :, None] * states[:, None, :]  # [N, columns, D]
        total.index_add_(0, some_ids.flatten(), weighted.flatten(0, 1))
