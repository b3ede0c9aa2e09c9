"""The real Snakemake, run as a user runs it."""

import contextlib
import csv
import fnmatch
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import tiny
from tiny import PBD, TRANSFORMER, snakemake

from pbdmt import PbdmtError, Translator
from pbdmt.cli.store import store
from pbdmt.files.versioned import write_json
from pbdmt.workflow.project import Project
from pbdmt.workflow.status import job_status

pytestmark = pytest.mark.slow

RESULTS = Path("results/tiny")
MODEL = f"results/tiny/models/{TRANSFORMER}"
TWO_ROWS = {"PBD-MT w/o encoder loss": None, "PBD-MT w/o decoder loss": None}


def jobs(output, rule):
    """The store entries that a rule made, or would make."""
    return sorted(
        re.findall(
            rf"rule {rule}:\n(?:    .*\n)*?    wildcards: study=\S+, entry=(\S+)-\w+\n", output
        )
    )


def trained(output):
    rules = ("pretrain_lm", "train_model", "train_pbd_mt", "finetune_model", "train_nat")
    return sorted(name for rule in rules for name in jobs(output, rule))


def study(**changes):
    tiny.write_study(Path.cwd(), rows=TWO_ROWS, **changes)


def rows(name):
    return list(csv.DictReader((RESULTS / name).read_text().splitlines()))


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first run, é")
    with contextlib.chdir(folder):
        study()
        return folder, snakemake()


@pytest.fixture
def finished(first_run):
    shutil.copytree(first_run[0], Path.cwd(), dirs_exist_ok=True)
    return first_run[1]


def test_one_command_makes_the_public_layout(finished):
    assert trained(finished) == [tiny.LM, PBD, TRANSFORMER]
    assert "| PBD-MT " in finished
    assert "Report: results/tiny/report.html" in finished
    public = [
        "tables/ablation.md",
        "tables/ablation.csv",
        "tables/ablation.tex",
        "figures/gains.svg",
        "figures/gains.png",
    ]
    assert all((RESULTS / name).stat().st_size for name in public)
    assert (RESULTS / "translations/ablation/pbd-mt/test.en-qaa.seed1.txt").read_text().count(
        "\n"
    ) == 12
    assert (
        ",".join(rows("scores.csv")[0]) == "table,system,test_set,direction,seed,metric,value,"
        "ci_low,ci_high,p_value,published,signature"
    )
    assert (
        ",".join(rows("claims.csv")[0])
        == "table,claim,published_delta,measured_delta,ci_low,ci_high,seeds,verdict,source,"
        "p_adjusted,published_inside,pairs,parameters,teachers"
    )
    ran = set(re.findall(r"rule (\w+):", finished)) - {"all"}
    assert len(list(RESULTS.glob("store/scores.*/test.en-qaa/bleu.npz"))) == 2
    assert (
        {p.name for p in (RESULTS / "logs").iterdir()}
        == {p.name for p in (RESULTS / "benchmarks").iterdir()}
        == ran
    )


def test_a_run_without_the_first_seed_ends_by_naming_its_own_model(finished):
    output = snakemake(f"{MODEL}.seed2", config=["seeds=[2]"])
    assert f"pbdmt translate {MODEL}.seed2 < input.txt" in output


def test_a_model_works_when_copied_away(finished):
    expected = (RESULTS / "translations/ablation/transformer/test.en-qaa.seed1.txt").read_text()
    source = next((RESULTS / "store").glob("test.*/en.txt")).read_text().splitlines()
    subprocess.run(["cp", "-R", MODEL, "elsewhere"], check=True)
    shutil.rmtree("results")
    assert (
        Translator.load("elsewhere", exact=True).translate(source, beam=2) == expected.splitlines()
    )


def test_a_second_run_does_nothing_even_with_other_cores_and_newer_scripts(finished):
    for path in RESULTS.rglob("*"):
        os.utime(path, ns=(0, path.stat().st_mtime_ns - 10**18))  # thirty years before the scripts
    assert "Nothing to be done" in snakemake("--cores", "16")


def test_changes_redo_only_what_they_touch_and_going_back_redoes_nothing(finished):
    original = [Path(MODEL, "model.safetensors").read_bytes(), rows("scores.csv")]
    study(decoding={"beam": 3})
    output = snakemake("-n")
    assert (trained(output), len(jobs(output, "translate"))) == ([], 2)

    study(models={TRANSFORMER: {"training": {"learning_rate": 0.02}}})
    output = snakemake("ablation")
    assert trained(output) == [TRANSFORMER]
    assert jobs(output, "translate") == ["ablation.transformer.en-qaa.seed1"]
    assert Path(MODEL, "model.safetensors").read_bytes() != original[0]

    study()
    output = snakemake("ablation")
    assert trained(output) == jobs(output, "translate") == []
    assert [Path(MODEL, "model.safetensors").read_bytes(), rows("scores.csv")] == original


def test_a_published_model_is_a_copy(finished):
    (stored,) = (RESULTS / "store").glob(f"{TRANSFORMER}-*/model.safetensors")
    before = stored.read_bytes()
    assert not stored.samefile(Path(MODEL, "model.safetensors"))
    Path(MODEL, "model.safetensors").write_bytes(b"other")
    assert stored.read_bytes() == before


def test_a_forced_teacher_has_its_students_made_again(finished):
    (teacher,) = (RESULTS / "store").glob(f"{tiny.LM}-*")
    output = snakemake("-n", "--forcerun", str(teacher))
    assert trained(output) == [tiny.LM, PBD]
    assert jobs(output, "translate") == ["ablation.pbd-mt.en-qaa.seed1"]

    (teacher / ".snakemake_timestamp").touch()  # as if it had been made again, alone
    assert trained(snakemake("-n")) == []  # its weights are the same
    write_json(teacher / ".lineage.json", {teacher.name.rpartition("-")[2]: "other weights"})
    assert trained(snakemake("-n")) == [PBD]


def test_a_renamed_study_trains_nothing(finished):
    Path("tiny.yaml").rename("other.yaml")
    output = snakemake("-n", config=["study=other.yaml"])
    assert "rule score_table" in output
    assert trained(output) == jobs(output, "translate") == []


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_killing_pbdmt_run_saves_and_stops_training(finished, how):
    study(models={TRANSFORMER: {"training": {"steps": 10**6}}})
    command = [Path(sys.executable).with_name("pbdmt"), "run", "--config", "study=tiny.yaml"]
    with subprocess.Popen(
        command, env=tiny.environment(), stderr=subprocess.PIPE, text=True
    ) as run:
        while not list(RESULTS.glob("resume/*/steps.jsonl")):
            assert run.poll() is None
            time.sleep(0.1)
        started = psutil.Process(run.pid).children(recursive=True)
        try:
            with pytest.raises(PbdmtError, match="a run is using"):
                store(study="tiny.yaml", prune=True)
            run.send_signal(how)
            said = run.communicate(timeout=120)[1]  # until all that hold the pipe have ended
        finally:
            for process in started:
                with contextlib.suppress(psutil.Error):
                    process.kill()
    (step,) = re.findall(r"saved after step (\d+) of 1000000, when asked to stop", said)
    assert list(RESULTS.glob(f"resume/*/step-{step}.safetensors"))
    assert "Traceback" not in said
    assert not list(Path().glob(".snakemake/locks/*"))


def test_deleted_data_is_made_again_and_retrains_nothing(finished):
    shutil.rmtree(next((RESULTS / "store").glob("train.*.tokens-*")))
    output = snakemake("data", "train", "-n")
    assert (len(jobs(output, "encode")), trained(output)) == (1, [])


def test_report_trains_nothing_and_shows_what_is_missing(finished):
    study(models={PBD: {"training": {"learning_rate": 0.02}}})
    assert trained(snakemake("report")) == []
    assert {row["system"] for row in rows("scores.csv")} == {"Transformer"}
    assert rows("claims.csv") == []
    assert ">missing<" in (RESULTS / "report.html").read_text()
    study()
    snakemake("ablation")
    assert len(rows("claims.csv")) == 1


def test_report_and_record_run_every_time(finished):
    snakemake("report", "record")
    pages = [RESULTS / "report.html", Path("results/recorded/tiny/report.html")]
    for page in pages:
        page.unlink()
    assert set(re.findall(r"rule (\w+):", snakemake("report", "record"))) == {"report", "record"}
    assert all(page.exists() for page in pages)
    printed = snakemake("record")
    assert re.findall(r"\S+/report.html", printed) == [str(pages[1])]


# Python imports this into every process, and the run's only job is training. It kills that job, as
# an out-of-memory killer would, or Snakemake with it, as a power cut would.
SABOTAGE = """
import os, signal, sys
if "run_spec" in sys.orig_argv[-1]:
    from pbdmt.training import resume, trainer
    def die():
        os.kill(-os.getpgrp() if os.environ["KILL"] == "all" else os.getpid(), signal.SIGKILL)
    def rate(optimiser, *arguments, step=trainer.Optimiser.step):
        if optimiser.state["embeddings.shared.step"] == 4:
            die()
        return step(optimiser, *arguments)
    def save(tensors, path, *arguments, whole=resume.save_tensors):
        whole(tensors, path, *arguments)
        if "step-6" in path.name:
            os.truncate(path, 1000)
            die()
    if os.environ["WHEN"] == "step":
        trainer.Optimiser.step = rate
    else:
        resume.save_tensors = save
"""


@pytest.mark.parametrize(("when", "whom"), [("step", "job"), ("save", "all")])
def test_a_killed_run_resumes_to_the_same_weights(finished, when, whom):
    unbroken = Path(MODEL, "model.safetensors").read_bytes()
    Path("sitecustomize.py").write_text(SABOTAGE)
    (stored,) = (RESULTS / "store").glob(f"{TRANSFORMER}-*")
    python_path = os.pathsep.join([str(Path.cwd()), os.environ.get("PYTHONPATH", "")])
    env = {"PYTHONPATH": python_path, "WHEN": when, "KILL": whom}
    snakemake(str(stored), "--force", env=env, fails=True, start_new_session=True)
    assert not stored.exists()
    shutil.rmtree(MODEL)
    if whom == "all":
        snakemake("--unlock")
    assert "resuming after step 3" in snakemake(MODEL)
    assert Path(MODEL, "model.safetensors").read_bytes() == unbroken
    assert not list((RESULTS / "resume").iterdir())


def test_a_full_disk_is_one_message_and_loses_nothing(finished):
    def small_files_only():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (120_000, 120_000))  # less than a checkpoint

    before = sorted((RESULTS / "store").rglob("*"))
    output = snakemake(
        f"{MODEL}.seed2", config=["seeds=[1,2]"], fails=True, preexec_fn=small_files_only
    )
    assert re.search(rf"\[{TRANSFORMER}.seed2\] Error: .* is full .* finished work is kept", output)
    assert sorted((RESULTS / "store").rglob("*")) == before


def test_bad_input_is_one_message_and_the_report_is_still_made():
    Path("a").write_text("1\n2\n3\n")
    Path("b").write_text("1\n2\n")
    study(corpora={"train": {"generated": None, "files": {"en": "a", "qaa": "b"}}})
    output = snakemake("data", fails=True)
    assert len(re.findall(r"Error: .*a has 3 lines, but .*b has 2 lines", output)) == 1
    assert ">missing<" in (RESULTS / "report.html").read_text()
    failed = job_status(Project.load({"study": "tiny.yaml"}), "train.en-qaa")
    assert failed.state == "failed"
    assert "has 3 lines" in failed.cause
    assert "has 3 lines" in Path(failed.log).read_text()
    output = snakemake(config=["bugdet=0.1"], fails=True)
    assert "Error: --config: unknown key 'bugdet'. Did you mean 'budget'?" in output
    assert len(output.splitlines()) < 6


def test_snakemakes_own_report_has_captions(finished):
    snakemake("--report", "snakemake.html")
    page = Path("snakemake.html").read_text()
    assert "leaves the claim undecided" in page
    assert "its teacher included" in page


@tiny.needs_shared
@pytest.mark.parametrize("tables", ["ablation", pytest.param("*", marks=pytest.mark.long)])
def test_the_recorded_multi30k_results_follow_from_their_translations(tables):
    ours = Path("results/recorded/multi30k")
    recorded = tiny.ROOT / ours
    for folder in (*recorded.glob(f"runs/{tables}"), *recorded.glob(f"translations/{tables}")):
        shutil.copytree(folder, folder.relative_to(tiny.ROOT))
    snakemake("record", config=["study=multi30k", f"mirror={tiny.SHARED / 'mirror'}"])
    assert (ours / "report.html").stat().st_size < 5e6
    for path in recorded.glob(f"tables/{tables}.*"):
        assert path.relative_to(tiny.ROOT).read_text() == path.read_text()
    for name in ("scores.csv", "claims.csv"):
        found, wanted = (
            fnmatch.filter((folder / name).read_text().splitlines(), f"{tables},*")
            for folder in (ours, recorded)
        )
        assert found == wanted != []
