"""Beam search as we run it, and written plainly."""

import torch

from pbdmt.corpus.subwords.vocabulary import EOS
from pbdmt.decoding.beam import beam_search
from pbdmt.decoding.incremental import IncrementalDecoder
from pbdmt.networks.packing import Packed


@torch.no_grad()
def log_p(network, source, output):
    """Of each token after each prefix of `output`, with no cache."""
    states = network.decode(Packed.of([[*output, EOS]]), network.encode(Packed.of([source]))).output
    return (states @ network.embedding("output").T).log_softmax(1)


def plain_search(network, source, limit, settings, banned):
    """One sentence, one hypothesis at a time, recomputing everything at every step."""
    going, finished = [(0.0, [])], []
    for length in range(limit + 1):
        candidates = [
            (score + value, [*output, token])
            for score, output in going
            for token, value in enumerate(log_p(network, source, output)[-1].tolist())
            if token not in banned and (length > 0 if token == EOS else length < limit)
        ]
        candidates.sort(reverse=True)
        finished += [c for c in candidates[: settings.beam] if c[1][-1] == EOS]
        going = [c for c in candidates if c[1][-1] != EOS][: settings.beam]
        if len(finished) >= settings.beam:
            break
    return max(
        finished[: settings.beam], key=lambda c: c[0] / len(c[1]) ** settings.length_penalty
    )[1][:-1]


@torch.no_grad()
def search(network, sources, limits, settings, banned):
    decoder = IncrementalDecoder(network, Packed.of(sources))
    return [each.tokens for each in beam_search(decoder, torch.tensor(limits), settings, banned)]
