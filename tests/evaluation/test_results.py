"""From a table's runs to its frames of scores and claims."""

import numpy as np
import pytest
import sacrebleu
import tiny
from evaluation.made_up import PUBLISHED, REFERENCE, noisy

from pbdmt.evaluation.metrics import Metric, scorers_of
from pbdmt.evaluation.runs import RowRun
from pbdmt.evaluation.statistics.estimates import Estimates
from pbdmt.evaluation.statistics.results import Results, evaluate
from pbdmt.files.versioned import read_json, write_json
from pbdmt.study.model_settings import Training
from pbdmt.study.tables import Column

WMT14 = (Column("wmt14", "en-de"),)


def results(outputs, full_size=False, columns=WMT14, trial=False, facts=None):
    """`outputs` has each system's lines at each of its seeds."""
    ablation = tiny.project().plan.tables["ablation"]
    table = ablation.with_changes(columns=dict.fromkeys(columns, "x"))
    runs = [
        RowRun(system, seed, "", {}, facts or {}, dict.fromkeys(columns, lines))
        for system, seeds in outputs.items()
        for seed, lines in enumerate(seeds, 1)
    ]
    metrics = [Metric(scorer.name, "de", [REFERENCE]) for scorer in scorers_of(table)]
    estimates = Estimates(table, runs, lambda column: metrics, leaked={}, score_folders={})
    return evaluate(estimates, PUBLISHED, full_size=full_size, trial=trial)


@pytest.mark.parametrize(
    ("shares", "verdict"),
    [
        ([0.1], "reproduced"),
        ([0.3], "contradicted"),
        ([0.2], "inconclusive"),
        ([0.02, 0.25], "inconclusive"),
    ],
)
def test_verdicts(shares, verdict):
    """In the last case the mean gain is large, but it hangs on one seed."""
    baseline = [noisy(0.2, seed) for seed, _ in enumerate(shares, 1)]
    (finding,) = results(
        {"Transformer": baseline, "PBD-MT": [noisy(share) for share in shares]}
    ).findings.itertuples()
    assert (finding.verdict, finding.seeds, finding.published_delta) == (verdict, len(shares), 1.8)
    bleu = [
        np.mean([sacrebleu.corpus_bleu(x, [REFERENCE]).score for x in row])
        for row in (map(noisy, shares), baseline)
    ]
    assert finding.measured_delta == pytest.approx(bleu[0] - bleu[1])


def test_neither_a_trial_nor_a_row_that_stopped_early_decides_a_claim():
    outputs = {"Transformer": [noisy(0.2)], "PBD-MT": [noisy(0.1)]}
    curve = [{"step": 1, "loss": 6.0, "bleu": 5.0}, {"step": 2, "loss": 3.0, "bleu": 20.0}]

    def job(weight_decay):
        training = Training(steps=2000, batch_tokens=1, learning_rate=0.01)
        settings = {"training": training.model_dump() | {"weight_decay": weight_decay}}
        noted = {"metrics": {"validations": curve}, "provenance": {"settings": settings}}
        return {"stage": "train_model", "key": "k", "only_tried": False, **noted}

    steep = job(weight_decay=0.05)
    annealed = job(weight_decay=0.5)
    verdicts = [
        results(outputs, **how).findings["verdict"][0]
        for how in ({"facts": {tiny.LM: steep}}, {"trial": True}, {"facts": {tiny.PBD: steep}})
    ]
    assert verdicts == ["reproduced", "inconclusive", "inconclusive"]
    assert results(outputs, facts={tiny.PBD: annealed}).findings["verdict"][0] == "reproduced"


def test_a_scores_interval_and_p_value_cover_trainings_luck():
    """On the same output the test set has no luck to give, but another seed would differ."""
    lines = [*REFERENCE[:-1], "x"]
    scores = results({"Transformer": [lines], "PBD-MT": [REFERENCE]}).scores
    (perfect,) = scores.query("system == 'PBD-MT' and metric == 'bleu'").itertuples()
    assert (perfect.ci_low, perfect.ci_high) == pytest.approx((100 - 2.776 * 0.5, 100), abs=1e-3)
    assert perfect.p_value > 0.5


@pytest.mark.parametrize(
    ("full_size", "published"),
    [(False, []), (True, [("tokenized_bleu", 27.3), ("compound_split_bleu", 27.3)])],
)
def test_published_scores_appear_only_at_full_size(full_size, published):
    scores = results({"Transformer": [noisy(0.2)]}, full_size).scores
    assert list(scores.set_index("metric")["published"].dropna().items()) == published


def test_the_average_is_a_row():
    scores = results(
        {"Transformer": [noisy(0.2)]}, columns=(Column("a", "en-de"), Column("b", "en-de"))
    ).scores
    first, _, average = scores.query("metric == 'bleu'").itertuples()
    assert (average.direction, average.value) == ("average", pytest.approx(first.value))
    assert average.ci_high - average.ci_low < 0.85 * (first.ci_high - first.ci_low)


@pytest.mark.parametrize("outputs", [{}, {"Transformer": [noisy(0.2)], "PBD-MT": [noisy(0.1)]}])
def test_results_come_back_from_json_unchanged(outputs, tmp_path):
    before = results(outputs)
    write_json(tmp_path / "kept.json", before.as_lines())
    after = Results.from_lines(**read_json(tmp_path / "kept.json"))
    assert after.scores.equals(before.scores)
    assert after.findings.equals(before.findings)
