"""Our counting and tokenizing of many lines at once, against the libraries' own, line by line."""

import random

import numpy as np
import pytest
from sacrebleu.metrics import BLEU, CHRF, TER
from sacremoses import MosesPunctNormalizer, MosesTokenizer

from pbdmt.evaluation.metrics import Metric
from pbdmt.evaluation.metrics.through_sacrebleu import LINES_AT_ONCE
from pbdmt.evaluation.metrics.tokenized_bleu import TokenizedBleu

PIECES = [
    *("a", "b", "ab", "Dr", "z.B", "é", "猫", "🙂", "1", "20", "&quot;", "&amp;", "<skipped>"),
    *".,.,-'\"()!%„“’…，。«»",
    *[" "] * 12,
    *"\N{NO-BREAK SPACE}\t\N{ZERO WIDTH SPACE}",
]


def random_lines(seed, count=LINES_AT_ONCE + 50):
    """Short lines of few pieces, so that n-grams repeat and match, and some lines are empty."""
    draw = random.Random(seed)
    return ["".join(draw.choices(PIECES, k=draw.randrange(25))) for _ in range(count)]


def with_none_for_missing(references):
    """As sacreBLEU takes a varying number of references. A line needs at least one."""
    by_line = [
        [line if line.strip() else None for line in given] if "".join(given).strip() else given
        for given in zip(*references, strict=True)
    ]
    return list(zip(*by_line, strict=True))


@pytest.mark.parametrize("reference_sets", [1, 3])
@pytest.mark.parametrize(
    ("name", "theirs"), [("bleu", BLEU()), ("chrf", CHRF()), ("chrf++", CHRF(word_order=2))]
)
def test_each_lines_statistics_are_sacrebleus(name, theirs, reference_sets):
    references = [random_lines(seed) for seed in range(reference_sets)]
    starts = random_lines(9)
    hypotheses = [start[:5] + line[3:] for start, line in zip(starts, references[0], strict=True)]
    found = Metric(name, "de", references).statistics(hypotheses)
    wanted = theirs._extract_corpus_statistics(hypotheses, with_none_for_missing(references))
    np.testing.assert_array_equal(found, wanted)
    assert found.any(axis=0).all()


@pytest.mark.parametrize(("name", "theirs"), [("bleu", BLEU), ("chrf", CHRF), ("ter", TER)])
def test_a_blank_reference_is_a_missing_one_and_no_excuse_for_stopping_short(name, theirs):
    references = [
        ["", "The ferry leaves the harbour at seven every morning.", "We sold the old barn."],
        ["My aunt keeps bees behind the school and sells their honey.", " ", "The barn was sold."],
        ["Behind the school my aunt has bees.", "", "We have sold the old barn at last."],
    ]
    hypotheses = ["My aunt keeps bees", "The ferry leaves the", "We sold the old"]
    metric, sacrebleus = Metric(name, "en", references), theirs()
    wanted = sacrebleus.corpus_score(hypotheses, with_none_for_missing(references)).score
    assert metric.score(hypotheses) == pytest.approx(wanted)
    assert wanted < 70
    assert metric.signature == str(sacrebleus.get_signature())


@pytest.mark.parametrize("name", ["bleu", "chrf", "chrf++"])
def test_lines_that_are_all_empty_count_nothing(name):
    assert not Metric(name, "de", [["", ""]]).statistics(["", ""]).any()


@pytest.mark.parametrize("language", ["en", "de", "fr"])
def test_moses_tokens_are_those_of_sacremoses(language):
    punctuation = MosesPunctNormalizer(
        language, pre_replace_unicode_punct=True, post_remove_control_chars=True
    )
    tokenizer = MosesTokenizer(language)
    scorer = TokenizedBleu(language, [["ein Satz"]])
    for line in random_lines(0):
        wanted = tokenizer.tokenize(punctuation.normalize(line), escape=False, return_str=True)
        assert scorer.preprocess(line) == wanted
