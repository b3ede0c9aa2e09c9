"""Batched beam search, by fairseq's rules.

Each step ranks the 2K best continuations of a sentence. Those among the first K that end the
sentence are finished, and the K best that do not end it go on. A sentence leaves the batch when
it has K finished hypotheses.

B counts the sentences that are still in the batch, K is the beam, and V the vocabulary's size.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import torch
from torch import Tensor

from pbdmt.corpus.subwords.vocabulary import EOS
from pbdmt.decoding.hypothesis import Hypothesis
from pbdmt.study.model_settings import Decoding

BLOCK = 64
"""`best_continuations` takes the vocabulary in blocks of this many tokens."""


class Decoder(Protocol):
    """What the search needs of a model. See `IncrementalDecoder`."""

    def step(self, tokens: Tensor) -> Tensor: ...
    def select(self, parents: Tensor, sentences: Tensor | None = None) -> None: ...


def best_continuations(log_p: Tensor, scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Return the `count` largest of scores [B, K] + log_p [B, K, V], and their indices in K * V.

    They all lie in the `count` blocks with the largest maxima, and finding a block's maximum is
    many times cheaper than ranking its entries.
    """
    sentences, beam, vocabulary = log_p.shape
    blocks = vocabulary // BLOCK
    if blocks < count:
        totals = (log_p + scores[:, :, None]).flatten(1)
        best, indices = totals.topk(min(count, beam * vocabulary))
        return best, indices

    in_blocks = blocks * BLOCK
    maxima = log_p[:, :, :in_blocks].unflatten(2, (blocks, BLOCK)).amax(3)  # [B, K, blocks]
    best_blocks = (maxima + scores[:, :, None]).flatten(1).topk(count, sorted=False).indices
    block_starts = best_blocks // blocks * vocabulary + best_blocks % blocks * BLOCK  # [B, count]
    candidates = block_starts[:, :, None] + torch.arange(BLOCK, device=log_p.device)
    candidates = candidates.flatten(1)  # [B, count * BLOCK], indices in K * V
    block_scores = scores.gather(1, best_blocks // blocks)  # [B, count]
    totals = log_p.flatten(1).gather(1, candidates).view(sentences, count, BLOCK)
    totals = totals.add_(block_scores[:, :, None]).flatten(1)

    # The vocabulary's last few tokens fill no block, so they are always candidates.
    beam_starts = torch.arange(0, beam * vocabulary, vocabulary, device=log_p.device)
    leftover = beam_starts[:, None] + torch.arange(in_blocks, vocabulary, device=log_p.device)
    leftover_totals = log_p[:, :, in_blocks:] + scores[:, :, None]
    candidates = torch.cat([candidates, leftover.flatten().expand(sentences, -1)], dim=1)
    totals = torch.cat([totals, leftover_totals.flatten(1)], dim=1)

    best, ranking = totals.topk(count)
    return best, candidates.gather(1, ranking)


@dataclass
class _Sentence:
    """How far the search has come for one sentence."""

    max_length: int
    finished: int = 0
    """The number of its hypotheses that have ended."""
    best_score: float = -math.inf
    best: Hypothesis = field(default_factory=lambda: Hypothesis([], -math.inf))

    def add_finished(self, output: list[int], log_p: float, settings: Decoding) -> None:
        """Count a hypothesis that has ended. Only the first `beam` of them compete."""
        length = len(output) + 1  # with the end mark
        score = log_p / length**settings.length_penalty
        if self.finished < settings.beam and score > self.best_score:
            self.best_score = score
            self.best = Hypothesis(output, log_p / length)
        self.finished += 1

    def goes_on(self, length: int, beam: int) -> bool:
        return self.finished < beam and length < self.max_length


def _enforce_lengths(log_p: Tensor, length: int, active: Sequence[_Sentence]) -> None:
    """Forbid, in log_p [B, K, V], an empty output and one that is too long."""
    if length == 0:
        log_p[:, :, EOS] = -math.inf
    must_end = [row for row, sentence in enumerate(active) if sentence.max_length == length]
    if must_end:
        log_p[must_end, :, :EOS] = -math.inf
        log_p[must_end, :, EOS + 1 :] = -math.inf


def beam_search(
    decoder: Decoder,
    limits: Tensor,
    settings: Decoding,
    banned: Sequence[int],
    tag: int | None = None,
    start: int = EOS,
) -> list[Hypothesis]:
    """Return each sentence's best output: from 1 to `limits` [B] tokens, without the end mark.

    A `tag` is forced as the first token. It is no part of the output, nor of its score. `start`
    is the decoder's first input, which in fairseq is the end mark.
    """
    device = limits.device
    beam = settings.beam
    banned_tokens = torch.tensor(list(banned), dtype=torch.long, device=device)
    sentences = [_Sentence(max_length) for max_length in limits.tolist()]
    active = sentences
    # Until the first step K is 1.
    scores = torch.zeros(len(active), 1, device=device)  # [B, K], summed log-probabilities
    prefixes = torch.full((len(active), 1), start, device=device)  # [B * K, 1 + length]
    if tag is not None:
        decoder.step(prefixes[:, 0])
        prefixes.fill_(tag)

    for length in range(int(limits.max()) + 1):
        logits = decoder.step(prefixes[:, -1])
        log_p = torch.log_softmax(logits, -1, out=logits).view(*scores.shape, -1)  # [B, K, V]
        log_p.index_fill_(2, banned_tokens, -math.inf)
        _enforce_lengths(log_p, length, active)

        # Rank the continuations. All of these are [B, 2K], with the best first.
        _, hypotheses, vocabulary = log_p.shape
        totals, indices = best_continuations(log_p, scores, 2 * beam)
        first_hypotheses = torch.arange(0, len(prefixes), hypotheses, device=device)
        parents = first_hypotheses[:, None] + indices // vocabulary  # indices into B * K
        tokens = indices % vocabulary
        ends = tokens == EOS

        # Those among the first K that end the sentence are finished.
        finishes = ends & (totals > -math.inf)
        rows, ranks = finishes[:, :beam].nonzero(as_tuple=True)
        outputs = prefixes[parents[rows, ranks], 1:].tolist()
        finished = zip(rows.tolist(), outputs, totals[rows, ranks].tolist(), strict=True)
        for row, output, total in finished:
            active[row].add_finished(output, total, settings)

        # Sentences that are done leave the batch.
        staying = [row for row, sentence in enumerate(active) if sentence.goes_on(length, beam)]
        if not staying:
            break
        kept = None
        if len(staying) < len(active):
            active = [active[row] for row in staying]
            kept = torch.tensor(staying, device=device)
            totals, parents, tokens, ends = (x[kept] for x in (totals, parents, tokens, ends))

        # The K best that do not end the sentence go on. A stable sort brings them to the front.
        chosen = ends.to(torch.uint8).argsort(dim=1, stable=True)[:, :beam]  # [B, K]
        scores = totals.masked_fill(ends, -math.inf).gather(1, chosen)
        parents = parents.gather(1, chosen).flatten()
        tokens = tokens.gather(1, chosen).flatten()
        prefixes = torch.cat([prefixes.index_select(0, parents), tokens[:, None]], dim=1)
        decoder.select(parents, kept)
    return [sentence.best for sentence in sentences]
