"""Merging runs into the record, and rebuilding it from their translations."""

import gzip
import shutil
from pathlib import Path

import pytest
import tiny
from reporting.finished_run import ONLY_BASELINE, RECORDED, RESULTS, rows
from reporting.finished_run import _a_finished_run as _a_finished_run
from tiny import PBD, TRANSFORMER

from pbdmt import PbdmtError
from pbdmt.files.versioned import read_json
from pbdmt.workflow.results.record import record
from pbdmt.workflow.results.report import update_report


def test_the_record_merges_runs_from_two_machines_and_is_rebuilt_from_translations():
    first = tiny.project()
    source = (first.store["test.en-qaa"] / "en.txt").read_text().splitlines()[0]
    record(first)
    update_report(first)
    assert rows(RECORDED / "scores.csv") == rows(RESULTS / "scores.csv")
    assert source in (RESULTS / "report.html").read_text()
    assert source not in (RECORDED / "report.html").read_text()
    made = read_json(RECORDED / "runs/ablation/pbd-mt.seed1.json")["made_from"][PBD]["provenance"]
    assert {"settings", "commit", "hardware", "seconds"} <= set(made)

    shutil.rmtree(RESULTS)
    tiny.build(second := tiny.project({"seeds": [2]}, rows=ONLY_BASELINE))
    record(second)
    assert len({(row["system"], row["seed"]) for row in rows(RECORDED / "scores.csv")}) == 5

    reference = (second.store["test.en-qaa"] / "qaa.txt").read_bytes()
    (RECORDED / "translations/ablation/pbd-mt/test.en-qaa.seed1.txt.gz").write_bytes(
        gzip.compress(reference)
    )
    record(tiny.project())
    assert rows(RECORDED / "claims.csv")[0]["verdict"] == "reproduced"


def test_a_row_that_one_table_recorded_serves_another_without_its_model():
    record(tiny.project())
    splits = {"direction": "en-qaa", "train": "train", "dev": "dev", "test": "test"}
    later = tiny.project(tables={"global_distillation": splits})
    for name, spec in later.plan.specs.items():
        if spec.stage in ("train_model", "translate"):
            shutil.rmtree(later.store[name], ignore_errors=True)
    record(later)
    lent = RECORDED / "runs/global_distillation"
    assert {path.name for path in lent.iterdir()} == {"transformer.seed1.json", "global.seed1.json"}
    for ours, theirs in (("transformer", "transformer"), ("global", "pbd-mt")):
        one, other = (
            (RECORDED / "translations" / row / "test.en-qaa.seed1.txt.gz").read_bytes()
            for row in (f"global_distillation/{ours}", f"ablation/{theirs}")
        )
        assert one == other
    assert "provenance" in read_json(lent / "global.seed1.json")["made_from"][PBD]


@pytest.mark.parametrize("model", [PBD, tiny.LM])
def test_a_deleted_model_never_lowers_the_recorded_compute_unsaid(model):
    project, table = tiny.project(), RECORDED / "tables/ablation.md"
    project.store[model].rename("aside")
    record(project)
    assert f"Seed 1 of PBD-MT was recorded without {model}, so" in table.read_text()

    Path("aside").rename(project.store[model])
    record(project)
    whole = table.read_text()
    assert "recorded without" not in whole

    shutil.rmtree(project.store[model])
    record(project)
    assert table.read_text() == whole


def test_the_record_refuses_trials_and_mixed_settings_and_flags_outdated_rows():
    record(tiny.project())
    with pytest.raises(PbdmtError, match="Leave out `budget`"):
        record(tiny.project({"budget": 0.5}))
    changed = tiny.project(
        {"seeds": [2]}, rows=ONLY_BASELINE, models={TRANSFORMER: {"network": {"dropout": 0.3}}}
    )
    record(changed)
    assert (
        "Transformer was recorded with settings that"
        in (RECORDED / "tables/ablation.md").read_text()
    )
    tiny.build(changed)
    with pytest.raises(PbdmtError, match="seed 1 of Transformer was recorded with other settings"):
        record(changed)


def test_a_recorded_run_is_not_replaced_unasked():
    record(tiny.project())
    before = (RECORDED / "runs/ablation/transformer.seed1.json").read_text()
    shorter = {"rows": ONLY_BASELINE, "models": {TRANSFORMER: {"training": {"steps": 2}}}}
    tiny.build(tiny.project(**shorter))
    with pytest.raises(PbdmtError, match="add replace=true"):
        record(tiny.project(**shorter))
    assert (RECORDED / "runs/ablation/transformer.seed1.json").read_text() == before
    record(tiny.project({"replace": True}, **shorter))
    run = read_json(RECORDED / "runs/ablation/transformer.seed1.json")
    assert run["made_from"][TRANSFORMER]["metrics"]["steps"] == 2


def test_a_recorded_run_is_refused_against_another_test_set():
    record(tiny.project())
    scores = (RECORDED / "scores.csv").read_text()
    changed = tiny.project(corpora={"test": {"generated": {"seed": 9}}})
    tiny.build(changed, "test.en-qaa")
    with pytest.raises(PbdmtError, match="recorded for another text of test en-qaa"):
        record(changed)
    assert (RECORDED / "scores.csv").read_text() == scores


def methods_without(*systems, **config):
    rows_left_out = dict.fromkeys(["Both directions", "Combined", "Ensemble", *systems])
    table = {"directions": {"en-qaa": tiny.SPLITS}, "rows": rows_left_out}
    project = tiny.project(config, tables={"methods": table})
    tiny.build(project)
    return project


def test_the_scores_that_chose_the_best_model_are_recorded_and_not_lost_unasked():
    recorded = RECORDED / "choices/best.json"
    record(methods_without("R-Drop"))
    assert list(read_json(recorded)["scores"]) == ["Transformer", "PBD-MT"]

    more_rows = methods_without()
    record(more_rows)
    choice = read_json(more_rows.store["best"] / "choice.json")
    assert read_json(recorded) == choice

    with pytest.raises(PbdmtError, match="a development score for R-Drop"):
        record(methods_without("R-Drop"))
    assert read_json(recorded) == choice
    record(methods_without("R-Drop", replace=True))
    assert list(read_json(recorded)["scores"]) == ["Transformer", "PBD-MT"]
