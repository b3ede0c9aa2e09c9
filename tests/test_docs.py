"""The docs' examples run, their links lead somewhere, and their figures are the recorded ones."""

import csv
import re
import runpy
import shutil
import statistics
from pathlib import Path

import pytest
import tiny
import torch
import yaml

from pbdmt.cli.convert import Format, export
from pbdmt.cli.plan import plan
from pbdmt.study.base import merged
from pbdmt.workflow.project import Project

DOCS = tiny.ROOT / "docs"
README = tiny.ROOT / "README.md"
RECORDED = tiny.ROOT / "results/recorded"
PAGES = [README, *sorted(DOCS.glob("*.md"))]


def blocks(page, language):
    """The page's fenced code blocks in that language, in order."""
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_the_settings_reference_is_current(capsys):
    runpy.run_path(str(DOCS / "settings_reference.py"), run_name="__main__")
    assert capsys.readouterr().out == (DOCS / "settings.md").read_text(), "run `make docs`"


def test_the_example_study_plans_with_its_added_rows():
    for name in ("train", "dev", "test"):
        for code in ("en", "de"):
            Path(f"{name}.{code}").write_text(f"{name}\n")
    study, changes = map(yaml.safe_load, blocks("studies.md", "yaml")[:2])
    changes["tables"]["ablation"]["rows"] |= yaml.safe_load(blocks("fairseq.md", "yaml")[0])["rows"]
    Path("mine.yaml").write_text(yaml.safe_dump(study | changes))
    plan = Project.load({"study": "mine.yaml"}).plan
    assert len(plan.tables["ablation"].rows) == 8
    assert plan.specs["transformer-fairseq-en-de"].rule == "fairseq_train_model"


def test_the_examples_of_corpora_outside_systems_and_claims_plan():
    study, _, *additions = map(yaml.safe_load, blocks("studies.md", "yaml"))
    for addition in additions:
        study = merged(study, addition)
    text = yaml.safe_dump(study)
    for name in re.findall(r"[\w.]+\.(?:en|de)\b", text):
        Path(name).write_text(name)
    Path("mine.yaml").write_text(text)
    table = Project.load({"study": "mine.yaml"}).plan.tables["ablation"]
    assert {"More data", "Patient teacher", "Online", "Marian"} <= {
        row.system for row in table.rows
    }
    assert table.claims[-1].text == "PBD-MT needs fewer edits (ter)"


def test_the_example_of_reading_options_plans():
    Path("corpus.csv").touch()
    (corpora,) = yaml.safe_load(blocks("own-corpus.md", "yaml")[0]).values()
    corpora["train"]["generated"] = None
    corpora["train"]["read"]["languages"] = ["en", "qaa"]
    corpus = tiny.project(corpora=corpora).plan.specs["train.en-qaa"]
    assert corpus.files["en"].hints.columns == (3, 2)


def test_the_transfer_example_plans():
    study, more = map(yaml.safe_load, blocks("transfer.md", "yaml"))
    for corpus in study["corpora"].values():
        for name in corpus["files"].values():
            Path(name).write_text(name)
    Path("mine.yaml").write_text(yaml.safe_dump(merged(study, more)))
    specs = Project.load({"study": "mine.yaml"}).plan.specs
    assert {"dual-transfer-cs-en", "triangular-transfer-cs-de"} <= set(specs)


def test_the_multilingual_examples_plan():
    for name in ("text", "en-fr.txt"):
        Path(name).write_text("a b\n")
    names = ("german", "czech", "english", "french", "small", "dev", "test")
    corpora = {name: {"files": dict.fromkeys(("en", "de", "cs", "fr"), "text")} for name in names}
    study = yaml.safe_load(blocks("studies.md", "yaml")[0])
    multilingual = yaml.safe_load(blocks("multilingual.md", "yaml")[0])
    pretraining = yaml.safe_load(blocks("pretraining.md", "yaml")[0])
    more = merged(multilingual, pretraining)
    Path("mine.yaml").write_text(yaml.safe_dump(study | more | {"corpora": corpora}))
    assert len(Project.load({"study": "mine.yaml"}).plan.tables) == 7


def test_the_examples_of_public_models_plan(public):
    Path("nllb").symlink_to(public("nllb"))
    finetuning, released = map(yaml.safe_load, blocks("public-models.md", "yaml"))
    Path("text").write_text("a b\n")
    corpus = {"generated": None, "files": {"es": "text", "bzd": "text"}}
    tables = finetuning["tables"] | {"ablation": None}
    project = tiny.project(corpora=dict.fromkeys(tiny.SPLITS, corpus), tables=tables)
    assert project.plan.specs["parent"].new_languages == ("bzd",)
    released["multilingual"]["pretraining"]["released_mbart"] = f"hf:{public('mbart')}"
    Path("mine.yaml").write_text(yaml.safe_dump({"extends": "paper", **released}))
    specs = Project.load({"study": "mine.yaml"}).plan.specs
    assert specs["mbart-finetuned-en-kk"].initialise[0].model == "mbart-released"


@pytest.mark.parametrize("page", ["translating.md", "fairseq.md"])
def test_the_python_examples_run(built, page, capsys):
    model = shutil.copytree(built.store[tiny.PBD], Path("results/demo/models", tiny.PBD))
    export(model, Path("served"), Format.ctranslate2)
    (code,) = blocks(page, "python")
    names = {}
    exec(code, names)
    if "translate" in names:
        assert names["translate"]("the farmer " * 300)
    torch.set_num_threads(1)  # the example leaves CTranslate2 its default, which is torch's too
    assert capsys.readouterr().out.count("\n") == 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    link = r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)[)"]'
    for target, anchor in re.findall(link, page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_cluster_page_has_the_current_costs_and_its_examples_plan(capsys):
    for study in ("paper", "paper_own"):
        plan(study=study)
        assert capsys.readouterr().out.split("\n\n")[1] in (DOCS / "cluster.md").read_text()
    examples = blocks("cluster.md", "yaml")
    for example, model in zip(examples, ["mrasp2", "mrasp2-released"], strict=False):
        Path("mine.yaml").write_text(example)
        assert model in Project.load({"study": "mine.yaml"}).plan.specs


def test_the_ladder_has_the_current_prices(capsys):
    row = r"\| `(\w+)` \| `(\w+)` \| (\S+) \| (\S+) \| ([\d.]+ .B) \|"
    rungs = re.findall(row, (DOCS / "cluster.md").read_text())
    assert len(rungs) == 3
    for table, study, *price in rungs:
        plan([table], study=study, gpus=8)
        (line,) = re.findall(r"\| all .*", capsys.readouterr().out)
        assert [cell.strip() for cell in line.split("|")[3:6]] == price


def test_the_readme_shows_the_recorded_table():
    recorded = (RECORDED / "multi30k/tables/ablation.md").read_text()
    assert recorded.split("\n\n")[1] in README.read_text()


@pytest.mark.parametrize("study", ["multi30k_tiny", "sorbian"])
def test_the_readme_sets_the_recorded_score_beside_the_published_one(study):
    with (RECORDED / study / "scores.csv").open() as file:
        seeds = [row for row in csv.DictReader(file) if row["published"]]
    mean = statistics.mean(float(row["value"]) for row in seeds)
    (line,) = re.findall(rf"\| `{study}` \|.*", README.read_text())
    _, _, published, ours, count, _ = line.strip("| ").split(" | ")
    assert published.split()[0] == seeds[0]["published"]
    assert (ours, count) == (f"{mean:.1f}", str(len(seeds)))


@pytest.mark.parametrize("page", [README, DOCS / "findings.md"], ids=lambda page: page.name)
def test_every_quoted_gain_is_a_recorded_one(page):
    claims = []
    for study in ("multi30k", "multi30k_causes", "multi30k_sizes"):
        with (RECORDED / study / "claims.csv").open() as file:
            claims += csv.DictReader(file)
    recorded = set()
    for claim in claims:
        gain, low, high = (float(claim[key]) for key in ("measured_delta", "ci_low", "ci_high"))
        recorded.add(f"{gain:+.1f} ({low:+.1f} to {high:+.1f})")

    text = " ".join(page.read_text().split())
    quoted = set(re.findall(r"[+-]?[\d.]+ \([+-]?[\d.]+ to [+-]?[\d.]+\)", text))
    assert quoted
    assert quoted - recorded == set()
