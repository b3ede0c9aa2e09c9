"""Tables, the report, the record and pruning."""

import csv
import gzip
import re
import shutil
from pathlib import Path

import pytest
import sacrebleu
import tiny
from tiny import PBD, TRANSFORMER

from pbdmt import PbdmtError
from pbdmt.experiments.planning import parse_study
from pbdmt.files import read_json, write_json
from pbdmt.reporting.tables import Grid, _latex_text, csv_text, markdown_grid
from pbdmt.workflow.assemble import assemble, make_table
from pbdmt.workflow.record import record

RESULTS, RECORDED = Path("results/tiny"), Path("results/recorded/tiny")
ONLY_BASELINE = dict.fromkeys(["PBD-MT", "PBD-MT w/o encoder loss", "PBD-MT w/o decoder loss"])


@pytest.fixture(autouse=True)
def _a_finished_run(built):
    shutil.copytree(built.folder / "results", "results")


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def plant(project, system, seed, wrong_lines):
    """Make a row's output the reference, with some lines wrong. Returns its BLEU."""
    reference = (project.store["test.en-qaa"] / "qaa.txt").read_text().splitlines()
    output = ["x"] * wrong_lines + reference[wrong_lines:]
    (project.store[f"ablation.{system}.en-qaa.seed{seed}"] / "test.txt").write_text(
        "\n".join(output) + "\n"
    )
    return sacrebleu.corpus_bleu(output, [reference]).score


def test_a_table_shows_mean_deviation_gain_and_the_teachers_compute():
    project = tiny.project(rows={"Transformer": {"seeds": [1, 2]}})
    store = tiny.build(project)
    one, two, pbd = (
        plant(project, "transformer", 1, 6),
        plant(project, "transformer", 2, 4),
        plant(project, "pbd-mt", 1, 0),
    )
    make_table(project, "ablation")
    mean, deviation = (one + two) / 2, abs(one - two) / 2**0.5
    text = re.sub(" +", " ", (RESULTS / "tables/ablation.md").read_text())
    assert f"| Transformer | {mean:.1f} ± {deviation:.1f} | | 2 |" in text
    assert f"| PBD-MT | 100.0 | +{pbd - mean:.1f} | 1 |" in text
    assert "synthetic" in text
    assert (
        rf"Transformer & {mean:.1f} $\pm$ {deviation:.1f}"
        in (RESULTS / "tables/ablation.tex").read_text()
    )
    seconds = sum(read_json(store[name] / "provenance.json")["seconds"] for name in (PBD, tiny.LM))
    assert float(rows(RESULTS / "tables/ablation.csv")[1]["core_minutes"]) == pytest.approx(
        seconds / 60, abs=1e-7
    )


def test_seeds_from_a_cpu_and_from_a_gpu_each_show_a_whole_run():
    project = tiny.project(rows={"PBD-MT": {"seeds": [1, 2, 3]}})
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
    (scored,) = assemble(project)
    assert [row[0] for row in scored.trials.rows] == 2 * ["Direct, en-qac"] + 2 * ["Direct, qac-en"]
    curves = (RESULTS / "figures/learning_curves.svg").read_text()
    assert ("direct-qac-en.tuned" in curves, ".trial" in curves) == (True, False)


def test_the_report_stands_alone_opens_with_verdicts_and_keeps_text_as_text():
    name = r"<b>50% & $x_1$ | \y</b>"
    project = tiny.project(
        rows={name: {"like": "Transformer"}}, description="<script>alert(1)</script>"
    )
    tiny.build(project)
    make_table(project, "ablation")
    assemble(project)
    page = (RESULTS / "report.html").read_text()
    assert re.findall(r'<h2 id="(\w+)"', page) == [
        "verdicts",
        "ablation",
        "gains",
        "curves",
        "samples",
        "data",
        "provenance",
    ]
    assert all(
        link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="([^"]*)"', page)
    )
    assert '<td class="text">published</td>' in page
    assert "<script" not in page
    assert "&lt;b&gt;50% &amp; $x_1$" in page
    assert r"\<b\>50% & \$x_1\$ \| \\y" in (RESULTS / "tables/ablation.md").read_text()
    assert (
        r"50\% \& \$x\_1\$ \textbar{} \textbackslash{}y"
        in (RESULTS / "tables/ablation.tex").read_text()
    )


def test_a_users_text_stays_text_in_markdown_latex_and_csv():
    assert markdown_grid(Grid(["a"], [["<b>|[x](y) $1 &amp; ~*"]])).splitlines()[2] == (
        r"| \<b\>\|\[x\](y) \$1 \&amp; \~\* |"
    )
    assert _latex_text(r"\input{a}_50% & $x$") == r"\textbackslash{}input\{a\}\_50\% \& \$x\$"
    written = csv_text(["a"], [["=1+1", "@b", 'c,"d"\n', -0.5]])
    assert list(csv.reader(written.splitlines(True)))[1] == ["'=1+1", "'@b", 'c,"d"\n', "-0.5"]


def test_the_record_merges_runs_from_two_machines_and_is_rebuilt_from_translations():
    first = tiny.project()
    source = (first.store["test.en-qaa"] / "en.txt").read_text().splitlines()[0]
    record(first)
    assemble(first)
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
    assemble(project)
    bleu = rows(RESULTS / "scores.csv")[0]
    assert float(bleu["value"]) == pytest.approx(
        sacrebleu.corpus_bleu(output[9:], [sides["qaa"][9:]]).score
    )
    assert bleu["signature"].endswith("leaked lines left out:9")
    for name in ("tables/ablation.md", "tables/ablation.tex", "tables/ablation.csv", "report.html"):
        assert "9 lines of later en-qaa are in the training text" in (RESULTS / name).read_text()


def test_after_a_failure_no_output_keeps_an_earlier_runs_scores():
    make_table(tiny.project(), "ablation")
    old = RESULTS / "translations/ablation/pbd-mt/test.en-qaa.seed1.txt"
    old.parent.mkdir(parents=True)
    old.write_text("old\n")
    assemble(tiny.project(vocabulary={"size": 140}))
    assert rows(RESULTS / "scores.csv") == []
    assert {row["mean"] for row in rows(RESULTS / "tables/ablation.csv")} == {""}
    assert re.search(r"PBD-MT +\| +missing", (RESULTS / "tables/ablation.md").read_text())
    assert not old.exists()


def test_a_trial_is_marked_and_replaces_no_full_run():
    full = tiny.project()
    shutil.copytree(full.store[PBD], RESULTS / "models" / PBD)
    assemble(full)
    before = (RESULTS / "scores.csv").read_text()
    trial = tiny.project({"budget": 0.5})
    tiny.build(trial)
    make_table(trial, "ablation")
    assemble(trial)
    assert (RESULTS / "scores.csv").read_text() == before
    folder = RESULTS / "trials/budget-0.5"
    assert all(path.is_relative_to(folder) for path in trial.tables() + trial.summaries)
    for name in ("scores.csv", "claims.csv", "tables/ablation.csv"):
        assert all("trial" in line for line in (folder / name).read_text().splitlines()[1:])


def test_a_study_that_extends_the_papers_keeps_its_published_scores():
    assert parse_study({"extends": "paper_raw"}, Path("mine.yaml")).full_size
    project = tiny.project(full_size=True)
    make_table(project, "ablation")
    assert "distance from the published" in (RESULTS / "tables/ablation.md").read_text()
