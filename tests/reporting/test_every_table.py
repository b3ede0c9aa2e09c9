"""What is scored, drawn and recorded of a study with every table."""

import csv
import shutil

import pytest
import tiny

from pbdmt.files.versioned import read_json
from pbdmt.workflow.results.record import record
from pbdmt.workflow.results.report import update_report

pytestmark = pytest.mark.slow


def test_scores_figures_and_the_record_of_every_table(whole):
    shutil.copytree(whole.folder / "results", "results")
    project = tiny.whole()
    for system, column, text in [("pbd-mt", "qaa-en", "en"), ("mrasp2", "en-qaa", "qaa")]:
        shutil.copy(
            whole.store["test.en-qaa"] / f"{text}.txt",
            project.store[f"supervised.{system}.all.seed1"] / column / "test.txt",
        )
    shutil.copy(
        whole.store["test.qaa-qab"] / "qab.txt",
        project.store["zero_shot.pbd-mt.all.seed1"] / "qaa-qab/test.txt",
    )
    shutil.copy(
        whole.store["test.en-qaa"] / "en.txt",
        project.store["zero_shot.pbd-mt.all.seed1"] / "qab-qaa/test.txt",
    )
    update_report(project)
    rows = csv.DictReader((project.results / "scores.csv").read_text().splitlines())
    value = {
        (r["table"], r["system"], r["direction"], r["metric"]): float(r["value"]) for r in rows
    }
    assert [
        value["zero_shot", "PBD-MT", d, "off_target"] for d in ("qaa-qab", "qab-qaa", "average")
    ] == [0, 1, 0.5]
    assert {key[3] for key in value if key[0] == "nat"} >= {"latency_ms", "batched_latency_ms"}
    assert {key[0] for key in value if key[3] == "compound_split_bleu"} == {"ablation"}
    claims = list(csv.DictReader((project.results / "claims.csv").read_text().splitlines()))
    assert len(claims) == sum(len(table.claims) for table in project.plan.tables.values())
    (into,) = [claim for claim in claims if "into English" in claim["claim"]]
    assert float(into["measured_delta"]) == pytest.approx(200, abs=5)

    matrix = read_json(whole.store["mask_matrix.probe"] / "probe.json")
    parts = matrix["parts"]
    assert parts.count("mask") == parts.count("target") > 0
    assert matrix["visible"] == [
        [int(q == k or part == "context") for k, part in enumerate(parts)]
        for q in range(len(parts))
    ]
    assert (project.results / "report.html").read_text().count("<img") == 3
    record(project)
    drawn = {path.stem for path in project.recorded.glob("figures/*.svg")}
    assert drawn == {"gains", "learning_curves", "global_distillation", "token_probabilities"}
