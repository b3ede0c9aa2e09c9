"""From a table's runs to its frames of scores and claims."""

import numpy as np
import pytest
import sacrebleu
import tiny
from evaluation.made_up import PUBLISHED, REFERENCE, noisy

from pbdmt.errors import PbdmtError
from pbdmt.evaluation.metrics import Metric, scorers_of
from pbdmt.evaluation.runs import RowRun
from pbdmt.evaluation.statistics.estimates import Estimates
from pbdmt.evaluation.statistics.results import Results, evaluate
from pbdmt.evaluation.statistics.significance import resamples
from pbdmt.files.versioned import read_json, write_json
from pbdmt.study.model_settings import Training
from pbdmt.study.tables import Column

WMT14 = (Column("wmt14", "en-de"),)


def results(outputs, full_size=False, columns=WMT14, trial=False, facts=None, claims=()):
    """`outputs` has each system's lines at each of its seeds."""
    ablation = tiny.project(tables={"ablation": {"claims": list(claims)}}).plan.tables["ablation"]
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
        metrics = {"validations": curve, "parameters": 9}
        noted = {"metrics": metrics, "provenance": {"settings": settings | {"data": []}}}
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


def test_directions_that_share_their_sentences_are_no_larger_a_test_set():
    columns = (Column("a", "en-de"), Column("b", "en-de"))
    outputs = {"Transformer": [noisy(0.2)], "PBD-MT": [noisy(0.1)]}
    both = results(outputs, columns=columns)
    first, _, average = both.scores.query("metric == 'bleu'")[:3].itertuples()
    assert (average.direction, average.value) == ("average", pytest.approx(first.value))
    assert average.ci_high == pytest.approx(first.ci_high)
    assert both.findings["ci_low"][0] == pytest.approx(results(outputs).findings["ci_low"][0])


def test_unrelated_test_sets_of_one_size_add_up():
    random = np.random.default_rng(0)
    first, second = (
        resamples(400) @ random.normal(size=400),
        resamples(400) @ random.normal(size=400),
    )
    assert np.var(first + second) == pytest.approx(np.var(first) + np.var(second), rel=0.15)


NO_ENCODER, NO_DECODER = "PBD-MT w/o encoder loss", "PBD-MT w/o decoder loss"
FOUR_ROWS = {
    "Transformer": [noisy(0.2)],
    "PBD-MT": [noisy(0.165, 1)],
    NO_ENCODER: [noisy(0.165, 1)],
    NO_DECODER: [noisy(0.2, 2)],
}


def test_claims_are_corrected_as_in_compare_but_for_the_central_one():
    """Two rows have the same output, so only the correction can tell their claims apart."""
    scored = results(FOUR_ROWS)
    central, alike, *others = scored.findings.itertuples()
    assert (central.ci_low, central.ci_high) == (alike.ci_low, alike.ci_high)
    assert alike.p_adjusted > 3 * central.p_adjusted
    assert len(others) == 4
    assert alike.p_adjusted <= 5 * central.p_adjusted * (1 + 1e-9)
    leads = scored.leads.query("metric == 'bleu'").set_index("system")["p_value"]
    assert leads["PBD-MT"] == pytest.approx(central.p_adjusted)
    assert leads[NO_ENCODER] == pytest.approx(2 * central.p_adjusted)


def test_a_users_central_claim_takes_the_place_of_the_tables():
    mine = {"better": NO_ENCODER, "worse": "Transformer", "text": "Mine", "central": True}
    before = results(FOUR_ROWS).findings["p_adjusted"][0]
    after = results(FOUR_ROWS, claims=[mine]).findings.set_index("claim")["p_adjusted"]
    assert after["Mine"] == pytest.approx(before)
    assert after["PBD-MT beats the Transformer"] > 3 * before
    with pytest.raises(PbdmtError, match="only one claim"):
        results(FOUR_ROWS, claims=[mine, mine | {"text": "Another"}])


@pytest.mark.parametrize(("share", "inside"), [(0.19, "yes"), (0.05, "no")])
def test_a_verdict_says_whether_the_published_gain_is_in_the_interval(share, inside):
    outputs = {"Transformer": [noisy(0.2)], "PBD-MT": [noisy(share)]}
    (finding,) = results(outputs).findings.itertuples()
    assert finding.published_inside == inside
    assert (finding.ci_low <= 1.8 <= finding.ci_high) == (inside == "yes")


@pytest.mark.parametrize("outputs", [{}, {"Transformer": [noisy(0.2)], "PBD-MT": [noisy(0.1)]}])
def test_results_come_back_from_json_unchanged(outputs, tmp_path):
    before = results(outputs)
    write_json(tmp_path / "kept.json", before.as_lines())
    after = Results.from_lines(**read_json(tmp_path / "kept.json"))
    assert after.scores.equals(before.scores)
    assert after.findings.equals(before.findings)
