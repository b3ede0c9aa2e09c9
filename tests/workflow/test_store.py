"""Finished work is kept: through pruning, renaming, and the first release's keys."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import tiny
from tiny import PBD, TRANSFORMER

from pbdmt.cli.store import store
from pbdmt.files.versioned import write_json
from pbdmt.store.migration import first_plan
from pbdmt.store.pruning import note_study
from pbdmt.store.rechecks import MARK
from pbdmt.study.specs.text import DownloadSpec
from pbdmt.workflow.opening import Opening
from pbdmt.workflow.project import Project
from pbdmt.workflow.results.record import record

RESULTS = Path("results/tiny")
ONLY_BASELINE = dict.fromkeys(["PBD-MT", "PBD-MT w/o encoder loss", "PBD-MT w/o decoder loss"])


def open_project(config):
    """As a job sees it, once a run has started."""
    Opening(config).start_run(only_reports=False)
    return Project.load(config)


@pytest.fixture
def finished(built):
    shutil.copytree(built.folder / "results", "results")


def test_pruning_keeps_every_seed_and_asks_before_a_trained_model_goes(finished, capsys):
    seeded = tiny.build(tiny.project({"seeds": [1, 2]}, rows=ONLY_BASELINE))
    trial = tiny.build(tiny.project({"budget": 0.5}), "ablation.transformer.en-qaa.seed1")
    kept = {*seeded.values(), *tiny.build(tiny.project()).values()}
    store(study="tiny.yaml", prune=True, yes=True, budget=[0.5])
    assert trial["ablation.transformer.en-qaa.seed1"].exists()

    store(study="tiny.yaml", prune=True)
    assert set((RESULTS / "store").absolute().iterdir()) == {*kept, trial[TRANSFORMER]}
    assert trial[TRANSFORMER].name in capsys.readouterr().out
    store(study="tiny.yaml", prune=True, yes=True)
    assert set((RESULTS / "store").absolute().iterdir()) == kept


def test_pruning_keeps_what_another_study_of_the_same_name_uses(finished):
    Path("b").mkdir()
    tiny.write_study(Path("b"), models={TRANSFORMER: {"network": {"dropout": 0.3}}})
    other = Project.load({"study": "b/tiny.yaml"})
    note_study(other.results, other.run.study)
    model = tiny.build(other, TRANSFORMER)[TRANSFORMER]
    tiny.project()
    store(study="tiny.yaml", prune=True, yes=True)
    assert model.exists()


def test_a_renamed_row_finds_its_model():
    def with_row(name):
        row = {name: {"like": "Transformer", "with": {"network": {"dropout": 0.3}}}}
        tiny.write_study(Path(), rows=row)
        return open_project({"study": "tiny.yaml"})

    before = tiny.build(with_row("Mine"), "mine-en-qaa")["mine-en-qaa"] / "model.safetensors"
    after = with_row("Ours").store["ours-en-qaa"] / "model.safetensors"
    assert after.read_bytes() == before.read_bytes()


def reading(file, built):
    sides = (
        (built.store["train.en-qaa"] / f"{code}.txt").read_text().splitlines()
        for code in ("en", "qaa")
    )
    Path(file).write_text("".join(f"{x}\t{y}\n" for x, y in zip(*sides, strict=True)))
    train = {"generated": None, "read": {"files": file, "languages": ["en", "qaa"]}}
    return tiny.project(rows=ONLY_BASELINE, corpora={"train": train})


def test_a_files_name_counts_only_if_it_turns_the_languages_round(built):
    keys = reading("a.tsv", built).plan.keys
    assert reading("b.en-qaa.tsv", built).plan.keys == keys
    assert reading("b.qaa-en.tsv", built).plan.keys[TRANSFORMER] != keys[TRANSFORMER]


def as_first_release(project):
    return replace(project, plan=first_plan(project.plan))


def test_the_first_keys_are_those_of_the_first_release():
    """The key is what commit 25eb912 gives."""
    Path("a.tsv").write_text("One.\tEins.\n")
    train = {"generated": None, "read": {"files": "a.tsv", "languages": ["en", "qaa"]}}
    plan = tiny.project(corpora={"train": train}).plan
    assert first_plan(plan).keys[PBD] == "b20de378a179" != plan.keys[PBD]


def test_a_store_and_a_record_under_the_first_keys_are_taken_over(built):
    old = as_first_release(reading("a.tsv", built))
    weights = tiny.build(old)[TRANSFORMER] / "model.safetensors"
    record(old)
    store(study="tiny.yaml", prune=True, yes=True)
    project = open_project({"study": "tiny.yaml"})
    assert all(folder.exists() for folder in project.store.values())
    assert (project.store[TRANSFORMER] / "model.safetensors").read_bytes() == weights.read_bytes()
    record(project)
    assert "was recorded with" not in (project.recorded / "tables/ablation.md").read_text()


def test_a_download_from_before_its_checksum_was_known_is_taken_over_if_it_has_that_sum():
    project = Project.load({"study": "wmt14"})
    old = as_first_release(project)
    assert old.plan.keys["transformer-en-de"] == "ca00829750a5"  # as commit 25eb912 gives it
    downloads = [name for name in project.plan.of_kind(DownloadSpec) if "training" in name]
    sums = [project.plan.specs[name].source.sha256 for name in downloads]
    for name, sha256 in zip(downloads, ["0" * 64, *sums[1:]], strict=True):
        write_json(old.store[name] / "download.json", {"sha256": sha256})
    open_project({"study": "wmt14"})
    assert [project.store[name].exists() for name in downloads] == [False, True, True]


def test_a_model_of_text_that_the_first_release_misread_is_not_taken_over(built):
    old = tiny.build(as_first_release(reading("a.tsv", built)), TRANSFORMER)
    (old["train.en-qaa"] / "en.txt").write_text("misread\n")
    assert not open_project({"study": "tiny.yaml"}).store[TRANSFORMER].exists()
    assert old[TRANSFORMER].exists()


def test_the_first_releases_links_and_overlaps_are_mended(finished):
    project = tiny.project()
    stored, public = (
        project.store[PBD] / "model.safetensors",
        RESULTS / "models/x/model.safetensors",
    )
    public.parent.mkdir(parents=True)
    public.hardlink_to(stored)
    overlap = project.store["ablation.overlap"] / "overlap.json"
    write_json(overlap, {"test_sets": {"test": {"lines": 12, "in_training": 1}}})
    (overlap.parent / MARK).unlink(missing_ok=True)
    opening = Opening({"study": "tiny.yaml"})
    opening.start_run(only_reports=False)
    assert not public.samefile(stored)
    assert public.read_bytes() == stored.read_bytes()
    assert opening.changed_by_fixes == {project.plan.keys["ablation.overlap"]}


def test_an_own_objectives_imports_count_towards_its_key():
    Path("parts").mkdir()
    Path("loss.py").write_text(
        "import math\nfrom parts.first import POWER\n"
        "def loss(encoder, decoder):\n    return decoder.output.pow(POWER).sum()\n"
    )
    Path("parts/first.py").write_text("from .second import POWER\n")
    Path("unused.py").touch()

    def project(power):
        Path("parts/second.py").write_text(f"POWER = {power}\n")
        changes = {"objectives": {"own": {"kind": "python", "file": "loss.py"}}}
        return tiny.project(rows={"Own": {"like": "Transformer", "with": changes}})

    before = project(2).plan.keys
    Path("unused.py").write_text("x = 1\n")
    assert project(2).plan.keys == before
    after = project(4)
    changed = {name for name in before if before[name] != after.plan.keys[name]}
    assert changed == {
        "own-en-qaa",
        "ablation.own.en-qaa.seed1",
        "scores.ablation.own.en-qaa.seed1",
    }
    assert tiny.build(after, "own-en-qaa")["own-en-qaa"].exists()


def test_any_name_will_do_for_a_row():
    names = ["Größer", "Transformer+", "Transformer++", "Ours (λ 10%)", "変換", "x" * 260]
    rows = {
        name: {"like": "Transformer", "with": {"training": {"steps": steps}}}
        for steps, name in enumerate(names, 1)
    }
    project = tiny.project(rows=ONLY_BASELINE | rows)
    paths = [*set(project.store.values()), *project.tables()]
    assert len(set(paths)) == len(paths)
    assert all(str(path).isascii() and len(path.name) < 200 for path in paths)
    tiny.build(project)
    record(project)
    table = (project.recorded / "tables/ablation.md").read_text()
    assert all(f"| {name} " in table for name in names)
    assert "missing" not in table
