"""What a table shows: means, gains, compute, warnings and trials."""

import re
from pathlib import Path

import pytest
import tiny
from reporting.finished_run import ONLY_BASELINE, RESULTS, plant, rows
from reporting.finished_run import _a_finished_run as _a_finished_run
from tiny import PBD, TRANSFORMER

from pbdmt.files.versioned import read_json, write_json
from pbdmt.planning.study_files import parse_study
from pbdmt.workflow.results.report import update_report
from pbdmt.workflow.results.tables import current_table, make_table


def test_a_table_shows_mean_deviation_gain_and_the_teachers_compute():
    project = tiny.project(rows={"Transformer": {"seeds": [1, 2]}})
    store = tiny.build(project)
    one = plant(project, "transformer", seed=1, wrong_lines=6)
    two = plant(project, "transformer", seed=2, wrong_lines=4)
    pbd = plant(project, "pbd-mt", seed=1, wrong_lines=0)
    make_table(project, "ablation")
    mean = (one + two) / 2
    deviation = abs(one - two) / 2**0.5
    text = re.sub(" +", " ", (RESULTS / "tables/ablation.md").read_text())
    assert f"| Transformer | {mean:.1f} ± {deviation:.1f} | | 2 |" in text
    assert f"| PBD-MT | 100.0 | +{pbd - mean:.1f} | 1 |" in text
    assert "synthetic" in text
    latex = (RESULTS / "tables/ablation.tex").read_text()
    assert re.search(rf"Transformer & {mean:.1f}\S*\\pm{deviation:.1f}", latex)
    assert r"PBD-MT & \textbf{100.0}" in latex
    seconds = sum(read_json(store[name] / "provenance.json")["seconds"] for name in (PBD, tiny.LM))
    assert float(rows(RESULTS / "tables/ablation.csv")[1]["core_minutes"]) == pytest.approx(
        seconds / 60, abs=1e-7
    )


def test_a_mark_of_significance_agrees_with_the_verdict():
    project = tiny.project()
    plant(project, "transformer", seed=1, wrong_lines=8)
    plant(project, "pbd-mt", seed=1, wrong_lines=0)
    plant(project, "pbd-mt-w-o-encoder-loss", seed=1, wrong_lines=7)
    plant(project, "pbd-mt-w-o-decoder-loss", seed=1, wrong_lines=0)
    scored = current_table(project, project.plan.tables["ablation"])
    assert list(scored.results.findings["verdict"][:3]) == [
        "reproduced",
        "inconclusive",
        "reproduced",
    ]
    grid = scored.grid("bleu")
    assert grid.significant == grid.best == {(1, 1), (3, 1)}
    assert current_table(project, scored.table).grid("bleu") == grid  # from the kept results


def test_seeds_from_a_cpu_and_from_a_gpu_each_show_a_whole_run():
    project = tiny.project(rows={"PBD-MT": {"seeds": [1, 2, 3]}}, shared_teachers=True)
    store = tiny.build(project)
    costs = {tiny.LM: ("cpu", 1), PBD: ("cpu", 20), f"{PBD}.seed2": ("gpu", 2)}
    for name, (device, minutes) in (costs | {f"{PBD}.seed3": ("gpu", 4)}).items():
        path = store[name] / "provenance.json"
        write_json(path, read_json(path) | {"device": device, "seconds": 60 * minutes})
    make_table(project, "ablation")
    text = (RESULTS / "tables/ablation.md").read_text()
    assert "21.0 core-min or 1.0 core-min + 3.0 GPU-min" in text


@pytest.mark.parametrize(
    ("device", "warning"),
    [("cpu", "do not compare: New ran PBD-MT; Old ran Transformer, PBD-MT."), ("gpu", None)],
)
def test_a_table_says_which_rows_were_timed_on_another_make_of_device(device, warning):
    project = tiny.project(rows=dict.fromkeys(list(ONLY_BASELINE)[1:]))
    store = tiny.build(project)
    teacher = {"device": device, "hardware": "New"}
    for name in (TRANSFORMER, PBD, tiny.LM):
        path = store[name] / "provenance.json"
        write_json(path, read_json(path) | (teacher if name == tiny.LM else {"hardware": "Old"}))
    make_table(project, "ablation")
    found = re.search(r"do not compare: .*?\.", (RESULTS / "tables/ablation.md").read_text())
    assert (found and found[0]) == warning


@pytest.mark.parametrize(
    ("hardware", "warning"),
    [("CPU", "with it: CPU in bf16 ran PBD-MT; CPU in fp32 ran Transformer."), ("Other", None)],
)
def test_a_table_says_which_rows_one_make_of_device_trained_at_another_precision(hardware, warning):
    project = tiny.project(rows=dict.fromkeys(list(ONLY_BASELINE)[1:]))
    store = tiny.build(project)
    ran = {TRANSFORMER: (hardware, "fp32"), PBD: ("CPU", "bf16"), tiny.LM: ("CPU", "bf16")}
    for name, (where, precision) in ran.items():
        path = store[name] / "provenance.json"
        write_json(path, read_json(path) | {"hardware": where, "precision": precision})
    make_table(project, "ablation")
    found = re.search(r"with it: .*?\.", (RESULTS / "tables/ablation.md").read_text())
    assert (found and found[0]) == warning


def test_trials_say_which_of_a_rows_models_they_are_for_and_draw_no_curves():
    rates = {"tune": {"training.learning_rate": [0.001, 0.002]}}
    others = dict.fromkeys(["mBART", "mRASP", "mRASP2", "CeMAT", "PBD-MT"])
    table = {"directions": {"qac-en": tiny.SPLITS}, "rows": {"Direct": rates, **others}}
    tables = dict.fromkeys([*tiny.EVERY_TABLE["tables"], "ablation"]) | {"finetune": table}
    project = tiny.whole(tables=tables, figures=dict.fromkeys(tiny.EVERY_TABLE["figures"]))
    tiny.build(project)
    (scored,) = update_report(project)
    assert [row[0] for row in scored.trials.rows] == 2 * ["Direct, en-qac"] + 2 * ["Direct, qac-en"]
    curves = (RESULTS / "figures/learning_curves.svg").read_text()
    assert ("direct-qac-en.tuned" in curves, ".trial" in curves) == (True, False)


def test_a_study_that_extends_the_papers_keeps_its_published_scores():
    assert parse_study({"extends": "paper_raw"}, Path("mine.yaml")).full_size
    project = tiny.project(full_size=True)
    make_table(project, "ablation")
    assert "distance from the published" in (RESULTS / "tables/ablation.md").read_text()
