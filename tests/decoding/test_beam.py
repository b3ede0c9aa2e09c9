"""Beam search."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
import tiny
import torch
from decoding.helpers import decoder_of, log_p, nbest, plain_nbest, search
from hypothesis import given
from hypothesis import strategies as st

from pbdmt.corpus.subwords.vocabulary import BOS, EOS, PAD
from pbdmt.decoding.beam import BLOCK, best_continuations, forced_scores
from pbdmt.decoding.hypothesis import Beams
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.study.model_settings import Decoding


def ending_early(size):
    shape = tiny.network(layers={"encoder": 1, "decoder": 2}, tie_output=False)
    network = EncoderDecoder(shape, size).double().eval()
    # Favour the end mark, so that some hypotheses end early.
    network.decoder.output_norm.bias.data = 0.8 * network.embedding("output")[EOS].detach()
    return network


@pytest.mark.parametrize(
    ("members", "beam", "penalty", "threshold"),
    [
        (1, 1, 1.0, None),
        (1, 3, 0.0, None),
        (1, 5, 1.0, None),
        (1, 4, 2.0, None),
        (1, 5, 1.0, 0.7),
        (3, 4, 1.0, None),
    ],
)
def test_cached_batched_search_equals_uncached_search(members, beam, penalty, threshold):
    networks = [ending_early(12) for _ in range(members)]
    sources = tiny.sentences([3, 7, 2, 5, 9, 4], size=12)
    limits = [9, 4, 12, 1, 8, 10]
    settings = Decoding(beam=beam, length_penalty=penalty, beam_threshold=threshold)
    found = nbest(networks, sources, limits, settings, [BOS, PAD])
    for source, limit, ours in zip(sources, limits, found, strict=True):
        plain = plain_nbest(networks, source, limit, settings, [BOS, PAD])
        assert ours == [(tokens, pytest.approx(score)) for tokens, score in plain]
    assert (min(map(len, found)) < beam) == bool(threshold)


@pytest.mark.parametrize(("top_k", "temperature"), [(0, 1.0), (3, 1.0), (0, 0.5)])
def test_samples_come_as_often_as_the_model_says(top_k, temperature):
    network, source, banned = ending_early(7), [6, 5, EOS], [BOS, PAD]

    def p(prefix, token):
        values = log_p(network, source, prefix)[-1]
        values[[*banned, *[EOS] * (not prefix)]] = -math.inf
        if top_k:
            values[values < values.topk(top_k).values[-1]] = -math.inf
        return float((values / temperature).softmax(0)[token])

    settings = Decoding(sample=True, beam=1000, top_k=top_k, temperature=temperature)
    generators = [np.random.default_rng(seed) for seed in range(10)]
    found = nbest([network], [source] * 10, [2] * 10, settings, banned, generators)
    counts = Counter(tuple(each.tokens) for samples in found for each in samples)
    assert counts.total() == 10_000
    for first, second in itertools.product([3, 4, 5, 6], [EOS, 3, 4, 5, 6]):
        output = (first,) if second == EOS else (first, second)
        expected = p([], first) * p([first], second)
        assert abs(counts[output] / 10_000 - expected) <= 4 * math.sqrt(expected / 10_000)
    tokens, score = found[0][0]
    assert score == pytest.approx(mean_log_p(network, source, tokens))


def mean_log_p(network, source, output):
    return float(log_p(network, source, output)[range(len(output) + 1), [*output, EOS]].mean())


@torch.no_grad()
def test_given_outputs_score_as_under_teacher_forcing():
    network = ending_early(30)
    sources, outputs = tiny.sentences([3, 7, 2, 5]), tiny.sentences([6, 1, 9, 6], seed=1)
    plain = [mean_log_p(network, x, y[:-1]) for x, y in zip(sources, outputs, strict=True)]
    assert forced_scores(decoder_of([network], sources), outputs) == pytest.approx(plain)


def test_a_beam_wider_than_the_search_space_finds_the_best_output():
    network = EncoderDecoder(tiny.network(), 7).double().eval()
    source = [6, 6, EOS]
    outputs = [list(o) for n in (1, 2, 3) for o in itertools.product([3, 4, 5, 6], repeat=n)]
    best = max(outputs, key=lambda output: mean_log_p(network, source, output))
    assert search(network, [source], [3], Decoding(beam=100), [BOS, PAD]) == [best]


@given(beam=st.integers(1, 5), blocks=st.integers(1, 30), seed=st.integers(0, 99))
def test_ranking_by_blocks_equals_ranking_everything(beam, blocks, seed):
    torch.manual_seed(seed)
    counts, size = [beam, 1, max(1, beam - 2)], blocks * BLOCK
    values, scores = torch.randn(sum(counts), size).double(), torch.randn(sum(counts)).double()
    values[0, -1], values[1, 1] = 9, -math.inf
    found = best_continuations(values, scores, Beams(np.array(counts), values.device), 2 * beam)
    for number, rows in enumerate(torch.arange(sum(counts)).split(counts)):
        totals, indices = (values[rows] + scores[rows, None]).flatten().topk(2 * beam)
        plain = totals, rows[indices // size], indices % size
        torch.testing.assert_close(tuple(each[number] for each in found), plain)
