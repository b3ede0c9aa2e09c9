"""Beam search as we run it, and written plainly."""

import numpy as np
import torch

from pbdmt.corpus.subwords.vocabulary import EOS
from pbdmt.decoding.beam import beam_search
from pbdmt.decoding.incremental import EnsembleDecoder, IncrementalDecoder
from pbdmt.networks.packing import Packed


@torch.no_grad()
def log_p(network, source, output):
    """Of each token after each prefix of `output`, with no cache."""
    states = network.decode(Packed.of([[*output, EOS]]), network.encode(Packed.of([source]))).output
    return (states @ network.embedding("output").T).log_softmax(1)


def plain_nbest(networks, source, limit, settings, banned):
    """One sentence, one hypothesis at a time, recomputing everything at every step."""
    going, finished = [(0.0, [])], []
    for length in range(limit + 1):
        candidates = []
        for score, output in going:
            p = sum(log_p(network, source, output)[-1].exp() for network in networks)
            candidates += [
                (score + value, [*output, token])
                for token, value in enumerate((p / len(networks)).log().tolist())
                if token not in banned and (length > 0 if token == EOS else length < limit)
            ]
        candidates.sort(reverse=True)
        if settings.beam_threshold:
            floor = candidates[0][0] - settings.beam_threshold
            candidates = [c for c in candidates if c[0] >= floor]
        finished += [c for c in candidates[: settings.beam] if c[1][-1] == EOS]
        going = [c for c in candidates if c[1][-1] != EOS][: settings.beam]
        if len(finished) >= settings.beam or not going:
            break
    finished = finished[: settings.beam]
    finished.sort(key=lambda c: -c[0] / len(c[1]) ** settings.length_penalty)
    return [(output[:-1], total / len(output)) for total, output in finished]


def plain_search(network, *rest):
    return plain_nbest([network], *rest)[0][0]


def decoder_of(networks, sources):
    members = [IncrementalDecoder(network, Packed.of(sources)) for network in networks]
    return EnsembleDecoder(members) if len(members) > 1 else members[0]


@torch.no_grad()
def nbest(networks, sources, limits, *rest):
    return beam_search(decoder_of(networks, sources), np.array(limits), *rest)


def search(network, *rest):
    return [found[0].tokens for found in nbest([network], *rest)]
