"""Mask-Predict (Ghazvininejad et al. 2019), which writes all of a translation at once.

Each of B sentences has K candidates of different lengths, with N tokens in all. They start fully
masked. Each iteration predicts the masked words, and the next one masks the least sure again.
"""

import torch
from torch import Tensor

from pbdmt.corpus.subwords.vocabulary import EOS, MASK
from pbdmt.corpus.text import chunks
from pbdmt.decoding.greedy import likeliest_tokens
from pbdmt.decoding.hypothesis import Hypothesis
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.layers import Encoded
from pbdmt.networks.packing import Layout, Packed
from pbdmt.networks.stored import Model
from pbdmt.study.model_settings import Decoding


def masks_at(words: Tensor, iteration: int, iterations: int) -> Tensor:
    """Return how many of n words iteration t of T predicts: max(1, floor(n (1 - t / T)))."""
    return (words * (iterations - iteration) // iterations).clamp(min=1)


def _likeliest_lengths(
    network: EncoderDecoder, source: Encoded, shortest: int, beam: int
) -> Tensor:
    """Return each sentence's likeliest lengths [B, K]. K is `beam`, if so many are possible."""
    logits, lengths = network.lengths(source)
    is_possible = (shortest <= lengths) & (lengths <= network.network.max_positions)
    count = min(beam, int(is_possible.sum(1).min()))
    classes = logits.masked_fill(~is_possible, -torch.inf).topk(count).indices
    return lengths.gather(1, classes)


def _repeat_sentences(source: Encoded, times: int) -> Encoded:
    layout = Layout(source.layout.lengths.repeat_interleave(times), source.output.device)
    grid = source.layout.grid(source.output).repeat_interleave(times, 0)
    return Encoded(layout.rows(grid), [], layout)


def _least_sure(log_p: Tensor, layout: Layout, counts: Tensor) -> Tensor:
    """Return a mask [N] of the `counts` [B * K] tokens of each candidate with the lowest log_p."""
    grid = layout.grid(log_p, padding=torch.inf)
    ranks = grid.argsort(dim=1, stable=True).argsort(1)
    return layout.rows(ranks < counts[:, None])


def mask_predict(
    model: Model, source: Packed, tag: int | None, settings: Decoding
) -> list[list[Hypothesis]]:
    """Return each sentence's candidates, the best first, without their tags and end marks."""
    network = model.translator
    mask = model.target.special(MASK)
    first_word = 0 if tag is None else 1
    special_tokens = first_word + 1  # any tag, and the end mark

    encoded = network.encode(source)
    lengths = _likeliest_lengths(network, encoded, special_tokens + 1, settings.beam)
    _, beam = lengths.shape
    lengths = lengths.flatten()  # [B * K]
    word_counts = lengths - special_tokens
    layout = Layout(lengths.cpu(), model.device)
    encoded = _repeat_sentences(encoded, beam)

    is_last = layout.positions == lengths[layout.sentences] - 1
    tokens = torch.where(is_last, EOS, mask)  # [N]
    if tag is not None:
        tokens[layout.positions == 0] = tag
    is_word = tokens == mask
    # Special tokens count as infinitely sure, so that they are never masked.
    exact = torch.promote_types(encoded.output.dtype, torch.float32)
    log_p = torch.where(is_word, -torch.inf, torch.inf).to(exact)  # [N]

    for iteration in range(settings.iterations):
        masked = _least_sure(log_p, layout, masks_at(word_counts, iteration, settings.iterations))
        h = network.fill(Packed(tokens.masked_fill(masked, mask), layout), encoded).output
        log_p[masked], tokens[masked] = likeliest_tokens(model, h[masked])

    mean_log_p = layout.grid(log_p.masked_fill(~is_word, 0)).sum(1) / word_counts  # [B * K]
    outputs = (each.tolist() for each in (layout.grid(tokens), lengths, mean_log_p))
    candidates = [
        Hypothesis(output[first_word : length - 1], score)
        for output, length, score in zip(*outputs, strict=True)
    ]
    return [sorted(each, key=lambda found: -found.score) for each in chunks(candidates, beam)]
