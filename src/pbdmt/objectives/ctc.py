"""The CTC loss of a fully non-autoregressive model (Gu and Kong 2021), with optional glancing.

CTC looks only at the blank and at a sentence's own tokens, and its gradient is that of a
cross-entropy whose target is the posterior over them at each slot. So the lattice is solved over
those few *classes*, and the shared output loss does the rest without holding slots x vocabulary.

B sentences have T slots each, and targets of U tokens.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.corpus.subwords.vocabulary import BLANK
from pbdmt.networks.packing import Layout
from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import Sparse, logit_chunks, soft_cross_entropy
from pbdmt.study.objectives.non_autoregressive import Ctc


@dataclass(frozen=True)
class Lattice:
    """A batch's targets. Class 0 is the blank, and a token's class is its first position + 1."""

    ids: Tensor  # [B, U + 1], the token of each class
    labels: Tensor  # [B, U], the class at each position
    lengths: Tensor  # [B]
    slots: Layout

    @classmethod
    def of(cls, tokens: Tensor, lengths: Tensor, blank: int, slots: Layout) -> "Lattice":
        is_same = tokens[:, :, None] == tokens[:, None, :]  # [B, U, U]
        first_positions = is_same.byte().argmax(2)
        return cls(F.pad(tokens, (1, 0), value=blank), 1 + first_positions, lengths, slots)

    @property
    def alignable(self) -> Tensor:
        """A target needs a slot for each token, and a blank between equal neighbours. [B]"""
        positions = torch.arange(1, self.labels.shape[1], device=self.ids.device)
        is_inside = positions < self.lengths[:, None]  # [B, U - 1]
        is_repeat = self.labels[:, 1:] == self.labels[:, :-1]
        slots_needed = self.lengths + (is_repeat & is_inside).sum(1)
        return slots_needed <= self.slots.real.sum(1)

    def log_p(self, h: Tensor, embedding: Tensor) -> Tensor:
        """[B, T, U + 1], normalised over the classes. A slot's scale changes no posterior."""
        logits = self.slots.grid(h.detach()) @ embedding.detach()[self.ids].mT
        return logits.to(embedding.dtype).log_softmax(2)

    def posterior(self, log_p: Tensor) -> tuple[Tensor, Tensor]:
        """Each class's probability at each slot given the target, and -log p(target) in all."""
        with torch.enable_grad():
            leaf = log_p.detach().requires_grad_()
            loss = F.ctc_loss(
                leaf.transpose(0, 1),
                self.labels,
                self.slots.lengths,
                self.lengths,
                reduction="sum",
                zero_infinity=True,
            )
            (gradient,) = torch.autograd.grad(loss, leaf)  # torch returns p - posterior
        return (log_p.exp() - gradient).clamp(min=0), loss.detach()

    def best_path(self, log_p: Tensor) -> Tensor:
        """Viterbi: the token or blank at each slot of the likeliest spelling. [B, T]"""
        # The S = 2U + 1 states are the target's classes, with a blank before, between and after.
        blanks = torch.zeros_like(self.labels)
        states = F.pad(torch.stack([blanks, self.labels], 2).flatten(1), (0, 1))  # [B, S]
        may_skip = states != F.pad(states, (2, 0))[:, :-2]  # over the blank between unlike tokens
        emissions = log_p.gather(2, states[:, None].expand(-1, log_p.shape[1], -1))  # [B, T, S]

        score = torch.full_like(emissions[:, 0], -torch.inf)  # [B, S], of each state's best path
        score[:, 0] = 0
        moves = []  # for each slot, how many states that path last went on by: 0, 1 or 2
        for emission, is_real in zip(emissions.unbind(1), self.slots.real.T, strict=True):
            padded = F.pad(score, (2, 0), value=-torch.inf)
            from_previous = padded[:, 1:-1]
            from_skipping = padded[:, :-2].masked_fill(~may_skip, -torch.inf)
            best, move = torch.stack([score, from_previous, from_skipping]).max(0)
            score = torch.where(is_real[:, None], best + emission, score)
            moves.append(torch.where(is_real[:, None], move, 0))

        # A path ends on the last blank or on the last token. Follow the better one back.
        ends = torch.stack([2 * self.lengths, (2 * self.lengths - 1).clamp(min=0)], 1)  # [B, 2]
        state = ends.gather(1, score.gather(1, ends).argmax(1, keepdim=True))  # [B, 1]
        backwards = [state]
        for move in reversed(moves[1:]):
            state = state - move.gather(1, state)
            backwards.append(state)
        path = torch.cat(backwards[::-1], 1)  # [B, T]
        return self.ids.gather(1, states.gather(1, path))


def ctc_negative_log_likelihood(h: Tensor, embedding: Tensor, lattice: Lattice) -> Tensor:
    """Summed over the sentences that can be aligned. `h` has one row for each slot."""
    slots = lattice.slots
    log_p = lattice.log_p(h, embedding)
    posterior, loss_within_classes = lattice.posterior(log_p)
    is_kept = lattice.alignable[slots.sentences]
    q = Sparse(lattice.ids[slots.sentences][is_kept], slots.rows(posterior)[is_kept])
    # The cross-entropy exceeds the loss by the entropy of the paths, which has no part in learning.
    entropy = -(q.weights * slots.rows(log_p)[is_kept]).sum() - loss_within_classes
    return soft_cross_entropy(h[is_kept], embedding, q) - entropy


def _glance(forward: Forward, copies: Tensor, lattice: Lattice, ratio: float) -> Tensor:
    """GLAT: the worse a first pass does, the more slots are told their token."""
    network = forward.translator
    slots = lattice.slots
    with torch.no_grad():
        h = network.spell(copies, slots, forward.encoder).output
        e = network.embedding("output")
        aligned = slots.rows(lattice.best_path(lattice.log_p(h, e)))  # each slot's right token
        is_wrong = torch.cat([z.argmax(1) for z in logit_chunks(h, e)]) != aligned
        counts = torch.poisson(ratio * slots.grid(is_wrong).sum(1))  # [B]
        counts = torch.where(lattice.alignable, counts, 0)
        draws = slots.grid(torch.rand(len(h), device=h.device), padding=2)  # padding ranks last
        is_revealed = slots.rows(draws.argsort(1).argsort(1) < counts[:, None])
    answers = F.embedding(aligned, network.embedding("target"))
    return torch.where(is_revealed[:, None], answers, copies)


def ctc_loss(settings: Ctc, forward: Forward) -> Loss:
    network = forward.translator
    y = forward.batch.target
    copies, slots = network.upsample(forward.encoder)
    # The slots spell a target without its language tag and its end mark.
    tags = 1 if forward.model.config.language_tags else 0
    tokens = y.layout.grid(y.tokens)[:, tags:]
    lengths = y.layout.real.sum(1) - tags - 1
    lattice = Lattice.of(tokens, lengths, forward.model.target.special(BLANK), slots)
    if settings.glancing and network.training:
        copies = _glance(forward, copies, lattice, settings.glancing)
    h = network.spell(copies, slots, forward.encoder).output
    total = ctc_negative_log_likelihood(h, network.embedding("output"), lattice)
    alignable = lattice.alignable
    counts = {"pairs": len(alignable), "unalignable_pairs": int((~alignable).sum())}
    return Loss(total, int(lengths[alignable].sum()), counts)
