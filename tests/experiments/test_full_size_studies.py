"""The full-size studies, as far as they can be checked without their data and GPUs."""

import csv
import re
from dataclasses import replace
from pathlib import Path

import pytest
import stand_ins
import tiny
import yaml
from sacrebleu import DATASETS

from pbdmt import PbdmtError
from pbdmt.corpus.subwords.token_store import Sentences
from pbdmt.corpus.subwords.vocabulary import Vocabulary
from pbdmt.corpus.text import stored_lines
from pbdmt.evaluation.runs import finished_runs
from pbdmt.files.versioned import read_json
from pbdmt.files.yaml_files import read_yaml
from pbdmt.networks.stored import Model
from pbdmt.planning.study_files import study_file
from pbdmt.reporting.tables import markdown
from pbdmt.study.base import merged
from pbdmt.study.specs.costs import FILL, cost, total
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.text import DownloadSpec
from pbdmt.study.tables import Column
from pbdmt.workflow.project import Project
from pbdmt.workflow.results.tables import score


@pytest.fixture(scope="module")
def paper():
    return Project.load({"study": "paper"}).plan


def flat(spec):
    return {**dict(spec.network), **dict(spec.training), **spec.network.layers}


def test_tables_7_and_8(paper):
    table_7 = {
        "encoder": 12, "width": 768, "feed_forward": 3072, "heads": 12, "dropout": 0.1,
        "attention_dropout": 0.1, "warmup": 10_000, "learning_rate": 1e-4, "clip_norm": 1,
        "max_positions": 512 / 2, "weight_decay": 0.01,
        "steps": 10**6, "decay": "linear", "epsilon": 1e-8, "betas": (0.9, 0.999),
    }  # fmt: skip
    table_8 = {
        "width": 1024, "feed_forward": 4096, "heads": 16, "share_embeddings": True, "dropout": 0.1,
        "attention_dropout": 0.1, "activation_dropout": 0.1, "warmup": 3000, "learning_rate": 1e-3,
        "batch_sentences": 512, "batch_tokens": 8192, "update_tokens": 8192 * 50 * 8,
        "max_positions": 256, "weight_decay": 0.01, "clip_norm": 10, "steps": 300_000,
        "decay": "linear", "epsilon": 1e-6, "betas": (0.9, 0.98), "optimiser": "adamw",
    }  # fmt: skip
    for name in ("lm", "lm-en-de"):
        assert table_7.items() <= flat(paper.specs[name]).items()
        tokens_an_update = (
            cost(paper.specs[name]).tokens / FILL / 10**6
        )  # of both sides, with padding
        assert tokens_an_update == pytest.approx(8 * 32 * 1024, rel=0.01)
        masking = paper.specs[name].objectives["masking"]
        assert (masking.mask_ratio, masking.self_distillation_weight) == (0.2, 0.5)
    for name, layers in (("pbd-mt", 12), ("pbd-mt-parent", 6)):
        spec = paper.specs[name]
        assert (table_8 | {"encoder": layers, "decoder": layers}).items() <= flat(spec).items()
        loss = spec.objectives["decoder_pbd"]
        assert (spec.objectives["translation"].label_smoothing, loss.layer, loss.teacher) == (
            0.1,
            -3,
            "lm",
        )


def test_baselines_follow_their_authors_schedules(paper):
    """The figures are those of their released scripts."""

    def schedule(name):
        training = paper.specs[name].training
        return training.own_steps, training.update_tokens, training.learning_rate, training.warmup

    assert schedule("cemat") == schedule("cemat-w-o-dm") == (300_000, 4096 * 8 * 32, 5e-4, 10_000)
    assert schedule("cemat-finetuned-en-tr") == (40_000, 4096 * 16, 5e-4, 4000)
    assert schedule("cemat-mask-predict-en-de") == (300_000, 4096 * 8, 5e-4, 10_000)
    assert schedule("mrasp-parent")[::3] == (150_000, 4000)
    assert schedule("mrasp-finetuned-en-tr")[:3] == (40_000, 11_000 * 16, 1e-4)
    assert schedule("mbart-finetuned-en-tr")[2:] == (3e-5, 2500)
    assert schedule("adapters-finetuned-en-tr") == schedule("cemat-finetuned-en-tr")


def test_children_stop_early_and_the_papers_own_schedules_do_not(paper):
    for name in paper.of_kind(ModelSpec):
        spec = paper.specs[name]
        if spec.initialise and spec.translates and "cbbgca" not in name:
            assert spec.training.patience, name
    for name in ("lm", "lm-en-de", "pbd-mt", "pbd-mt-parent", "pbd-mt-en-de", "transformer-en-de"):
        assert paper.specs[name].training.patience is None


def manual_downloads(plan, tables):
    specs = [plan.specs[name] for name in plan.needed_by(tables)]
    return [spec for spec in specs if isinstance(spec, DownloadSpec) and spec.manual]


def test_only_the_dutch_test_set_waits_for_a_manual_download(paper):
    assert not manual_downloads(Project.load({"study": "iwslt14"}).plan, ["ablation"])
    assert [table for table in paper.tables if manual_downloads(paper, [table])] == ["unsupervised"]


def test_the_papers_own_systems_are_its_models_and_cost_under_30000_gpu_hours(paper):
    own = Project.load({"study": "paper_own"}).plan
    assert {own.keys[name] for name in own.of_kind(ModelSpec)} < set(paper.keys.values())
    assert 10_000 < total(cost(own.specs[name]) for name in own.specs).gpu_hours(93.6) < 30_000


def test_every_published_score_has_its_cell(paper):
    cells = list(csv.DictReader((tiny.ROOT / "config/published.csv").read_text().splitlines()))
    assert len(cells) > 300
    anchors = {"Wu et al. 2021": "multi30k_tiny", "Libovický et al. 2020": "sorbian"}
    plans = {source: Project.load({"study": study}).plan for source, study in anchors.items()}
    for cell in cells:
        table = plans.get(cell["source"], paper).tables[cell["table"]]
        assert cell["system"] in [row.system for row in table.rows]
        column = Column(cell["test_set"], cell["direction"])
        unnamed = [Column("", own.direction) for own in table.columns]
        assert column in [*table.columns, *table.means, *unnamed]


def test_wmt_sets_are_sacrebleus(paper):
    checked = 0
    for name, spec in paper.specs.items():
        match = re.fullmatch(r"(wmt\d\d(?:_dev)?)\.(\w\w-\w\w)", name)
        if match:
            test_set, pair = match.groups()
            dataset = DATASETS[test_set.replace("_", "/").replace("14", "14/full")]
            sides = [spec.files[code] for code in pair.split("-")]
            download = paper.specs[sides[0].file]
            assert ([download.source.location], [download.md5]) == (dataset.data, dataset.md5)
            for side, code in zip(sides, pair.split("-"), strict=True):
                # Up to 2013 one text serves all pairs, and sacreBLEU lists those with English.
                members = dataset.langpairs.get(pair) or dataset.langpairs[f"en-{code}"]
                assert side.member in members
            checked += 1
    assert checked > 30


def test_no_caption_finds_a_row_by_its_place_since_a_study_may_add_or_drop_rows():
    for table in Project.load({"study": "multi30k"}).plan.tables.values():
        assert not re.search(r"\b(first|last) (rows?|two)\b", table.caption), table.name


@pytest.mark.slow
def test_the_paper_dag_dry_runs_offline():
    config = ["study=paper", "cluster={gpu_partition: gpu}"]
    output = tiny.snakemake(
        "-n", "--quiet", "rules", "--profile", tiny.ROOT / "slurm", config=config
    )
    stages = "pretrain_lm|train_model|train_pbd_mt|finetune_model|train_nat"
    jobs = dict(re.findall(rf"^({stages}) +(\d+)$", output, re.MULTILINE))
    assert len(jobs) == 5
    assert sum(map(int, jobs.values())) >= 100


SMALL = {
    "layers": {"encoder": 3, "decoder": 3},
    "width": 8,
    "feed_forward": 8,
    "heads": 2,
    "max_positions": 24,
}
SHORT = {
    "steps": 2,
    "update_tokens": 128,
    "batch_tokens": 64,
    "warmup": 1,
    "validations": 1,
    "average": 1,
    "precision": "fp32",
}


PARTS = {
    "iwslt14_dev": [1, 2],
    "fr_es_news": [1, 10],
    "medical": [1, 2],
    "medical_dev": [3, 4],
    "medical_train": [5, 12],
}


def small_paper(study="paper", **more):
    """The shipped study at a tiny size, with one direction a table, and without known checksums."""
    catalogue = yaml.safe_load(
        re.sub(r" +(md5|sha256): .*\n", "", (tiny.ROOT / "config/corpora.yaml").read_text())
    )
    paper = read_yaml(tiny.ROOT / "config/studies/paper.yaml")
    tables = paper["tables"]
    short = {"training": SHORT}
    short_whole = {"training": SHORT | {"stage": [0, 1]}}

    def only(table, key, kept):
        return {key: {direction: None for direction in tables[table][key] if direction != kept}}

    changes = {
        "extends": study,
        "corpora": catalogue | {name: {"lines": lines} for name, lines in PARTS.items()},
        "transfer": {
            "vocabulary": {"size": 30},
            "mapping_steps": 2,
            **dict.fromkeys(("bert", "parent", "child", "orphan"), short),
            "translator": {"network": SMALL, **short},
        },
        "cleaning": {"max_tokens": 24, "shard_sentences": 30_000_000},
        "vocabulary": {"size": 30},
        "translator": {"network": SMALL, **short},
        "language_model": {"network": {**SMALL, "layers": {"encoder": 1}}, **short},
        "multilingual": {
            "translator": {"network": SMALL, **short},
            "bilingual": short,
            "language_model": short,
            "recipes": {
                system: dict.fromkeys(recipe, short_whole)
                for system, recipe in paper["multilingual"]["recipes"].items()
            },
            "parent": {"network": SMALL, **short},
        },
        "tables": {
            "supervised": only("supervised", "test", "en-ro"),
            "finetune": {**only("finetune", "directions", "en-cs"), "finetuning": short},
            "zero_shot": only("zero_shot", "test", "zh-de"),
            "unsupervised": only("unsupervised", "test", "en-nl"),
            "dual_transfer_size": {"sizes": [0, 5]},
            "dual_transfer_directions": only("dual_transfer_directions", "directions", "fr-es"),
            "dual_transfer_bt": {"amounts": [4, 8], "shards": 2, "longer": short},
            "nat": {**only("nat", "directions", "de-en"), "students": short, "shards": 2},
            "cemat_ablation": {
                **only("cemat_ablation", "directions", "en-kk"),
                "finetuning": short,
            },
            "cemat_bt": {
                **only("cemat_bt", "directions", "ro-en"),
                "finetuning": short,
                "shards": 1,
            },
            "cemat_nat": {**only("cemat_nat", "tasks", "iwslt14-en-de"), "students": short},
            "pretraining": {**only("pretraining", "directions", "en-tr"), "finetuning": short},
        },
        "figures": {"mask_matrix": {"sentences": [{"en": "ab ba", "de": "ca"}]}},
    }
    if study != "paper":  # the others leave out the talk's tables
        for table, settings in read_yaml(study_file("paper_own"))["tables"].items():
            if settings is None:
                changes["tables"].pop(table, None)
    Path("tiny.yaml").write_text(yaml.safe_dump(merged(changes, more), sort_keys=False))
    project = Project.load({"study": "tiny.yaml", "mirror": "mirror"})
    stand_ins.make_mirror(project.plan, "mirror")
    return project


@pytest.fixture
def any_language(monkeypatch):
    """The stand-ins are nonsense, which the check of a corpus's languages rightly refuses."""
    monkeypatch.setattr("pbdmt.corpus.checks.vetting.mismatch", lambda rows, languages: None)


@pytest.mark.slow
@pytest.mark.long
def test_the_paper_study_runs_to_its_report_from_stand_ins(any_language):
    """Snakemake runs each new kind of job. The hundreds like them run in this process."""
    project = small_paper()
    assert "sources answer" in tiny.snakemake("check_sources", config=["mirror=mirror"])
    tokens = "pc32.en-fr.clean.as.multilingual.tokens"
    public_corpora = [
        name
        for name, spec in project.plan.specs.items()
        if name.startswith(("wmt", "opus", "iwslt")) and spec.stage == "read_corpus"
    ]
    tiny.build(project, *public_corpora)
    assert "join_tokens" in tiny.snakemake(
        project.store[tokens], project.store["pc32.en-fr.clean"], config=["mirror=mirror"]
    )
    store = tiny.build(project)
    tiny.snakemake("report", config=["mirror=mirror"])
    assert ">missing<" not in (project.results / "report.html").read_text()
    assert not Path("was-run").exists()
    assert "zz" not in "".join(stored_lines(store["mc24.de.clean"] / "de.txt"))
    assert read_json(store["pc32.en-fr.clean"] / "counts.json")["duplicate"] == 40
    vocabulary = Vocabulary.load(store["multilingual.vocabulary"])
    french = Sentences.open(store[tokens], "fr")
    written = stand_ins.sentences(
        project.plan.study.corpora["pc32"].release.lists[0] + "en-frfr", 40
    )
    assert sorted(french[n] for n in range(40)) == sorted(
        vocabulary.encode(line, "fr") for line in written
    )

    full_size = replace(project, plan=replace(project.plan, name="paper"))
    table = project.plan.tables["supervised"]
    full_size.__dict__["store"] = project.store
    text = markdown(score(full_size, table, finished_runs(project.plan, store, table)))
    ours, distance = re.findall(r"\| PBD-MT +\| +([\d.]+) \((\S+)\)", text)[0]
    assert float(distance) == pytest.approx(float(ours) - 38.8, abs=0.11)

    # paper_own shares those models. Zero-shot scores are published only as means of 5 directions.
    own = small_paper("paper_own", tables={"zero_shot": {"quoted": []}})
    tiny.build(own)
    tiny.snakemake("report", config=["mirror=mirror"])
    report = (own.results / "report.html").read_text()
    assert ">missing<" not in report
    assert "CBBGCA (quoted)" in report


@pytest.mark.slow
def test_the_raw_alternative_trains_from_stand_ins(any_language):
    trained = {"zero_shot": {"quoted": []}}  # its scores are published only as means
    project = small_paper("paper_raw", multilingual={"vocabulary": {"size": 70}}, tables=trained)
    assert not any(
        spec.listing for spec in project.plan.specs.values() if isinstance(spec, DownloadSpec)
    )
    assert len(Model.load(tiny.build(project, "mrasp2")["mrasp2"]).config.languages) == 36


def test_released_text_needs_its_vocabulary():
    with pytest.raises(
        PbdmtError, match=r"pc32 is in subwords, and needs multilingual\.released_voc"
    ):
        small_paper(multilingual={"released_vocabulary": None})
