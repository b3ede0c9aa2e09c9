"""Decoders that write all of a translation at once: Mask-Predict and CTC."""

from itertools import groupby

import torch
from torch import Tensor

from pbdmt.corpus.vocabulary import BLANK, EOS, MASK
from pbdmt.networks.layers import Encoded
from pbdmt.networks.packing import Layout, Packed
from pbdmt.networks.stored import Model
from pbdmt.study.recipes import Decoding

ROWS_AT_ONCE = 512


def _likeliest(model: Model, h: Tensor, allowed: int | None = None) -> tuple[Tensor, Tensor]:
    """Each row's best log-probability and its token, which is text or else `allowed`."""
    banned = [i for i in (*model.target.reserved, EOS) if i != allowed]
    embedding, found = model.translator.embedding("output"), []
    for rows in h.split(ROWS_AT_ONCE):
        log_p = (rows @ embedding.T).log_softmax(1)
        log_p[:, banned] = -torch.inf
        found.append(log_p.max(1))
    return torch.cat([f.values for f in found]), torch.cat([f.indices for f in found])


def masks_at(words: Tensor, iteration: int, iterations: int) -> Tensor:
    """How many of N words iteration t of T predicts: max(1, floor(N (1 - t / T)))."""
    return (words * (iterations - iteration) // iterations).clamp(min=1)


def _repeated(source: Encoded, times: int) -> Encoded:
    layout = Layout(source.layout.lengths.repeat_interleave(times), source.output.device)
    grid = source.layout.grid(source.output).repeat_interleave(times, 0)
    return Encoded(layout.rows(grid), [], layout)


def mask_predict(
    model: Model, source: Packed, tag: int | None, settings: Decoding
) -> list[list[int]]:
    network, mask, device = model.translator, model.target.special(MASK), model.device
    encoded, fixed = network.encode(source), 1 + (tag is not None)  # the end mark and the tag
    logits, lengths = network.lengths(encoded)
    possible = (lengths > fixed) & (lengths <= network.network.max_positions)
    beam = min(settings.beam, int(possible.sum(1).min()))
    lengths = lengths.gather(
        1, logits.masked_fill(~possible, -torch.inf).topk(beam).indices
    ).flatten()
    layout, encoded = Layout(lengths.cpu(), device), _repeated(encoded, beam)  # B * K candidates
    tokens = torch.where(layout.positions == lengths[layout.sentences] - 1, EOS, mask)
    if tag is not None:
        tokens[layout.positions == 0] = tag
    words = tokens == mask
    log_p = torch.where(words, -torch.inf, torch.inf).to(logits.dtype)  # fixed tokens are sure
    for t in range(settings.iterations):
        ranks = layout.grid(log_p, torch.inf).argsort(dim=1, stable=True).argsort(1)
        masked = layout.rows(ranks < masks_at(lengths - fixed, t, settings.iterations)[:, None])
        h = network.fill(Packed(tokens.masked_fill(masked, mask), layout), encoded).output
        log_p[masked], tokens[masked] = _likeliest(model, h[masked])
    means = layout.grid(log_p.masked_fill(~words, 0)).sum(1) / (lengths - fixed)
    best = means.view(-1, beam).argmax(1) + torch.arange(0, len(means), beam, device=device)
    rows, ends = layout.grid(tokens)[best].tolist(), lengths[best].tolist()
    return [row[fixed - 1 : end - 1] for row, end in zip(rows, ends, strict=True)]


def ctc_best_path(model: Model, source: Packed) -> list[list[int]]:
    """Each slot's best token; then repeats merge, and blanks go."""
    network, blank = model.translator, model.target.special(BLANK)
    encoded = network.encode(source)
    copies, slots = network.upsample(encoded)
    _, tokens = _likeliest(model, network.spell(copies, slots, encoded).output, allowed=blank)
    paths = slots.grid(tokens, blank).tolist()
    return [[token for token, _ in groupby(path) if token != blank] for path in paths]
