"""Batched beam search, by fairseq's rules.

Each step ranks the 2K best continuations of a sentence. Those among the first K that end the
sentence are finished, and the K best that do not end it go on. A sentence leaves the batch when
it has K finished hypotheses.
"""

import math
from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor

from pbdmt.corpus.vocabulary import EOS
from pbdmt.study.recipes import Decoding

_BLOCK = 64


class Stepper(Protocol):
    def step(self, tokens: Tensor) -> Tensor: ...
    def select(self, parents: Tensor, sentences: Tensor | None = None) -> None: ...


def best_continuations(log_p: Tensor, scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The `count` largest of scores [B, K] + log_p [B, K, V], and their places in K * V.

    They all lie in the `count` blocks with the largest maxima, and finding a block's maximum is
    many times cheaper than ranking its entries.
    """
    size, beam, vocabulary = log_p.shape
    blocks = vocabulary // _BLOCK
    if blocks < count:
        values, places = (log_p + scores[:, :, None]).flatten(1).topk(min(count, beam * vocabulary))
        return values, places
    maxima = log_p[:, :, : blocks * _BLOCK].unflatten(2, (blocks, _BLOCK)).amax(3)
    chosen = (maxima + scores[:, :, None]).flatten(1).topk(count, sorted=False).indices
    starts = chosen // blocks * vocabulary + chosen % blocks * _BLOCK
    every = torch.arange(beam * vocabulary, device=log_p.device)
    inside = (starts[:, :, None] + every[:_BLOCK]).flatten(1)  # [B, count * _BLOCK]
    leftover = every.view(beam, vocabulary)[:, blocks * _BLOCK :].flatten().expand(size, -1)
    gathered = log_p.flatten(1).gather(1, inside).view(size, count, _BLOCK)
    candidates = (
        gathered + scores.gather(1, chosen // blocks)[:, :, None],
        log_p[:, :, blocks * _BLOCK :] + scores[:, :, None],
    )
    values, order = torch.cat([part.flatten(1) for part in candidates], dim=1).topk(count)
    places = torch.cat([inside, leftover], dim=1)
    return values, places.gather(1, order)


def beam_search(
    decoder: Stepper,
    limits: Tensor,
    settings: Decoding,
    banned: Sequence[int],
    tag: int | None = None,
) -> list[list[int]]:
    """The best output for each sentence: from 1 to `limits` [B] tokens, without the end mark.

    A `tag` is forced as the first token. It is no part of the output, nor of its score.
    """
    device, beam = limits.device, settings.beam
    results: list[list[int]] = [[] for _ in limits]
    best, finished = [-math.inf] * len(limits), [0] * len(limits)
    alive = list(range(len(limits)))
    scores = torch.zeros(len(limits), 1, device=device)  # [B, K]; K is 1 until the first step
    prefixes = torch.full((len(limits), 1), EOS, device=device)  # [B * K, t + 1]
    if tag is not None:
        decoder.step(prefixes[:, 0])
        prefixes.fill_(tag)
    for length in range(int(limits.max()) + 1):
        logits = decoder.step(prefixes[:, -1])
        log_p = torch.log_softmax(logits, -1, out=logits).view(*scores.shape, -1)
        log_p[:, :, [*banned, EOS] if length == 0 else list(banned)] = -math.inf
        if (at_limit := limits == length).any():
            log_p[at_limit, :, :EOS] = log_p[at_limit, :, EOS + 1 :] = -math.inf

        values, places = best_continuations(log_p, scores, 2 * beam)  # [B, 2K]
        first_rows = torch.arange(len(alive), device=device)[:, None] * scores.shape[1]
        parents, tokens = first_rows + places // log_p.shape[2], places % log_p.shape[2]
        ends = tokens == EOS

        rows, ranks = (ends & values.isfinite())[:, :beam].nonzero(as_tuple=True)
        outputs = prefixes[parents[rows, ranks], 1:].tolist()
        for row, value, output in zip(
            rows.tolist(), values[rows, ranks].tolist(), outputs, strict=True
        ):
            sentence, score = alive[row], value / (length + 1) ** settings.length_penalty
            if finished[sentence] < beam and score > best[sentence]:
                best[sentence], results[sentence] = score, output
            finished[sentence] += 1

        stopped = at_limit.tolist()
        going = [row for row, s in enumerate(alive) if finished[s] < beam and not stopped[row]]
        if not going:
            break
        keep = torch.tensor(going, device=device)
        order = ends[keep].to(torch.uint8).argsort(dim=1, stable=True)[:, :beam]
        scores = values.masked_fill(ends, -math.inf)[keep].gather(1, order)
        parents, tokens = (x[keep].gather(1, order).flatten() for x in (parents, tokens))
        prefixes = torch.cat([prefixes[parents], tokens[:, None]], dim=1)
        decoder.select(parents, keep if len(going) < len(alive) else None)
        alive, limits = [alive[row] for row in going], limits[keep]
    return results
