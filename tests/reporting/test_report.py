"""The page, and the files beside it that sum up a study."""

import re
import shutil

import tiny
from reporting.finished_run import ONLY_BASELINE, RESULTS, plant, rows
from reporting.finished_run import _a_finished_run as _a_finished_run
from tiny import PBD

from pbdmt.workflow.results.report import update_report
from pbdmt.workflow.results.tables import make_table


def test_the_report_stands_alone_and_keeps_text_as_text():
    name = r"<b>50% & $x_1$ | \y</b>"
    project = tiny.project(
        rows={name: {"like": "Transformer"}}, description="<script>alert(1)</script>"
    )
    tiny.build(project)
    make_table(project, "ablation")
    update_report(project)
    page = (RESULTS / "report.html").read_text()
    assert all(
        link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="([^"]*)"', page)
    )
    assert "<script" not in page
    assert "The paper's central claim" in page
    assert "&lt;b&gt;50% &amp; $x_1$" in page
    assert r"\<b\>50% & \$x_1\$ \| \\y" in (RESULTS / "tables/ablation.md").read_text()
    assert (
        r"50\% \& \$x\_1\$ \textbar{} \textbackslash{}y"
        in (RESULTS / "tables/ablation.tex").read_text()
    )


def test_after_a_failure_no_output_keeps_an_earlier_runs_scores():
    make_table(tiny.project(), "ablation")
    old = RESULTS / "translations/ablation/pbd-mt/test.en-qaa.seed1.txt"
    old.parent.mkdir(parents=True)
    old.write_text("old\n")
    update_report(tiny.project(vocabulary={"size": 140}))
    assert rows(RESULTS / "scores.csv") == []
    assert {row["mean"] for row in rows(RESULTS / "tables/ablation.csv")} == {""}
    assert re.search(r"PBD-MT +\| +missing", (RESULTS / "tables/ablation.md").read_text())
    assert not old.exists()


def test_a_trial_is_marked_and_replaces_no_full_run():
    full = tiny.project()
    shutil.copytree(full.store[PBD], RESULTS / "models" / PBD)
    update_report(full)
    before = (RESULTS / "scores.csv").read_text()
    trial = tiny.project({"budget": 0.5})
    tiny.build(trial)
    make_table(trial, "ablation")
    update_report(trial)
    assert (RESULTS / "scores.csv").read_text() == before
    folder = RESULTS / "trials/budget-0.5"
    assert all(path.is_relative_to(folder) for path in trial.tables() + trial.summaries)
    for name in ("scores.csv", "claims.csv", "tables/ablation.csv"):
        assert all("trial" in line for line in (folder / name).read_text().splitlines()[1:])


def test_the_same_results_give_the_same_files():
    """Or the recorded figures would change with every rebuild."""
    project = tiny.project()
    update_report(project)
    first = [path.read_bytes() for path in project.summaries]
    update_report(project)
    assert [path.read_bytes() for path in project.summaries] == first
    assert "<dc:date>" not in (RESULTS / "figures/gains.svg").read_text()


def first_screen():
    page = (RESULTS / "report.html").read_text()
    answers = page[page.index('<dl class="answers">') : page.index("</dl>")]
    return " ".join(re.sub("<[^>]*>", "", answers).split())


def test_an_unfinished_central_claim_still_leads_and_is_shown_as_missing():
    project = tiny.project()
    shutil.rmtree(project.store["ablation.pbd-mt.en-qaa.seed1"])
    update_report(project)
    assert re.search("central claim.* missing It has no verdict until both PBD-MT", first_screen())


def test_a_study_without_claims_opens_with_its_best_score():
    project = tiny.project(rows=ONLY_BASELINE)
    bleu = plant(project, "transformer", seed=1, wrong_lines=3)
    update_report(project)
    assert f"Transformer, with {bleu:.1f} BLEU" in first_screen()


def test_a_tuned_row_has_a_figure_of_its_trials():
    project = tiny.project(rows={"Transformer": {"tune": {"network.dropout": [0.1, 0.4]}}})
    tiny.build(project)
    update_report(project)
    assert RESULTS / "figures/trials.pdf" in project.summaries
    assert "dropout 0.4" in (RESULTS / "figures/trials.svg").read_text()
    assert '<figure class="trials">' in (RESULTS / "report.html").read_text()
