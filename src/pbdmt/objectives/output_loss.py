"""The cross-entropy between a target distribution q and softmax(H E'), for every objective.

The logits [N, V] are by far the largest tensor of a step. Here they exist a chunk of rows at a
time: the gradient with respect to them is just p - q, so each chunk is turned into its share of
dH and dE at once, and dropped.

Only the products with p may be in 16 bits. A sparse q stays out of them: bf16 would round its
weights the same way at every token, 0.9 to 0.8984, and it would no longer sum to 1. So does
the probability that a row gives its likeliest target: near 1, rounding would swamp p - q.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.hardware import without_autocast
from pbdmt.networks.products import product, product_type, takes_onednn
from pbdmt.objectives.loss_kernels import (
    Logits,
    add_product,
    chunk_rows,
    loss_chunk_rows,
    softmax_loss,
    subtract_sparse_product,
)

Penalty = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
"""A further loss on the same logits. From a chunk's z and p = softmax(z), both [n, V], it gives
each row's loss [n] and the gradient of their sum [n, V]. A chunk starts at an even row."""


@dataclass(frozen=True)
class Sparse:
    """q as K weighted entries a row. An id may repeat."""

    ids: Tensor  # [N, K]
    weights: Tensor  # [N, K]

    def times(self, embedding: Tensor) -> Tensor:
        """q E: each row's mean embedding. [N, D]"""
        return F.embedding_bag(self.ids, embedding, per_sample_weights=self.weights, mode="sum")

    def at_temperature(self, temperature: float) -> "Sparse":
        """Dividing logits by T raises probabilities to the power 1 / T. Entries must not repeat."""
        weights = self.weights ** (1 / temperature)
        return Sparse(self.ids, weights / weights.sum(1, keepdim=True))


@dataclass(frozen=True)
class Softmax:
    """q = softmax(states embedding'), in full. No gradient flows into it."""

    states: Tensor  # [N, D']
    embedding: Tensor  # [V, D']

    def at_temperature(self, temperature: float) -> "Softmax":
        return Softmax(self.states / temperature, self.embedding)


def _take_out_likeliest(p: Tensor, ids: Tensor) -> Tensor:
    """Zero each row's largest p among its `ids` [n, K], and return it in fp32, as [n, K]."""
    p = p[: len(ids)]  # without the rows that pad H
    rounded, column = p.gather(1, ids).float().max(1, keepdim=True)  # [n, 1]
    rows = torch.arange(len(p), device=p.device)[:, None]
    p[rows, ids.gather(1, column)] = p.new_zeros(())  # on a CPU, scatter would copy all of p
    # What it leaves to the other entries is small, and so has kept its digits.
    exact = torch.where(rounded > 0.5, 1 - p.sum(1, keepdim=True).float(), rounded)
    return exact.new_zeros(ids.shape).scatter_(1, column, exact)


class _Chunked(torch.autograd.Function):
    """sum_t (logsumexp(z_t) - q_t . z_t), where z = H E'. The forward pass makes the gradients."""

    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        embedding: Tensor,
        q: Sparse | Softmax,
        penalty: Penalty | None,
        is_learning: bool,
    ) -> Tensor:
        dtype = product_type(embedding)
        pads_rows = takes_onednn(states, len(embedding), dtype)
        z = Logits(states, embedding, dtype, pads_rows)
        teacher_z = None
        if isinstance(q, Softmax):
            teacher_z = Logits(q.states, q.embedding, dtype, pads_rows)

        # The gradients have the weights' type, so that scaling them later rounds no loss's weight.
        wants_states, wants_embedding, *_ = ctx.needs_input_grad
        d_states = embedding.new_empty(z.h.shape) if is_learning and wants_states else None
        d_embedding = torch.zeros_like(embedding) if is_learning and wants_embedding else None
        losses = embedding.new_empty(len(z.h))
        size = loss_chunk_rows(z.e)
        taken_out = []
        with without_autocast(states.device):
            for start in range(0, len(z.h), size):
                rows = slice(start, start + size)
                logits = z[rows]
                losses[rows], d_z = softmax_loss(logits, teacher_z[rows] if teacher_z else None)
                if penalty:  # q is sparse, so d_z is still p alone
                    penalties, d_penalty = penalty(logits, d_z)
                if isinstance(q, Sparse) and is_learning and dtype != embedding.dtype:
                    taken_out.append(_take_out_likeliest(d_z, q.ids[rows]))
                if penalty:
                    losses[rows] += penalties
                    d_z += d_penalty
                del logits
                if d_states is not None:
                    d_states[rows] = product(d_z, z.e)  # dH = dZ E
                if d_embedding is not None:
                    add_product(d_embedding, d_z[:, : z.entries], z.h[rows])  # dE = dZ' H
                del d_z  # before the next chunk's is made

            total = losses[: len(states)].sum()  # without the rows that pad H
            if d_states is not None:
                d_states = d_states[: len(states)]
            if isinstance(q, Sparse):  # the chunks had only p, so q's part comes now
                mean_embeddings = q.times(embedding)
                total -= (states * mean_embeddings).sum()  # q_t . z_t = h_t . (q E)_t
                if taken_out:  # it joins the exact part, which is subtracted
                    q = Sparse(q.ids, q.weights - torch.cat(taken_out))
                    mean_embeddings = q.times(embedding)
                if d_states is not None:
                    d_states -= mean_embeddings
                if d_embedding is not None:
                    subtract_sparse_product(d_embedding, q.ids, q.weights, states)
        ctx.gradients = d_states, d_embedding
        return total

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        d_states, d_embedding = ctx.gradients
        del ctx.gradients  # so that autograd may keep these tensors instead of copying them
        for gradient in (d_states, d_embedding):
            if gradient is not None:
                gradient.mul_(scale)
        return d_states, d_embedding, None, None, None


_chunked: Callable[..., Tensor] = _Chunked.apply


def soft_cross_entropy(states: Tensor, embedding: Tensor, q: Sparse | Softmax) -> Tensor:
    """-sum_t sum_w q_t(w) log softmax(H E')_t(w), for H [N, D] and E [V, D]."""
    return _chunked(states, embedding, q, None, torch.is_grad_enabled())


def logit_chunks(states: Tensor, embedding: Tensor) -> Iterator[Tensor]:
    """H E' in fp32, some rows at a time and with no gradient, for a loss that must look first."""
    for h in states.detach().split(chunk_rows(embedding)):
        yield (h @ embedding.detach().T).float()


def cross_entropy(
    states: Tensor,
    embedding: Tensor,
    tokens: Tensor,
    smoothing: float = 0.0,
    penalty: Penalty | None = None,
) -> Tensor:
    """The cross-entropy for q = (1 - smoothing) on the real token + smoothing / V on each token."""
    weights = embedding.new_full((len(tokens), 1), 1 - smoothing)
    q = Sparse(tokens[:, None], weights)
    total = _chunked(states, embedding, q, penalty, torch.is_grad_enabled())
    return total - smoothing * mean_logits(states, embedding) if smoothing else total


def mean_logits(states: Tensor, embedding: Tensor) -> Tensor:
    """sum_t mean_w z_t(w) = sum_t h_t . mean(E), so a uniform part of q needs no logits."""
    return (states.sum(0, dtype=embedding.dtype) * embedding.mean(0)).sum()
