"""Beam search."""

import itertools
import math

import pytest
import tiny
import torch
from decoding.helpers import log_p, plain_search, search
from hypothesis import given
from hypothesis import strategies as st

from pbdmt.corpus.subwords.vocabulary import BOS, EOS, PAD
from pbdmt.decoding.beam import best_continuations
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.study.model_settings import Decoding


@pytest.mark.parametrize(("beam", "penalty"), [(1, 1.0), (3, 0.0), (5, 1.0), (4, 2.0)])
def test_cached_batched_search_equals_uncached_search(beam, penalty):
    shape = tiny.network(layers={"encoder": 1, "decoder": 2}, tie_output=False)
    network = EncoderDecoder(shape, 12).double().eval()
    # Favour the end mark, so that some hypotheses end early.
    network.decoder.output_norm.bias.data = 0.8 * network.embedding("output")[EOS].detach()
    sources = tiny.sentences([3, 7, 2, 5, 9, 4], size=12)
    limits = [9, 4, 12, 1, 8, 10]
    settings = Decoding(beam=beam, length_penalty=penalty)
    plain = [
        plain_search(network, *pair, settings, [BOS, PAD])
        for pair in zip(sources, limits, strict=True)
    ]
    assert search(network, sources, limits, settings, [BOS, PAD]) == plain


def test_a_beam_wider_than_the_search_space_finds_the_best_output():
    network = EncoderDecoder(tiny.network(), 7).double().eval()
    source = [6, 6, EOS]
    outputs = [list(o) for n in (1, 2, 3) for o in itertools.product([3, 4, 5, 6], repeat=n)]
    best = max(
        outputs, key=lambda o: log_p(network, source, o)[range(len(o) + 1), [*o, EOS]].mean()
    )
    assert search(network, [source], [3], Decoding(beam=100), [BOS, PAD]) == [best]


@given(beam=st.integers(1, 5), size=st.integers(11, 2000), seed=st.integers(0, 99))
def test_ranking_by_blocks_equals_ranking_everything(beam, size, seed):
    torch.manual_seed(seed)
    values, scores = torch.randn(3, beam, size).double(), torch.randn(3, beam).double()
    values[0, :, -1], values[1, :, 1] = 9, -math.inf
    plain = (values + scores[:, :, None]).flatten(1).topk(2 * beam)
    torch.testing.assert_close(best_continuations(values, scores, 2 * beam), tuple(plain))
