"""The rules are the paper's stages, and Snakemake's options do what its manual says."""

import contextlib
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
from tiny import LM, PBD, TRANSFORMER, snakemake

from pbdmt.files.versioned import write_json
from pbdmt.store.pruning import entries
from pbdmt.study.base import inputs_in
from pbdmt.study.plan import distinct
from pbdmt.workflow.opening import Opening
from pbdmt.workflow.project import Project
from pbdmt.workflow.results.report import update_report
from pbdmt.workflow.staleness import Staleness

pytestmark = pytest.mark.slow

RESULTS = Path("results/tiny")
TWO_ROWS = {"PBD-MT w/o encoder loss": None, "PBD-MT w/o decoder loss": None}
PBDMT = Path(sys.executable).with_name("pbdmt")
STAGES = ["data", "pretraining", "training", "finetuning", "nat", "evaluation"]


def study(**changes):
    tiny.write_study(Path.cwd(), rows=TWO_ROWS, **changes)


def planned(output):
    """How many jobs of each rule a run has."""
    stats = output.partition("Job stats:")[2].partition("\ntotal")[0]
    return {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", stats, re.MULTILINE)}


def files():
    """Every file here but Snakemake's own, with its date."""
    paths = (path for path in Path().rglob("*") if path.parts[0] != ".snakemake")
    return {path: path.stat().st_mtime_ns for path in paths}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stages")
    with contextlib.chdir(folder):
        study()
        snakemake("ablation")
        shutil.rmtree(".snakemake")
    return folder


@pytest.fixture
def finished(first_run):
    """A copy without `.snakemake`, in which the later stages have the older dates."""
    shutil.copytree(first_run, Path.cwd(), dirs_exist_ok=True)
    for path in RESULTS.rglob("*"):
        os.utime(path, ns=(0, 2 * 10**18 - path.stat().st_mtime_ns // 4))


def test_a_written_rule_names_every_input_of_its_jobs():
    rules = "".join((tiny.ROOT / f"rules/{stage}.smk").read_text() for stage in STAGES)
    fields = {
        name: re.findall(r'"(\w+)"', " ".join(re.findall(r"from_store\(.*\)", body)))
        for name, body in re.findall(r"^rule (\w+):\n((?: .*\n)+)", rules, re.MULTILINE)
    }
    seen = set()
    for name in ("multi30k", "paper_own", "americasnlp"):
        for job in Project.load({"study": name}).plan.needed_by(()):
            if job.spec.rule in fields:
                seen.add(job.spec.rule)
                named = inputs_in(tuple(getattr(job.spec, key) for key in fields[job.spec.rule]))
                assert set(named) == set(job.inputs), job
    assert seen == fields.keys() - {"score_table"}


def test_each_model_has_the_rule_of_its_stage():
    specs = tiny.whole().plan.specs
    stages = {
        "pretrain_lm": ["lm", "cemat", "mbart"],
        "train_model": [TRANSFORMER, "mrasp2"],
        "train_pbd_mt": [PBD, "pbd-mt"],
        "finetune_model": ["mrasp-finetuned-en-qac", "pbd-mt-finetuned-en-qac"],
        "train_nat": ["pbd-nat-en-qaa", "mask-predict-en-qaa"],
    }
    for rule, names in stages.items():
        assert {specs[name].rule for name in names} == {rule}


def test_only_nat_gets_more_memory_and_a_stage_keeps_to_its_tables():
    tiny.whole()
    output = snakemake("nat", "-n", "--set-resources", "train_nat:mem_mb=54321")
    given = re.findall(r"rule (\w+):\n(?:    .*\n)*?    resources: .*mem_mb=54321", output)
    assert given == ["train_nat"] * 7
    assert planned(snakemake("pretrain", "-n", config=["only=ablation"]))["pretrain_lm"] == 1


def test_the_readme_has_the_rule_graph():
    def edges(graph):
        names = dict(re.findall(r"(id\d+)\[(\w+)\]", graph))
        pairs = re.findall(r"(\w+) --> (\w+)", graph)
        return {(names.get(start, start), names.get(end, end)) for start, end in pairs}

    shown = edges((tiny.ROOT / "README.md").read_text())
    real = edges(snakemake("--rulegraph", "mermaid-js", config=["study=paper_own"]))
    assert len(shown) > 10
    assert shown <= real


def test_a_copy_is_current_and_a_dry_run_writes_nothing(finished):
    before = files()
    assert "Nothing to be done" in snakemake("ablation", "-n")
    summary = snakemake("ablation", "--summary")
    assert summary.count("\tno update") > 15
    assert "pending" not in summary
    assert files() == before

    shutil.copy("tiny.yaml", "copy.yaml")
    before = files()
    assert "train_model" not in planned(snakemake("-n", config=["study=copy.yaml"]))
    assert files() == before


@pytest.mark.parametrize(
    ("rule", "after", "spared"),
    [
        ("clean", {"encode", "pretrain_lm", "train_model", "train_pbd_mt"}, {"read_corpus"}),
        ("pretrain_lm", {"train_pbd_mt"}, {"encode", "train_model"}),
    ],
)
def test_forcing_a_rule_runs_all_that_follows_it(finished, rule, after, spared):
    jobs = planned(snakemake("ablation", "-n", "-R", rule))
    assert {rule, *after, "translate", "score_table", "publish_model"} <= jobs.keys()
    assert not spared & jobs.keys()


# Python imports this into every process. It stands for a change to the code that cleans.
STRICTER = """
import sys
if "run_spec" in sys.orig_argv[-1]:
    from pbdmt.corpus import clean
    screened = clean.screened
    clean.screened = lambda *given: (each for each in screened(*given) if len(each.row[0]) % 2)
"""


@pytest.mark.parametrize("is_old", [False, True])
def test_a_job_that_ran_alone_outdates_what_follows_only_if_its_output_changed(finished, is_old):
    if is_old:  # such a store has no checksums
        for notes in RESULTS.glob("store/*/.lineage.json"):
            notes.unlink()
    (cleaned,) = (RESULTS / "store").glob(f"*.clean-{'?' * 12}")
    snakemake(str(cleaned), "--force")
    assert "encode" not in planned(snakemake("ablation", "-n"))

    Path("sitecustomize.py").write_text(STRICTER)
    python_path = os.pathsep.join([str(Path.cwd()), os.environ.get("PYTHONPATH", "")])
    snakemake(str(cleaned), "--force", env={"PYTHONPATH": python_path})
    jobs = planned(snakemake("ablation", "-n"))
    assert {"learn_vocabulary", "encode", "train_model", "score_table"} <= jobs.keys()
    assert "clean" not in jobs


def test_data_that_is_made_again_has_the_same_checksums(whole):
    """Or else deleting it would train every model again."""
    project = tiny.whole()
    data = distinct(
        job for job in project.plan.needed_by(()) if project.store[job] in project.data()
    )
    tiny.build(project, *data)
    first = type(project.lineage)(whole.plan.named, whole.store)
    assert len(data) > 20
    for job in data:
        assert project.lineage.of_content(job) == first.of_content(job), job


def test_public_files_follow_the_plan_without_snakemakes_notes(finished):
    def public():
        paths = [*RESULTS.glob("models/*/model.safetensors"), *RESULTS.glob("translations/*/*/*")]
        return {path: path.read_bytes() for path in (*paths, RESULTS / "tables/ablation.csv")}

    original = public()
    study(models={TRANSFORMER: {"training": {"steps": 30}}})
    snakemake("ablation")
    assert sum(public()[path] != original[path] for path in original) == 3
    study()
    shutil.rmtree(".snakemake")
    assert planned(snakemake("ablation")).keys() == {
        *("publish_model", "publish_translation", "score_table", "ablation")
    }
    assert public() == original


def test_until_stops_at_a_stage_whose_jobs_need_each_other(finished):
    def child_of(model):
        return {"like": "Transformer", "with": {"initialise": [{"model": model}]}}

    rows = {"Child": child_of(TRANSFORMER), "Grandchild": child_of("child-en-qaa")}
    tiny.write_study(Path.cwd(), rows=TWO_ROWS | rows)
    assert planned(snakemake("--until", "finetune_model")) == {"finetune_model": 2}
    assert list(RESULTS.glob("store/grandchild-en-qaa-*"))


def test_deleted_output_stays_deleted(finished):
    snakemake("--delete-all-output")
    snakemake("-n")
    assert all(folder.name.startswith("scores.") for folder in (RESULTS / "store").iterdir())
    assert not list(RESULTS.glob("models/*"))
    assert not (RESULTS / "report.html").exists()


def test_a_second_study_uses_the_firsts_folders_and_draws_no_empty_figure(finished):
    figure = {"global_distillation": {"direction": "en-qaa", **tiny.SPLITS}}
    Path("idea.yaml").write_text(f"extends: tiny.yaml\ntables: {figure}\n")
    snakemake("ablation", config=["study=idea.yaml"])
    assert not Path("results/idea/store").exists()
    assert Path("results/idea/models", LM).is_dir()
    drawn = {path.stem for path in Path("results/idea/figures").iterdir()}
    assert drawn == {"gains", "learning_curves"}


def test_pbdmt_run_prints_its_table_and_runs_no_file_of_the_folder(finished):
    Path("tokenize.py").write_text("open('ran', 'w')")
    Path("site.yaml").write_text("study: tiny.yaml\n")
    command = [PBDMT, "run", "ablation", "--configfile", "site.yaml"]
    done = subprocess.run(command, env=tiny.environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "| PBD-MT " in done.stderr
    assert "Building DAG" not in done.stderr
    assert not Path("ran").exists()


def test_a_terminal_has_a_bar_for_each_model_and_the_last_line_says_how_to_go_on(finished):
    study(models={TRANSFORMER: {"training": {"steps": 10**6}}})
    ours, theirs = pty.openpty()
    command = [PBDMT, "run", "--config", "study=tiny.yaml"]
    environment = tiny.environment(TERM="xterm", COLUMNS="120")
    shown = ""
    with subprocess.Popen(command, env=environment, stderr=theirs, start_new_session=True) as run:
        os.close(theirs)
        try:
            while "of 1,000,000 steps" not in shown:
                shown += os.read(ours, 4096).decode(errors="replace")
            os.killpg(run.pid, signal.SIGINT)  # as Ctrl-C does
            with contextlib.suppress(OSError):  # the terminal is closed
                while True:
                    shown += os.read(ours, 4096).decode(errors="replace")
        finally:
            os.close(ours)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
    text = re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", shown)
    assert re.search(rf"{TRANSFORMER} .* of 1,000,000 steps", text)
    assert "the same command goes on from there" in text.strip().splitlines()[-1]
    assert not re.search("Will exit|Error|Traceback|failed|MD5", text), text
    assert "Building DAG" in max(Path(".snakemake/log").iterdir()).read_text()


def test_a_student_is_judged_by_the_teacher_beside_it_and_a_shared_folder_is_not_pruned(finished):
    shutil.copy("tiny.yaml", "other.yaml")
    first = Project.load({"study": "tiny.yaml"})
    own = shutil.copytree(first.store[LM], Path("results/other/store", first.store[LM].name))
    write_json(own / ".lineage.json", {first.plan.keys[LM]: "other weights"})
    opening = Opening({"study": "other.yaml"})
    assert opening.project.store[LM] == own
    assert not opening.project.lineage.is_outdated(opening.project.plan.named[PBD])

    opening.start_run(only_reports=False)
    study(models={PBD: {"training": {"steps": 7}}})
    assert all(entry.used for entry in entries(RESULTS, "tiny.yaml", []))


def test_a_student_whose_teacher_runs_again_loses_its_checkpoint(finished):
    project = Project.load({"study": "tiny.yaml"})
    for name in (PBD, TRANSFORMER):
        project.resume(name).mkdir(parents=True)
    Staleness(project, is_forced=lambda job: job == LM).forget_checkpoints(
        project.plan.needed_by(())
    )
    assert list((RESULTS / "resume").iterdir()) == [project.resume(TRANSFORMER)]


def test_a_report_leaves_no_public_file_that_contradicts_it(finished):
    translation = RESULTS / "translations/ablation/pbd-mt/test.en-qaa.seed1.txt"
    translation.write_text("Of other settings.\n")
    shutil.copy(RESULTS / "models" / TRANSFORMER / "config.json", RESULTS / "models" / PBD)
    update_report(Project.load({"study": "tiny.yaml"}))
    assert {path.name for path in (RESULTS / "models").iterdir()} == {LM, TRANSFORMER}
    assert [path.parent.name for path in RESULTS.glob("translations/*/*/*")] == ["transformer"]
