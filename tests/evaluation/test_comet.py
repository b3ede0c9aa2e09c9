"""Real COMET, in its own environment, with a small checkpoint whose weights are random."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
from evaluation.made_up import REFERENCE, noisy
from reporting.finished_run import ONLY_BASELINE, RESULTS, rows

from pbdmt import PbdmtError
from pbdmt.cli.compare import compare
from pbdmt.cli.score import chosen_metrics
from pbdmt.corpus.text import write_lines
from pbdmt.workflow.results.report import update_report

ENVIRONMENT = Path(os.environ.get("PBDMT_COMET_ENV", tiny.ROOT / ".comet"))
pytestmark = [
    pytest.mark.slow,
    pytest.mark.long,
    pytest.mark.skipif(not ENVIRONMENT.is_dir(), reason="needs `make comet`"),
]

COMET_SCORE_IN_FP32 = """
from comet.cli.score import score_command
from comet.models import CometModel
CometModel.half = lambda model: model
score_command()
"""


def run(program, *arguments):
    environment = tiny.environment(PYTHONPATH="")
    subprocess.run([ENVIRONMENT / "bin" / program, *arguments], check=True, env=environment)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("comet") / "small"
    run("python", Path(__file__).with_name("small_comet.py"), folder)
    return folder


def test_scores_are_those_of_comets_own_command(model, capsys):
    texts = {"src": noisy(0.9), "ref": REFERENCE, "a": noisy(0.5), "b": noisy(0.1)}
    for name, lines in texts.items():
        write_lines(Path(name), [line[: 3 + n] for n, line in enumerate(lines[:20])])
    files = ["-s", "src", "-r", "ref", "-t", "a", "b", "--to_json", "theirs.json"]
    run(
        "python",
        "-c",
        COMET_SCORE_IN_FP32,
        *files,
        "--model",
        model / "checkpoints/model.ckpt",
        "--gpus",
        "0",
    )
    theirs = json.loads(Path("theirs.json").read_text())
    expected = {name: [line["COMET"] for line in theirs[name]] for name in "ab"}
    assert np.std(expected["a"]) > 1e-3

    options = {"metric_names": [f"comet:{model}"], "comet_env": ENVIRONMENT, "as_json": True}
    compare("a", ["b"], [Path("ref")], "en", Path("src"), html=Path("page.html"), **options)
    lines = json.loads(capsys.readouterr().out)
    means = [np.mean(expected[name]) for name in "ab"]
    assert [line["value"] for line in lines] == pytest.approx(means, abs=1e-6)
    assert "|comet:2.2.7" in lines[0]["signature"]


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("ran").absolute(),)


@pytest.mark.parametrize("kind", ["pickle", "instantiator"])
def test_a_checkpoint_that_holds_code_is_refused(model, kind):
    settings = {"x": Trap()} if kind == "pickle" else {"_instantiator": "builtins.print"}
    torch.save(
        {"hyper_parameters": settings}, shutil.copytree(model, kind) + "/checkpoints/model.ckpt"
    )
    (metric,) = chosen_metrics([f"comet:{kind}"], "en", [["a"]], ["b"], ENVIRONMENT)
    with pytest.raises(PbdmtError, match="holds code"):
        metric.score(["c"])
    assert not Path("ran").exists()


def test_in_a_study_only_the_tables_own_job_runs_comet(model, built):
    shutil.copytree(built.folder / "results", "results")
    config = {"comet_env": str(ENVIRONMENT)}
    project = tiny.project(config, rows=ONLY_BASELINE, metrics=[f"comet:{model}"])
    update_report(project)
    assert "comet-small" not in {row["metric"] for row in rows(RESULTS / "scores.csv")}

    # Without `comet_env`, the rule locate_comet finds it, as it does under --sdm conda.
    tiny.snakemake("ablation", env={"PATH": f"{os.environ['PATH']}:{ENVIRONMENT / 'bin'}"})
    (line,) = [row for row in rows(RESULTS / "scores.csv") if row["metric"] == "comet-small"]
    assert float(line["ci_low"]) < float(line["value"]) < float(line["ci_high"])
    assert "COMET-small" in (RESULTS / "tables/ablation.md").read_text()
