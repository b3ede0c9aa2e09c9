"""The CTC loss of a fully non-autoregressive model (Gu and Kong 2021), with optional glancing.

CTC looks only at the blank and at a sentence's own tokens, and its gradient is that of a
cross-entropy whose target is the posterior over them at each slot. So the lattice is solved over
those few *classes*, and the shared output loss does the rest without holding slots x vocabulary.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.corpus.vocabulary import BLANK
from pbdmt.networks.packing import Layout
from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import Sparse, logit_chunks, soft_cross_entropy
from pbdmt.study.objectives import Ctc


@dataclass(frozen=True)
class Lattice:
    """A batch's targets. Class 0 is the blank, and a token's class is its first position + 1."""

    ids: Tensor  # [B, U + 1], the token of each class
    labels: Tensor  # [B, U], the class at each position
    lengths: Tensor  # [B]
    slots: Layout

    @classmethod
    def of(cls, tokens: Tensor, lengths: Tensor, blank: int, slots: Layout) -> "Lattice":
        labels = 1 + (tokens[:, :, None] == tokens[:, None, :]).byte().argmax(2)
        return cls(F.pad(tokens, (1, 0), value=blank), labels, lengths, slots)

    @property
    def alignable(self) -> Tensor:
        """A target needs a slot for each token, and a blank between equal neighbours. [B]"""
        inside = (
            torch.arange(1, self.labels.shape[1], device=self.ids.device) < self.lengths[:, None]
        )
        repeats = ((self.labels[:, 1:] == self.labels[:, :-1]) & inside).sum(1)
        return self.lengths + repeats <= self.slots.real.sum(1)

    def log_p(self, h: Tensor, embedding: Tensor) -> Tensor:
        """[B, T, U + 1], normalised over the classes. A slot's scale changes no posterior."""
        logits = self.slots.grid(h.detach()) @ embedding.detach()[self.ids].mT
        return logits.to(embedding.dtype).log_softmax(2)

    def posterior(self, log_p: Tensor) -> tuple[Tensor, Tensor]:
        """Each class's probability at each slot given the target, and -log p(target) in all."""
        with torch.enable_grad():
            leaf = log_p.detach().requires_grad_()
            sizes = self.slots.lengths, self.lengths
            loss = F.ctc_loss(
                leaf.transpose(0, 1), self.labels, *sizes, reduction="sum", zero_infinity=True
            )
            (gradient,) = torch.autograd.grad(loss, leaf)  # torch returns p - posterior
        return (log_p.exp() - gradient).clamp(min=0), loss.detach()

    def best_path(self, log_p: Tensor) -> Tensor:
        """Viterbi: the token or blank at each slot of the likeliest spelling. [B, T]"""
        states = F.pad(
            torch.stack([torch.zeros_like(self.labels), self.labels], 2).flatten(1), (0, 1)
        )
        may_skip = states != F.pad(states, (2, 0))[:, :-2]  # over the blank between unlike tokens
        emissions = log_p.gather(2, states[:, None].expand(-1, log_p.shape[1], -1))  # [B, T, S]
        score = torch.full_like(emissions[:, 0], -torch.inf)
        score[:, 0], moves = 0, []
        for emission, real in zip(emissions.unbind(1), self.slots.real.T[:, :, None], strict=True):
            before = F.pad(score, (2, 0), value=-torch.inf)
            options = [score, before[:, 1:-1], before[:, :-2].masked_fill(~may_skip, -torch.inf)]
            best, move = torch.stack(options).max(0)
            score = torch.where(real, best + emission, score)
            moves.append(move * real)
        ends = torch.stack([2 * self.lengths, (2 * self.lengths - 1).clamp(min=0)], 1)
        path = [ends.gather(1, score.gather(1, ends).argmax(1, keepdim=True))]
        for move in reversed(moves[1:]):
            path.append(path[-1] - move.gather(1, path[-1]))
        return self.ids.gather(1, states.gather(1, torch.cat(path[::-1], 1)))


def ctc_negative_log_likelihood(h: Tensor, embedding: Tensor, lattice: Lattice) -> Tensor:
    """Summed over the sentences that can be aligned."""
    slots, log_p = lattice.slots, lattice.log_p(h, embedding)
    posterior, within_classes = lattice.posterior(log_p)
    kept = lattice.alignable[slots.sentences]
    q = Sparse(lattice.ids[slots.sentences][kept], slots.rows(posterior)[kept])
    # The cross-entropy exceeds the loss by the entropy of the paths, which has no part in learning.
    entropy = -(q.weights * slots.rows(log_p)[kept]).sum() - within_classes
    return soft_cross_entropy(h[kept], embedding, q) - entropy


def _glance(forward: Forward, copies: Tensor, lattice: Lattice, ratio: float) -> Tensor:
    """GLAT: the worse a first pass does, the more slots are told their token."""
    network, slots = forward.translator, lattice.slots
    with torch.no_grad():
        h, e = network.spell(copies, slots, forward.encoder).output, network.embedding("output")
        aligned = slots.rows(lattice.best_path(lattice.log_p(h, e)))
        wrong = torch.cat([z.argmax(1) for z in logit_chunks(h, e)]) != aligned
        counts = torch.poisson(ratio * slots.grid(wrong).sum(1)) * lattice.alignable
        draws = slots.grid(torch.rand(len(h), device=h.device), padding=2)
        revealed = slots.rows(draws.argsort(1).argsort(1) < counts[:, None])
    return torch.where(revealed[:, None], F.embedding(aligned, network.embedding("target")), copies)


def ctc_loss(settings: Ctc, forward: Forward) -> Loss:
    network, model, y = forward.translator, forward.model, forward.batch.target
    copies, slots = network.upsample(forward.encoder)
    tokens = y.layout.grid(y.tokens)[:, int(model.config.language_tags) :]
    lengths = y.layout.real.sum(1) - 1 - int(model.config.language_tags)
    lattice = Lattice.of(tokens, lengths, model.target.special(BLANK), slots)
    if settings.glancing and network.training:
        copies = _glance(forward, copies, lattice, settings.glancing)
    h, alignable = network.spell(copies, slots, forward.encoder).output, lattice.alignable
    total = ctc_negative_log_likelihood(h, network.embedding("output"), lattice)
    counts = {"pairs": len(alignable), "unalignable_pairs": int((~alignable).sum())}
    return Loss(total, int(lattice.lengths[alignable].sum()), counts)
