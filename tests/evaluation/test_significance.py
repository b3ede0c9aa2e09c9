"""The paired bootstrap, against sacreBLEU's."""

import pytest
import sacrebleu
from evaluation.made_up import REFERENCE, noisy
from sacrebleu.significance import PairedTest

from pbdmt.evaluation.metrics import Metric
from pbdmt.evaluation.statistics.intervals import NO_VARIANCE, Uncertain, Variance
from pbdmt.evaluation.statistics.significance import estimate, resamples


def test_intervals_and_p_values_agree_with_sacrebleu():
    metric = Metric("bleu", "en", [REFERENCE])
    draws = resamples(len(REFERENCE))
    systems = [("base", noisy(0.2)), ("near", noisy(0.2, 1)), ("far", noisy(0.17))]
    base, *others = (estimate(metric, metric.statistics(lines), draws) for _, lines in systems)
    low, high = Uncertain(base, (), NO_VARIANCE, 0).interval
    theirs = sacrebleu.BLEU().corpus_score(systems[0][1], [REFERENCE], n_bootstrap=1000)
    assert (base.value, (high - low) / 2) == (
        pytest.approx(theirs.score),
        pytest.approx(theirs._ci, rel=0.15),
    )
    tested = PairedTest(
        systems, {"BLEU": sacrebleu.BLEU()}, [REFERENCE], test_type="ar", n_samples=2000
    )()[1]["BLEU"]
    assert [
        Uncertain(other - base, (), NO_VARIANCE, 0).p_value for other in others
    ] == pytest.approx([r.p_value for r in tested[1:]], abs=0.06)
    assert Uncertain(base - base, (), Variance(0.25, 4), 0).p_value == 1
