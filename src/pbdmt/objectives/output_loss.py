"""The cross-entropy between a target distribution q and softmax(H E'), for every objective.

The logits [N, V] are by far the largest tensor of a step. Here they exist a chunk of rows at a
time: the gradient with respect to them is just p - q, so each chunk is turned into its share of
dH and dE at once, and dropped.

Only the products with p may be in 16 bits. A sparse q stays out of them: bf16 would round its
weights the same way at every token, 0.9 to 0.8984, and it would no longer sum to 1.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.hardware import without_autocast
from pbdmt.networks.cached_weights import in_type
from pbdmt.networks.products import padded, product, product_type, takes_onednn

CHUNK_LOGITS = {"cpu": 2**21, "cuda": 2**26}
"""Logits held at once: a CPU wants them in cache, a GPU wants few large kernels."""
FUSED_CHUNKS = 4
"""The fused loss has no temporaries, so it takes this many at once, and rewrites dE less often."""
MIN_CHUNK_ROWS = 256
"""With fewer rows, reading E and updating dE for every chunk would take most of the time."""
ALIGNMENT = {"cpu": 1, "cuda": 8}
"""A GPU's fast products need rows of logits whose length is a multiple of this."""


@dataclass(frozen=True)
class Sparse:
    """q as K weighted entries a row. An id may repeat."""

    ids: Tensor  # [N, K]
    weights: Tensor  # [N, K]

    def times(self, embedding: Tensor) -> Tensor:
        """q E: each row's mean embedding. [N, D]"""
        return F.embedding_bag(self.ids, embedding, per_sample_weights=self.weights, mode="sum")

    def subtract_from(self, d_embedding: Tensor, states: Tensor) -> None:
        """dE -= q' H, for as many of the K columns at a time as a chunk has room for."""
        columns = max(1, _chunk_size(states) // max(1, states.numel()))
        parts = zip(self.ids.split(columns, 1), self.weights.split(columns, 1), strict=True)
        for ids, weights in parts:
            weighted = -weights[:, :, None] * states[:, None, :]  # [N, columns, D]
            d_embedding.index_add_(0, ids.flatten(), weighted.flatten(0, 1))


@dataclass(frozen=True)
class Softmax:
    """q = softmax(states embedding'), in full. No gradient flows into it."""

    states: Tensor  # [N, D']
    embedding: Tensor  # [V, D']


class _Logits:
    """H E', by rows. H and E grow to sizes that multiply fast.

    H's new rows are zero, so they add nothing to dE. E's new entries get no probability.
    """

    def __init__(
        self, states: Tensor, embedding: Tensor, dtype: torch.dtype, rounds_rows: bool
    ) -> None:
        self.h = padded(states, dtype) if rounds_rows else states.to(dtype)
        self.e = in_type(embedding, dtype)
        self.size = len(embedding)
        if padding := -self.size % ALIGNMENT["cpu" if embedding.is_cpu else "cuda"]:
            self.e = F.pad(self.e, (0, 0, 0, padding))

    def __getitem__(self, rows: slice) -> Tensor:
        logits = product(self.h[rows], self.e.T)
        if len(self.e) > self.size:
            logits[:, self.size :].fill_(torch.finfo(logits.dtype).min)  # 0 * -inf would be NaN
        return logits


def _logsumexp(z: Tensor, p: Tensor) -> Tensor:
    """It is z_w - log p_w for any w, which saves a second pass of exponentials."""
    exact = torch.promote_types(z.dtype, torch.float32)
    if z.is_cpu and z.dtype != torch.float16 and (p[:, 0] > 1e-30).all():
        return z[:, 0].to(exact) - p[:, 0].to(exact).log()
    return z.amax(-1).to(exact) - p.amax(-1).to(exact).log()  # the largest p_w cannot underflow


def _softmax_loss(z: Tensor, teacher_z: Tensor | None) -> tuple[Tensor, Tensor]:
    """Each row's logsumexp(z) - q . z, and its gradient p - q. Without a teacher, q is 0."""
    p = z.softmax(-1)
    losses = _logsumexp(z, p)
    if teacher_z is not None:
        q = teacher_z.softmax(-1)
        p.sub_(q)
        losses -= q.mul_(z).sum(-1)
    return losses, p


def _plain_softmax_loss(z: Tensor, teacher_z: Tensor | None) -> tuple[Tensor, Tensor]:
    """The same, for the compiler. It makes one kernel of this, with fp32 only in its registers."""
    exact = z.float()
    losses, gradient = exact.logsumexp(-1), exact.softmax(-1)
    if teacher_z is not None:
        q = teacher_z.float().softmax(-1)
        losses, gradient = losses - (q * exact).sum(-1), gradient - q
    return losses, gradient.to(z.dtype)


@cache
def _compiled_softmax_loss() -> Callable[[Tensor, Tensor | None], tuple[Tensor, Tensor]]:
    return torch.compile(_plain_softmax_loss, dynamic=True, fullgraph=True)


_fused = ContextVar("fused", default=False)


@contextmanager
def fused_loss(enabled: bool) -> Iterator[None]:
    """Within this, losses take larger chunks, one kernel for each, and add to dE in place."""
    token = _fused.set(enabled)
    try:
        yield
    finally:
        _fused.reset(token)


def _add_product(total: Tensor, a: Tensor, b: Tensor) -> None:
    """total += a' b, where the sum over chunks stays in fp32 even if the factors are not."""
    if takes_onednn(a, b.shape[1], a.dtype):
        total += product(a.T, b)
    elif total.dtype == a.dtype:
        total.addmm_(a.T, b)
    elif _fused.get():
        torch.addmm(total, a.T, b, out_dtype=total.dtype, out=total)
    else:
        total += a.T @ b


def _chunk_size(like: Tensor) -> int:
    return CHUNK_LOGITS["cpu" if like.is_cpu else "cuda"]


def chunk_rows(embedding: Tensor) -> int:
    return max(MIN_CHUNK_ROWS, _chunk_size(embedding) // len(embedding) // 64 * 64)


class _Chunked(torch.autograd.Function):
    """sum_t (logsumexp(z_t) - q_t . z_t), where z = H E'."""

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, embedding: Tensor, q: Sparse | Softmax, learning: bool
    ) -> Tensor:
        dtype = product_type(embedding)
        rounds_rows = takes_onednn(states, len(embedding), dtype)
        z = _Logits(states, embedding, dtype, rounds_rows)
        teacher = (
            _Logits(q.states, q.embedding, dtype, rounds_rows) if isinstance(q, Softmax) else None
        )
        h, e = z.h, z.e
        # The gradients have the weights' type, so that scaling them later rounds no loss's weight.
        d_states = embedding.new_empty(h.shape) if learning and ctx.needs_input_grad[0] else None
        d_embedding = torch.zeros_like(embedding) if learning and ctx.needs_input_grad[1] else None
        losses = embedding.new_empty(len(h))
        size = chunk_rows(e) * (FUSED_CHUNKS if _fused.get() else 1)
        softmax_loss = _compiled_softmax_loss() if _fused.get() else _softmax_loss
        with without_autocast(h.device):
            for start in range(0, len(h), size):
                rows = slice(start, start + size)
                losses[rows], d_z = softmax_loss(z[rows], teacher[rows] if teacher else None)
                if d_states is not None:
                    d_states[rows] = product(d_z, e)
                if d_embedding is not None:
                    _add_product(d_embedding, d_z[:, : z.size], h[rows])
                del d_z
            total = losses[: len(states)].sum()
            if d_states is not None:
                d_states = d_states[: len(states)]
            if isinstance(q, Sparse):
                target = q.times(embedding)  # q_t . z_t = h_t . (q E)_t
                total -= (states * target).sum()
                if d_states is not None:
                    d_states -= target
                if d_embedding is not None:
                    q.subtract_from(d_embedding, states)
        ctx.gradients = d_states, d_embedding
        return total

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        gradients = ctx.gradients
        del ctx.gradients  # so that autograd may keep these tensors instead of copying them
        return *(None if g is None else g.mul_(scale) for g in gradients), None, None


_chunked: Callable[..., Tensor] = _Chunked.apply


def soft_cross_entropy(states: Tensor, embedding: Tensor, q: Sparse | Softmax) -> Tensor:
    """-sum_t sum_w q_t(w) log softmax(H E')_t(w), for H [N, D] and E [V, D]."""
    return _chunked(states, embedding, q, torch.is_grad_enabled())


def logit_chunks(states: Tensor, embedding: Tensor) -> Iterator[Tensor]:
    """H E' in fp32, some rows at a time and with no gradient, for a loss that must look first."""
    for h in states.detach().split(chunk_rows(embedding)):
        yield (h @ embedding.detach().T).float()


def cross_entropy(
    states: Tensor, embedding: Tensor, tokens: Tensor, smoothing: float = 0.0
) -> Tensor:
    """The same, for q = (1 - smoothing) on the real token + smoothing / V on every token."""
    weights = embedding.new_full((len(tokens), 1), 1 - smoothing)
    total = soft_cross_entropy(states, embedding, Sparse(tokens[:, None], weights))
    return total - smoothing * mean_logits(states, embedding) if smoothing else total


def mean_logits(states: Tensor, embedding: Tensor) -> Tensor:
    """sum_t mean_w z_t(w) = sum_t h_t . mean(E), so a uniform part of q needs no logits."""
    return (states.sum(0, dtype=embedding.dtype) * embedding.mean(0)).sum()
