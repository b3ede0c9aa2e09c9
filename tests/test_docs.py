"""The docs' examples run, their links lead somewhere, and their figures are the recorded ones."""

import collections
import csv
import functools
import json
import re
import runpy
import shutil
import statistics
from pathlib import Path

import pytest
import tiny
import yaml
from jsonschema import Draft202012Validator

from pbdmt.cli.plan import plan
from pbdmt.study.base import merged
from pbdmt.workflow.project import Project

DOCS = tiny.ROOT / "docs"
README = tiny.ROOT / "README.md"
RECORDED = tiny.ROOT / "results/recorded"
MANUAL = [README, tiny.ROOT / "config/README.md", *sorted(DOCS.glob("*.md"))]
PAGES = [*MANUAL, tiny.ROOT / "CHANGELOG.md"]


def example(page, words):
    return yaml.safe_load(tiny.example(page, words))


@pytest.mark.parametrize(
    ("script", "file"),
    [
        ("settings_reference.py", "docs/settings.md"),
        ("study_schema.py", "config/study.schema.json"),
    ],
)
def test_what_is_generated_is_current(capsys, monkeypatch, script, file):
    monkeypatch.syspath_prepend(DOCS)
    runpy.run_path(str(DOCS / script), run_name="__main__")
    assert capsys.readouterr().out == (tiny.ROOT / file).read_text(), "run `make docs`"


def test_the_schema_takes_every_shipped_study_and_example_and_finds_slips():
    schema = Draft202012Validator(json.loads((tiny.ROOT / "config/study.schema.json").read_text()))
    texts = [path.read_text() for path in tiny.ROOT.glob("config/studies/*.yaml")]
    for page in set(MANUAL) - {DOCS / "extending.md"}:  # that one adds a table to the package
        texts += re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
    for text in texts:
        # YAML's keys may be numbers, and an editor makes them strings.
        schema.validate(json.loads(json.dumps(yaml.safe_load(text))))
    for slip in (
        "translator: {training: {step: 4}}",
        "vocabulary: {size: large}",
        "tables: {ablation: {rows: {Mine: {lik: Transformer}}}}",
        "corpora: {train: {files: {en: {pth: a}}}}",
    ):
        assert not schema.is_valid(yaml.safe_load(slip))


def test_the_manual_is_short():
    written = [page for page in MANUAL if page.name != "settings.md"]
    assert sum(len(page.read_text().split()) for page in written) <= 20_000


def plan_of(*parts):
    """The plan of a study that joins these parts, with a stand-in for each file that it names."""
    text = yaml.safe_dump(functools.reduce(merged, parts), sort_keys=False)
    for name in re.findall(r"[\w.-]+\.(?:en|de|cs|txt)\b", text):
        Path(name).write_text(f"{name} b\n")
    Path("mine.yaml").write_text(text)
    return Project.load({"study": "mine.yaml"}).plan


def test_the_example_study_plans_with_its_added_rows_and_claims():
    parts = ("vocabulary:", "crawl:", "claims:")
    plan = plan_of(*(example("studies.md", words) for words in parts))
    assert len(plan.tables["ablation"].rows) == 6 - 1 + 9
    assert plan.specs["transformer-fairseq-en-de"].rule == "fairseq_train_model"
    assert plan.tables["ablation"].claims[-1].text == "PBD-MT needs fewer edits (ter)"


def test_the_example_of_reading_options_plans():
    Path("corpus.csv").touch()
    (corpora,) = example("own-corpus.md", "read:").values()
    corpora["train"]["generated"] = None
    corpora["train"]["read"]["languages"] = ["en", "qaa"]
    corpus = tiny.project(corpora=corpora).plan.specs["train.en-qaa"]
    assert corpus.files["en"].hints.columns == (3, 2)


def test_the_transfer_example_plans():
    sizes = example("studies.md", "vocabulary:") | {"tables": {}, "corpora": {}}
    specs = plan_of(sizes, example("methods.md", "transfer:")).specs
    assert {"dual-transfer-cs-en", "triangular-transfer-cs-de"} <= set(specs)


def test_the_multilingual_example_plans():
    names = ("german", "czech", "english", "french", "small", "dev", "test")
    files = {code: f"{code}.txt" for code in ("en", "de", "cs", "fr")}
    sizes = example("studies.md", "vocabulary:") | {"tables": {}}
    corpora = {"corpora": {name: {"files": dict(files)} for name in names}}
    assert len(plan_of(sizes, corpora, example("methods.md", "multilingual:")).tables) == 7


def test_the_examples_of_public_models_plan(public):
    Path("nllb").symlink_to(public("nllb"))
    finetuning, released = (example("other-toolkits.md", key) for key in ("hf:./", "released"))
    Path("text").write_text("a b\n")
    corpus = {"generated": None, "files": {"es": "text", "bzd": "text"}}
    tables = finetuning["tables"] | {"ablation": None}
    project = tiny.project(corpora=dict.fromkeys(tiny.SPLITS, corpus), tables=tables)
    assert project.plan.specs["parent"].new_languages == ("bzd",)
    released["multilingual"]["pretraining"]["released_mbart"] = f"hf:{public('mbart')}"
    Path("mine.yaml").write_text(yaml.safe_dump({"extends": "paper", **released}))
    specs = Project.load({"study": "mine.yaml"}).plan.specs
    assert specs["mbart-finetuned-en-kk"].initialise[0].model == "mbart-released"


def test_the_python_example_runs(built, capsys):
    shutil.copytree(built.store[tiny.PBD], Path("results/demo/models", tiny.PBD))
    exec(tiny.example("translating.md", "Translator", "python"), {})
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


def test_the_example_of_quoted_and_released_rows_plans():
    Path("mine.yaml").write_text(tiny.example("cluster.md", "quoted:"))
    assert "mrasp2-released" in Project.load({"study": "mine.yaml"}).plan.specs


def test_the_ladder_has_the_current_prices(capsys):
    row = r"\| `(\w+)` \| `(\w+)` \| (\S+) (\S+) \| ([\d.]+ .B) \| ?([\d.]*) \|"
    rungs = re.findall(row, (DOCS / "cluster.md").read_text())
    assert len(rungs) == 8
    for study, table, price, unit, disk, gain in rungs:
        plan(None if table == "all" else [table], study=study)
        printed = capsys.readouterr().out
        (line,) = re.findall(rf"\| {table} .*", printed)
        assert [cell.strip() for cell in line.split("|")[3:6]] == [price, disk, gain]
        assert unit in printed


def test_the_readme_shows_the_recorded_table():
    recorded = (RECORDED / "multi30k/tables/ablation.md").read_text()
    assert recorded.split("\n\n")[1] in README.read_text()


@pytest.mark.parametrize("study", ["multi30k_tiny", "sorbian"])
def test_the_readme_sets_each_recorded_transformer_beside_the_published_one(study):
    with (RECORDED / study / "scores.csv").open() as file:
        scores = list(csv.DictReader(file))
    published = next(score for score in scores if score["published"])
    seeds = collections.defaultdict(list)
    for score in scores:
        comparable = all(score[key] == published[key] for key in ("test_set", "metric"))
        if comparable and score["system"].startswith("Transformer"):
            seeds[score["system"]].append(float(score["value"]))

    shown = {}
    for line in re.findall(rf"\| `{study}` \|.*", README.read_text()):
        _, row, _, theirs, ours, count, _ = line.strip("| ").split(" | ")
        assert theirs.split()[0] == published["published"]
        shown[row] = (ours, int(count))
    assert shown == {row: (f"{statistics.mean(s):.1f}", len(s)) for row, s in seeds.items()}


def test_every_quoted_gain_is_a_recorded_one():
    claims = []
    for suffix in ("", "_causes", "_sizes", "_teaching", "_tiny"):
        with (RECORDED / f"multi30k{suffix}" / "claims.csv").open() as file:
            claims += csv.DictReader(file)
    recorded = set()
    for claim in claims:
        gain, low, high = (float(claim[key]) for key in ("measured_delta", "ci_low", "ci_high"))
        recorded.add(f"{gain:+.1f} ({low:+.1f} to {high:+.1f})")

    text = " ".join((DOCS / "findings.md").read_text().split())
    quoted = set(re.findall(r"[+-]?[\d.]+ \([+-]?[\d.]+ to [+-]?[\d.]+\)", text))
    assert quoted
    assert quoted - recorded == set()
