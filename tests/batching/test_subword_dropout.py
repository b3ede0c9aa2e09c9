"""Sampled subwords."""

import numpy as np
import pytest
import tiny

from pbdmt import PbdmtError
from pbdmt.batching.examples import Examples
from pbdmt.batching.side import Side
from pbdmt.batching.subword_dropout import WHOLE, SubwordDropout, parts_of_subwords
from pbdmt.corpus.subwords.segmenters import Spaces
from pbdmt.corpus.subwords.vocabulary import EOS, SPECIALS, Vocabulary
from pbdmt.networks.stored import Model


@pytest.fixture(scope="module")
def model(built):
    return Model.load(built.store[tiny.TRANSFORMER])


def sentences(packed):
    return [ids.tolist() for ids in packed.tokens.split(packed.layout.lengths.tolist())]


def test_a_batch_has_other_subwords_of_the_same_text(built, model):
    data = built.plan.specs[tiny.TRANSFORMER].data
    plain = Examples(data, built.store, model).batch(np.arange(50))
    sampled = Examples(data, built.store, model, subword_dropout=0.3)
    first, again, other = (sampled.batch(np.arange(50), [seed]) for seed in (1, 1, 2))
    for side in ("source", "target"):
        before, after = sentences(getattr(plain, side)), sentences(getattr(first, side))
        assert after == sentences(getattr(again, side)) != sentences(getattr(other, side))
        assert sum(map(len, after)) > 1.1 * sum(map(len, before))
        for old, new in zip(before, after, strict=True):
            assert model.source.decode(new, "en") == model.source.decode(old, "en")
            assert new[-1] == EOS


def test_each_merge_is_undone_with_the_given_chance(model):
    """A subword gives one token, or with chance p those of its two parts."""
    dropout = SubwordDropout(model.source, rate=0.3, longest=99)

    def expected_tokens(token):
        left, right = dropout.parts[token]
        return 1 if left == WHOLE else 0.7 + 0.3 * (expected_tokens(left) + expected_tokens(right))

    token = max(model.source.text_ids, key=expected_tokens)
    side = Side.plain(np.full(20_000, token), np.ones(20_000, dtype=np.int64))
    sampled = dropout(side, np.ones(20_000, dtype=bool), np.random.default_rng(0))
    assert expected_tokens(token) > 1.4
    assert sampled.lengths.mean() == pytest.approx(expected_tokens(token), rel=0.02)


def test_no_sentence_outgrows_the_network_and_one_that_is_not_allowed_stays(model):
    ids = model.source.encode("The old farmer paints a wagon.", "en")
    side = Side.plain(np.tile(ids, 100), np.full(100, len(ids)))
    dropout = SubwordDropout(model.source, rate=0.3, longest=len(ids) + 2)
    sampled = dropout(side, np.arange(100) > 0, np.random.default_rng(0))
    assert sampled.lengths.max() == len(ids) + 2
    assert sampled.tokens[: sampled.lengths[0]].tolist() == ids


def test_a_cut_never_ends_a_word_of_subword_nmt():
    vocabulary = Vocabulary([*SPECIALS, "a", "b", "b@@", "ab", "ab@@"], Spaces())
    assert (parts_of_subwords(vocabulary) == WHOLE).all()


def test_a_teachers_cache_is_refused():
    with pytest.raises(PbdmtError, match=r"cannot follow training\.subword_dropout"):
        tiny.project(
            translator={"training": {"subword_dropout": 0.1}},
            distillation={"cache": {"entries": 4}},
        )
