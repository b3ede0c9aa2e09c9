"""pbdmt plan."""

import json
import re

import pytest
from typer.testing import CliRunner

from pbdmt.cli.main import app
from pbdmt.errors import PbdmtError
from pbdmt.workflow.project import Project


def test_the_plan_command_counts_shared_models_once_and_follows_the_budget():
    def plan(*options):
        return CliRunner().invoke(app, ["plan", *options], catch_exceptions=False).stdout

    whole, tenth = (
        json.loads(plan("--study", "wmt14", "--json", "--tflops", "50", "--budget", b))
        for b in ("1", "0.1")
    )
    assert whole["total"]["gpu_hours"] < 7 * 24
    assert tenth["models"]["lm-en-de"]["flops"] == pytest.approx(
        whole["models"]["lm-en-de"]["flops"] / 10
    )
    demo = json.loads(plan("--json"))
    assert demo["total"]["flops"] < sum(table["flops"] for table in demo["tables"].values())
    assert re.search(r"\| pbd-mt-en-qaa +\| +[\d.]+ k \|", plan())


def planned(*options):
    return json.loads(CliRunner().invoke(app, ["plan", "--json", *options]).stdout)


def test_one_target_is_priced_alone_and_days_wait_for_the_teacher():
    whole = planned("--study", "demo")
    one = planned("ablation", "--study", "demo", "--gpus", "1")
    assert list(one["tables"]) == ["ablation"]
    assert one["total"]["flops"] == whole["tables"]["ablation"]["flops"] < whole["total"]["flops"]
    assert one["total"]["days"] == pytest.approx(one["total"]["gpu_hours"] / 24)

    # With so many GPUs, only the order of the jobs takes time.
    many = planned("ablation", "--study", "wmt14", "--gpus", "1000")
    teacher, student = (many["models"][name]["days"] for name in ("lm-en-de", "pbd-mt-en-de"))
    one_after_another = sum(model["days"] for model in many["models"].values())
    assert teacher + student <= many["total"]["days"] < one_after_another


def test_an_unknown_target_is_named():
    error = CliRunner().invoke(app, ["plan", "ablaton"]).exception
    assert "unknown table or figure 'ablaton'. Did you mean 'ablation'?" in str(error)


@pytest.mark.parametrize("study", ["paper", "paper_own", "paper_raw", "wmt14"])
def test_a_full_size_study_has_the_seeds_to_detect_the_papers_gain(study):
    limit = 1.8 if study == "wmt14" else 1.5
    assert planned("ablation", "--study", study)["tables"]["ablation"]["detectable_gain"] <= limit


def test_fewer_seeds_and_more_claims_detect_less_and_one_row_nothing():
    tables = planned("--study", "paper_own")["tables"]
    assert (
        tables["global_distillation"]["detectable_gain"] > 2 * tables["ablation"]["detectable_gain"]
    )
    assert tables["supervised"]["detectable_gain"] is None


def test_the_memory_is_near_that_of_real_runs():
    """These are an H100's peaks in docs/speed.md, and a CPU's resident memory."""
    measured = {
        "paper": {"lm": 11.2e9, "mrasp-parent": 10.8e9, "pbd-mt": 25.3e9},
        "americasnlp": {"transformer-es-cni": 0.57e9},
    }
    for study, peaks in measured.items():
        models = planned("--study", study)["models"]
        for name, peak in peaks.items():
            assert 0.85 < models[name]["memory_bytes"] / peak < 1.5, name


def test_what_cannot_fit_is_refused():
    with pytest.raises(PbdmtError, match=r"needs about \d.*--memory has 4.0"):
        CliRunner().invoke(app, ["plan", "--study=wmt14", "--memory=4"], catch_exceptions=False)


def test_table_6_waits_for_five_downloads_and_its_teacher_can_go_first():
    project = Project.load({"study": "paper_own", "only": "ablation"})
    assert len(project.downloads()) == 5
    teachers = project.models(project.run.only, translating=False)
    assert [folder.name for folder in teachers] == ["lm-en-de"]


def test_the_fallback_has_the_rows_of_paper_own():
    own, raw = (Project.load({"study": study}).plan.tables for study in ("paper_own", "paper_raw"))
    for name, table in raw.items():
        assert [row.system for row in table.rows] == [row.system for row in own[name].rows]
