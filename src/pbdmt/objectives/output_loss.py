"""The cross-entropy between a target distribution q and softmax(H E'), for every objective.

The logits [N, V] are by far the largest tensor of a step. Here they exist a chunk of rows at a
time: the gradient with respect to them is just p - q, so each chunk is turned into its share of
dH and dE at once, and dropped.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.hardware import without_autocast

CHUNK_LOGITS = {"cpu": 2**21, "cuda": 2**26}
"""Logits held at once: a CPU wants them in cache, a GPU wants few large kernels."""
MIN_CHUNK_ROWS = 256
"""With fewer rows, reading E and updating dE for every chunk would take most of the time."""
ALIGNMENT = {"cpu": 1, "cuda": 8}
"""A GPU's fast products need rows of logits whose length is a multiple of this."""


@dataclass(frozen=True)
class Sparse:
    """q as K weighted entries a row. An id may repeat."""

    ids: Tensor  # [N, K]
    weights: Tensor  # [N, K]

    def subtract(self, p: Tensor, logits: Tensor, rows: slice) -> Tensor:
        """Turn p into p - q, and return the sum of q * logits."""
        ids, weights = self.ids[rows], self.weights[rows]
        # Not scatter_add_, which in bf16 copies all of p to fp32 and back.
        cells = ids + p.shape[1] * torch.arange(len(p), device=p.device)[:, None]
        p.view(-1).index_add_(0, cells.flatten(), -weights.to(p.dtype).flatten())
        return (logits.gather(1, ids) * weights).sum()


@dataclass(frozen=True)
class Softmax:
    """q = softmax(states embedding'), in full. No gradient flows into it."""

    states: Tensor  # [N, D']
    embedding: Tensor  # [V, D']


class _Logits:
    """H E', by rows. E grows to an aligned size, with entries that get no probability."""

    def __init__(self, states: Tensor, embedding: Tensor, dtype: torch.dtype) -> None:
        self.h, self.e, self.size = states.to(dtype), embedding.to(dtype), len(embedding)
        if padding := -self.size % ALIGNMENT["cpu" if embedding.is_cpu else "cuda"]:
            self.e = F.pad(self.e, (0, 0, 0, padding))

    def __getitem__(self, rows: slice) -> Tensor:
        logits = self.h[rows] @ self.e.T
        if len(self.e) > self.size:
            logits[:, self.size :].fill_(torch.finfo(logits.dtype).min)  # 0 * -inf would be NaN
        return logits

    def subtract(self, p: Tensor, logits: Tensor, rows: slice) -> Tensor:
        """As `Sparse.subtract`, with the softmax of these as q."""
        q = self[rows].softmax(-1)
        p.sub_(q)
        return q.mul_(logits).sum(-1).sum(dtype=torch.float32)


def _product_type(like: Tensor) -> torch.dtype:
    kind = like.device.type
    return (
        torch.get_autocast_dtype(kind)
        if kind != "meta" and torch.is_autocast_enabled(kind)
        else like.dtype
    )


def chunk_rows(embedding: Tensor) -> int:
    return max(
        MIN_CHUNK_ROWS,
        CHUNK_LOGITS["cpu" if embedding.is_cpu else "cuda"] // len(embedding) // 64 * 64,
    )


class _Chunked(torch.autograd.Function):
    """sum_t (logsumexp(z_t) - q_t . z_t), where z = H E'."""

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, embedding: Tensor, q: Sparse | Softmax, learning: bool
    ) -> Tensor:
        dtype = _product_type(embedding)
        z = _Logits(states, embedding, dtype)
        target = _Logits(q.states, q.embedding, dtype) if isinstance(q, Softmax) else q
        h, e = z.h, z.e
        d_states = torch.empty_like(h) if learning and ctx.needs_input_grad[0] else None
        d_embedding = torch.zeros_like(embedding) if learning and ctx.needs_input_grad[1] else None
        total = embedding.new_zeros(())
        size = chunk_rows(e)
        with without_autocast(h.device):
            for start in range(0, len(h), size):
                rows = slice(start, start + size)
                logits = z[rows]
                p = logits.softmax(-1)
                # logsumexp(z) = z_w - log p_w for any w; the largest p_w cannot underflow.
                total += (logits.amax(-1).to(total.dtype) - p.amax(-1).to(total.dtype).log()).sum()
                total -= target.subtract(p, logits, rows)
                if d_states is not None:
                    torch.mm(p, e, out=d_states[rows])
                if d_embedding is not None and d_embedding.dtype == dtype:
                    d_embedding.addmm_(p.T[: z.size], h[rows])
                elif d_embedding is not None:
                    d_embedding += (p.T @ h[rows])[: z.size]  # the sum over chunks stays in fp32
                del logits, p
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
