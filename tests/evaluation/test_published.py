"""The paper's variants of BLEU, and its gains beside ours."""

import pytest
import sacrebleu
import tiny
from sacremoses import MosesTokenizer

from pbdmt.evaluation.metrics import COMPOUND_SPLIT, NO_DIACRITICS, Metric
from pbdmt.evaluation.published import Published
from pbdmt.study.tables import Column

PUBLISHED = Published(tiny.ROOT / "config/published.csv")


def test_the_papers_variants_of_bleu():
    def plain(hypothesis, reference):
        return sacrebleu.corpus_bleu([hypothesis], [[reference]], tokenize="none", force=True).score

    said, meant = (
        "Şi ţara în care stăm este mare, nu mică.",
        "Și țara in care stăm este mare, nu rece.",
    )
    assert Metric(NO_DIACRITICS, "ro", [[meant]]).score([said]) == pytest.approx(
        plain(
            "Si tara in care stam este mare , nu mica .",
            "Si tara in care stam este mare , nu rece .",
        )
    )
    assert Metric("tokenized_bleu", "ro", [[meant]]).score([said]) < 60
    assert (
        Metric(NO_DIACRITICS, "fr", [["Un âne mange là-bas du foin."]]).score(
            ["Un ane mange là-bas du foin."]
        )
        < 100
    )
    said, meant = "the well-known man isn't old.", "the well-known man isn't here."
    split = (
        MosesTokenizer("en")
        .tokenize(s, escape=False, return_str=True)
        .replace("-", " ##AT##-##AT## ")
        for s in (said, meant)
    )
    assert Metric(COMPOUND_SPLIT, "en", [[meant]]).score([said]) == pytest.approx(plain(*split))


def test_published_gains_are_like_for_like():
    assert PUBLISHED.gain("zero_shot", "PBD-MT", "mRASP2") == pytest.approx(1.08, abs=0.005)
    into, out_of = (2.2 + 0.5 + 0.4 + 1.4 + 0.9) / 5, (0.4 - 0.7 + 0.6 + 0.8 + 1.1) / 5
    assert PUBLISHED.gain("supervised", "PBD-MT", "mRASP2", "en") == pytest.approx(into - out_of)
    cell = "supervised", "PBD-MT", Column("wmt16", "en-ro")
    assert [PUBLISHED.score(*cell, m) for m in ("tokenized_bleu", NO_DIACRITICS)] == [None, 38.8]
