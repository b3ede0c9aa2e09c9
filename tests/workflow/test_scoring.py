"""Tables are made from stored statistics, and nothing is scored twice."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import sacrebleu
import tiny
from reporting.finished_run import ONLY_BASELINE, RESULTS, plant, rows
from reporting.finished_run import _a_finished_run as _a_finished_run

from pbdmt.evaluation import metrics
from pbdmt.evaluation.metrics.base import Scorer
from pbdmt.evaluation.metrics.chrf import Chrf
from pbdmt.evaluation.metrics.through_sacrebleu import SacreBleuScorer
from pbdmt.workflow.results.record import record
from pbdmt.workflow.results.report import update_report
from pbdmt.workflow.results.tables import make_table

ONLY_TWO_ROWS = dict.fromkeys(["PBD-MT w/o encoder loss", "PBD-MT w/o decoder loss"])
METRICS = ["bleu", "chrf", "tokenized_bleu", "compound_split_bleu"]


@pytest.fixture
def computed(monkeypatch):
    """The name of the metric, for each time that sacreBLEU reads a system's output."""
    names = []
    statistics = SacreBleuScorer.statistics

    def noting(scorer, hypotheses):
        names.append(scorer.name)
        return statistics(scorer, hypotheses)

    monkeypatch.setattr(SacreBleuScorer, "statistics", noting)
    return names


def test_a_scored_table_is_made_again_without_tokenizing(computed, monkeypatch):
    monkeypatch.delattr("pbdmt.evaluation.metrics.tokenized_bleu._moses_tokenizer")
    make_table(tiny.project(), "ablation")
    assert computed == []


def test_a_store_without_scores_gets_them_at_the_end_of_a_run(computed):
    project = tiny.project(rows=ONLY_TWO_ROWS)
    for folder in (RESULTS / "store").glob("scores.*"):
        shutil.rmtree(folder)
    shutil.rmtree(project.store["ablation.pbd-mt.en-qaa.seed1"])  # as if its job had failed
    update_report(project)
    assert {row["system"] for row in rows(RESULTS / "scores.csv")} == {"Transformer"}
    assert computed == METRICS
    assert not project.store["scores.ablation.pbd-mt.en-qaa.seed1"].exists()
    kept = project.store["scores.ablation.transformer.en-qaa.seed1"] / "test.en-qaa"
    assert {path.stem for path in kept.iterdir()} == set(METRICS)


def test_a_new_row_alone_is_scored(computed):
    project = tiny.project(rows={**ONLY_TWO_ROWS, "Transformer": {"seeds": [1, 2]}})
    tiny.build(project, "ablation.transformer.en-qaa.seed2")
    computed.clear()  # training scores the development set
    make_table(project, "ablation")
    assert computed == METRICS


def test_a_translation_that_came_out_otherwise_is_scored_again(computed):
    project = tiny.project(rows=ONLY_TWO_ROWS)
    plant(project, "pbd-mt", seed=1, wrong_lines=0)
    make_table(project, "ablation")
    assert computed == METRICS
    assert float(rows(RESULTS / "tables/ablation.csv")[1]["mean"]) == pytest.approx(100)


def test_a_new_version_of_a_metric_computes_only_that_one(computed, monkeypatch):
    update_report(tiny.project(rows=ONLY_TWO_ROWS))
    monkeypatch.setattr(Chrf, "version", 2)
    update_report(tiny.project(rows=ONLY_TWO_ROWS))
    assert computed == ["chrf", "chrf"]


class ExactMatch(Scorer):
    name = "exact_match"
    label = "exact, %"
    signature = "exact|case:mixed"

    def statistics(self, hypotheses):
        pairs = zip(hypotheses, self.references[0], strict=True)
        return np.array([[hypothesis == reference, 1.0] for hypothesis, reference in pairs])

    def from_counts(self, counts):
        return float(100 * counts[0] / counts[1])


def test_a_new_metric_is_one_class_in_the_list_and_redoes_no_other(computed, monkeypatch):
    project = tiny.project(rows=ONLY_TWO_ROWS)
    plant(project, "pbd-mt", seed=1, wrong_lines=3)
    make_table(project, "ablation")
    computed.clear()
    monkeypatch.setattr(metrics, "SCORERS", [*metrics.SCORERS, ExactMatch])
    update_report(tiny.project(rows=ONLY_TWO_ROWS))
    assert computed == []
    table = (RESULTS / "tables/ablation.md").read_text()
    assert re.search(r"(?s)exact, %.*PBD-MT +\| +75.0", table)


def test_the_record_uses_no_stored_statistics(computed):
    record(tiny.project(rows=ONLY_BASELINE))
    assert computed == METRICS


def test_no_leaked_line_counts_and_every_output_says_so():
    first = tiny.project()
    sides = {}
    for code in ("en", "qaa"):
        seen, unseen = (
            (first.store[name] / f"{code}.txt").read_text().splitlines()
            for name in ("train.en-qaa.clean", "test.en-qaa")
        )
        sides[code] = seen[:9] + unseen[:3]
        Path(code).write_text("\n".join(sides[code]) + "\n")
    project = tiny.project(
        rows=ONLY_BASELINE,
        corpora={"later": {"files": {"en": "en", "qaa": "qaa"}}},
        tables={"ablation": {"test": "later"}},
    )
    output = [*sides["qaa"][:10], "x", "x"]  # right wherever it has seen the answer
    folder = tiny.build(project)["ablation.transformer.en-qaa.seed1"]
    (folder / "later.txt").write_text("\n".join(output) + "\n")
    make_table(project, "ablation")
    update_report(project)
    bleu = rows(RESULTS / "scores.csv")[0]
    assert float(bleu["value"]) == pytest.approx(
        sacrebleu.corpus_bleu(output[9:], [sides["qaa"][9:]]).score
    )
    assert bleu["signature"].endswith("leaked lines left out:9")
    for name in ("tables/ablation.md", "tables/ablation.tex", "tables/ablation.csv", "report.html"):
        assert "9 lines of later en-qaa are in the training text" in (RESULTS / name).read_text()
