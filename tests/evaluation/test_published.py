"""The papers' scores and gains, as they stand beside ours."""

import pytest
from evaluation.made_up import PUBLISHED

from pbdmt.study.tables import Column


def test_published_gains_are_like_for_like():
    assert PUBLISHED.gain("zero_shot", "PBD-MT", "mRASP2") == pytest.approx(1.08, abs=0.005)
    into, out_of = (2.2 + 0.5 + 0.4 + 1.4 + 0.9) / 5, (0.4 - 0.7 + 0.6 + 0.8 + 1.1) / 5
    assert PUBLISHED.gain("supervised", "PBD-MT", "mRASP2", "en") == pytest.approx(into - out_of)
    cell = "supervised", "PBD-MT", Column("wmt16", "en-ro")
    assert PUBLISHED.score(*cell, "tokenized_bleu") is None
    assert PUBLISHED.score(*cell, "tokenized_bleu_no_diacritics") == 38.8
