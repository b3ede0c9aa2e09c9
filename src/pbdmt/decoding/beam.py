"""Batched search from left to right: beam search by fairseq's rules, or sampling.

Each step of beam search ranks the 2K best continuations of a sentence. Those among the first K
that end the sentence are finished, and the K best that do not end it go on. A sentence leaves the
batch when it has K finished hypotheses, or none that goes on. Sampling differs only in that each
hypothesis draws one continuation.

B counts the sentences that are still in the batch, and N their hypotheses. K is the beam, and V
the vocabulary's size.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pbdmt.corpus.subwords.vocabulary import EOS
from pbdmt.decoding.hypothesis import Beams, Hypothesis
from pbdmt.study.model_settings import Decoding

BLOCK = 64
"""A decoder rounds V up to whole blocks of this many tokens. The spare ones have no probability."""


class Decoder(Protocol):
    """What the search needs of a model. See `IncrementalDecoder`."""

    def start(self) -> Tensor: ...
    def step(self, tokens: Tensor) -> Tensor: ...
    def select(self, parents: Tensor, beams: Beams, sentences: Tensor | None) -> None: ...


class Continuations(NamedTuple):
    """Some for each sentence. All three are [B, count]."""

    totals: Tensor
    """Summed log-probabilities."""
    parents: Tensor
    """The rows of the hypotheses that they continue."""
    tokens: Tensor


def best_continuations(log_p: Tensor, scores: Tensor, beams: Beams, count: int) -> Continuations:
    """Return each sentence's `count` largest of scores [N] + log_p [N, V], with the best first.

    They all lie in the `count` blocks with the largest maxima, and finding a block's maximum is
    many times cheaper than ranking its entries.
    """
    in_blocks = log_p.unflatten(1, (-1, BLOCK))  # [N, blocks, BLOCK]
    blocks = in_blocks.shape[1]
    beam_scores = scores[beams.rows].masked_fill_(beams.is_empty, -math.inf)  # [B, K]
    maxima = (in_blocks.amax(2)[beams.rows] + beam_scores[:, :, None]).flatten(1)  # [B, K * blocks]
    best = maxima.topk(min(count, maxima.shape[1]), sorted=False).indices  # [B, count]
    places, block_numbers = best // blocks, best % blocks
    rows = beams.rows.gather(1, places)

    entries = in_blocks.flatten(0, 1).index_select(0, (rows * blocks + block_numbers).flatten())
    totals = entries.view(*best.shape, BLOCK).add_(beam_scores.gather(1, places)[:, :, None])
    totals, ranking = totals.flatten(1).topk(min(count, best.shape[1] * BLOCK))
    chosen_blocks = ranking // BLOCK
    tokens = block_numbers.gather(1, chosen_blocks) * BLOCK + ranking % BLOCK
    return Continuations(totals, rows.gather(1, chosen_blocks), tokens)


def drawn_continuations(
    log_p: Tensor, scores: Tensor, beams: Beams, uniform: Tensor, settings: Decoding
) -> Continuations:
    """Draw a token for each hypothesis, by numbers `uniform` [B, K] between 0 and 1.

    At the first step a sentence has one hypothesis, which then draws K times.
    """
    tokens = torch.arange(log_p.shape[1], device=log_p.device).expand_as(log_p)
    if settings.top_k:
        each_alone = Beams.one_each(len(log_p), log_p.device)
        log_p, _, tokens = best_continuations(log_p, 0 * scores, each_alone, settings.top_k)
    cumulative = (log_p / settings.temperature).softmax(1).cumsum(1)

    rows = beams.rows.expand_as(uniform)
    cumulative = cumulative[rows]  # [B, K, top_k]
    drawn = (cumulative <= uniform[:, :, None] * cumulative[:, :, -1:]).sum(2)  # [B, K]
    totals = (scores[rows] + log_p[rows, drawn]).masked_fill_(beams.is_empty, -math.inf)
    return Continuations(totals, rows, tokens[rows, drawn])


def _enforce_lengths(log_p: Tensor, length: int, must_end: NDArray[np.bool_]) -> None:
    """Forbid, in log_p [N, V], an empty output and one that is too long."""
    if length == 0:
        log_p[:, EOS] = -math.inf
    if must_end.any():
        rows = np.flatnonzero(must_end).tolist()
        log_p[rows, :EOS] = -math.inf
        log_p[rows, EOS + 1 :] = -math.inf


def _ranked(finished: list[Hypothesis], length_penalty: float) -> list[Hypothesis]:
    """Rank by the summed log-probability, over the length with the end mark to this power."""
    return sorted(
        finished, key=lambda each: -each.score * (len(each.tokens) + 1) ** (1 - length_penalty)
    )


def beam_search(
    decoder: Decoder,
    limits: NDArray[np.int64],
    settings: Decoding,
    banned: Sequence[int],
    generators: Sequence[np.random.Generator] = (),
) -> list[list[Hypothesis]]:
    """Return up to K outputs for each sentence, the best first, of 1 to `limits` [B] tokens.

    With a random generator for each sentence, they are K samples.
    """
    beam = settings.beam
    log_p = decoder.start()  # [N, V]
    device = log_p.device
    banned_tokens = torch.tensor(list(banned), dtype=torch.long, device=device)
    finished: list[list[Hypothesis]] = [[] for _ in limits]
    active = np.arange(len(limits))  # [B], each sentence's number
    counts = np.ones_like(active)  # [B], of its hypotheses
    beams = Beams(counts, device)
    scores = log_p.new_zeros(len(active))  # [N], summed log-probabilities
    prefixes = np.empty((len(active), 0), dtype=np.int64)  # [N, length]

    for length in range(limits.max() + 1):
        log_p.index_fill_(1, banned_tokens, -math.inf)
        _enforce_lengths(log_p, length, np.repeat(limits[active] == length, counts))
        if generators:
            draws = beam if length == 0 else counts.max()
            numbers = [
                generators[each].random(beam, dtype=np.float32)[:draws] for each in active.tolist()
            ]
            uniform = torch.as_tensor(np.stack(numbers), device=device)
            found = drawn_continuations(log_p, scores, beams, uniform, settings)
        else:
            found = best_continuations(log_p, scores, beams, 2 * beam)
        totals, parents, tokens = (each.cpu().numpy() for each in found)
        is_possible = totals > -math.inf
        if settings.beam_threshold and not generators:
            is_possible &= totals >= totals[:, :1] - settings.beam_threshold

        # Those among the first K that end the sentence are finished. Only the first K to end count.
        goes_on = is_possible & (tokens != EOS)
        for row, rank in np.argwhere((is_possible & (tokens == EOS))[:, :beam]).tolist():
            of_sentence = finished[active[row]]
            if len(of_sentence) < beam:
                mean = float(totals[row, rank]) / (length + 1)
                of_sentence.append(Hypothesis(prefixes[parents[row, rank]].tolist(), mean))
            if len(of_sentence) == beam:
                goes_on[row] = False

        # The K best that do not end it go on, and a sentence with none leaves the batch.
        goes_on &= goes_on.cumsum(1) <= beam
        staying = np.flatnonzero(goes_on.any(1))
        if not len(staying):
            break
        kept = torch.as_tensor(staying, device=device) if len(staying) < len(active) else None
        active = active[staying]
        counts = goes_on.sum(1)[staying]
        beams = Beams(counts, device)
        scores = torch.as_tensor(totals[goes_on], device=device)
        prefixes = np.column_stack([prefixes[parents[goes_on]], tokens[goes_on]])
        decoder.select(torch.as_tensor(parents[goes_on], device=device), beams, kept)
        log_p = decoder.step(torch.as_tensor(tokens[goes_on], device=device))
    return [_ranked(of_sentence, settings.length_penalty) for of_sentence in finished]


def forced_scores(decoder: Decoder, outputs: Sequence[Sequence[int]]) -> list[float]:
    """Return the mean log-probability of one given output for each sentence, with its end mark."""
    log_p = decoder.start()
    lengths = np.array([len(output) for output in outputs])
    totals = np.zeros(len(outputs))
    active = np.arange(len(outputs))
    for position in range(lengths.max()):
        tokens = torch.tensor(
            [outputs[each][position] for each in active.tolist()], device=log_p.device
        )
        totals[active] += log_p.gather(1, tokens[:, None])[:, 0].cpu().numpy()
        staying = np.flatnonzero(lengths[active] > position + 1)
        if not len(staying):
            break
        active = active[staying]
        kept = torch.as_tensor(staying, device=log_p.device)
        decoder.select(kept, Beams.one_each(len(active), log_p.device), kept)
        log_p = decoder.step(tokens[kept])
    return list((totals / lengths).tolist())
