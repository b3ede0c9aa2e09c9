"""Verdicts on any systems: how often they are wrong, and what they cover."""

import numpy as np
import pytest
import sacrebleu
from evaluation.made_up import REFERENCE, noisy

from pbdmt.evaluation.metrics import Metric
from pbdmt.evaluation.outputs import ScoredOutputs, System
from pbdmt.evaluation.statistics.comparison import compare_systems
from pbdmt.evaluation.statistics.significance import holm


def differences(*systems, metric="bleu", reference=REFERENCE, **options):
    """Each system is a list of its seeds' outputs. Returns the lines of all but the first."""
    named = [System(str(n), list(map(tuple, seeds))) for n, seeds in enumerate(systems)]
    metrics = [Metric(metric, "en", [reference])]
    outputs = ScoredOutputs("en", [reference])
    return compare_systems(outputs, named, metrics, **options).differences[1:]


def test_holms_method_on_its_textbook_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_among_many_equal_systems_luck_makes_no_winner():
    baseline = min((noisy(0.3, seed) for seed in range(100, 104)), key=bleu)
    lines = differences([baseline], *([noisy(0.3, seed)] for seed in range(30)))
    assert any(line.p_value < 0.05 for line in lines)
    assert {line.verdict for line in lines} == {"undecided"}


def bleu(output):
    return sacrebleu.corpus_bleu(output, [REFERENCE]).score


def test_a_gain_that_hangs_on_one_seed_is_undecided():
    seeds = [noisy(0.1), noisy(0.31)]
    (lucky,) = differences([noisy(0.3)], seeds[:1])
    (both,) = differences([noisy(0.3)], seeds)
    assert (lucky.verdict, lucky.covers_training) == ("better", False)
    assert (both.verdict, both.covers_training) == ("undecided", True)
    assert both.value == pytest.approx(np.mean(list(map(bleu, seeds))))
    assert both.deviation == pytest.approx(np.std(list(map(bleu, seeds)), ddof=1))


def test_a_stated_spread_covers_training_for_single_files():
    (line,) = differences([noisy(0.3)], [noisy(0.25)], seed_spread=5)
    assert (line.verdict, line.covers_training) == ("undecided", True)
    assert line.ci_high - line.delta > 2 * 5 * 2**0.5


def test_less_ter_is_better():
    (line,) = differences(
        [noisy(0.3)[:40]], [noisy(0.1)[:40]], metric="ter", reference=REFERENCE[:40]
    )
    assert line.delta < line.ci_high < 0
    assert line.verdict == "better"


def test_one_sentence_decides_nothing():
    (line,) = differences([["x"]], [REFERENCE[:1]], reference=REFERENCE[:1])
    assert line.verdict == "undecided"
