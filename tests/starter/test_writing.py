"""The study that `pbdmt init` writes, and what it refuses."""

import re
from pathlib import Path

import pytest
import tiny
from starter.helpers import demo_tsv

from pbdmt import PbdmtError, Translator
from pbdmt.networks.stored import Model


def test_init_takes_given_sets_more_files_and_monolingual_text(init):
    files = demo_tsv("a.en", "en"), demo_tsv("a.qaa", "qaa")
    project, _ = init(
        *("--train", *files, f"--train={demo_tsv('b', 'en', 'qaa', seed=2)}"),
        *(
            "--test",
            demo_tsv("t", "en", "qaa", lines=5, seed=3),
            "--monolingual",
            "EN",
            demo_tsv("m", "en", seed=4),
        ),
    )
    assert sorted(path.name for path in Path("mine/held-out").iterdir()) == [
        "dev.en",
        "dev.qaa",
        "drawn.json",
    ]
    specs = project.plan.specs
    assert [data.languages for data in specs["lm-en-qaa"].data] == [("en", "qaa"), ("en",)]
    assert specs["train_and_1_more.en-qaa.clean"].corpora == ("train.en-qaa", "train_2.en-qaa")
    assert "monolingual text too" in project.plan.tables["ablation"].caption
    assert Translator.load(tiny.build(project, tiny.PBD)[tiny.PBD]).translate(["A dog."])


def test_more_pairs_make_a_multilingual_parent(init):
    more = (
        "--more",
        "qab-en",
        demo_tsv("b", "qab", "en", seed=2),
        "--monolingual",
        "qac",
        demo_tsv("m", "qac"),
    )
    project, _ = init("--train", demo_tsv("a", "en", "qaa"), *more)
    assert [row.system for row in project.plan.tables["finetune"].rows] == ["Direct", "PBD-MT"]
    assert Model.load(tiny.build(project, "pbd-mt")["pbd-mt"]).config.languages == (
        "en",
        "qaa",
        "qab",
        "qac",
    )


def test_the_schedule_grows_with_the_corpus_and_fits_the_hours(init):
    def recipe(lines, *options):
        name = f"{lines}-{len(options)}"
        project, output = init(
            "--train",
            demo_tsv(f"{name}.tsv", "en", "qaa", lines=lines),
            *options,
            folder=name,
            budget=1,
        )
        return (
            project.plan.specs[tiny.PBD].training.steps,
            project.plan.study.vocabulary.size,
            output,
        )

    few, small, _ = recipe(100)
    many, large, _ = recipe(5000)
    cut, _, output = recipe(5000, "--hours", 0.1)
    assert few < many > cut
    assert small < large
    assert "about 6 minutes" in output
    assert "of the full schedule" in output


def test_init_shows_sample_pairs_and_joins_shards(init):
    shards = demo_tsv("a.tsv", "en", "qaa"), demo_tsv("b.tsv", "en", "qaa", seed=2)
    _, output = init("--train", *shards)
    assert "train: 600 lines" in output
    source, target = re.search(r"  en: (.*)\n  qaa: (.*)", output).groups()
    assert f"{source}\t{target}\n" in Path("a.tsv").read_text() + Path("b.tsv").read_text()


def test_norwegian_is_a_language(init):
    project, _ = init("--train", demo_tsv("a", "en", "qaa"), pair="eng-nor")
    assert "pbd-mt-en-no" in project.plan.specs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--train", "gone"], "there is no file gone"),
        (["--train", "few"], "too few to hold any out"),
        (["--train", "one", "one", "one"], "one file or one for each"),
        (["--train", "a", "--monolingual", "a"], "takes the language and then the file"),
        (["--train", "a", "--monolingual", "fr", "a"], "neither language"),
        (["--train", "a", "--more", "qaa-en", "a"], "repeat --train"),
        (["--train", "a", "--finetune", "."], "is not a model"),
        (["--train", "a", "--encoding", "klingon"], "is no encoding"),
    ],
)
def test_init_refuses_and_leaves_nothing(init, options, message):
    demo_tsv("a", "en", "qaa")
    demo_tsv("one", "en")
    demo_tsv("few", "en", "qaa", lines=5)
    with pytest.raises(PbdmtError, match=message):
        init(*options)
    assert not Path("mine").exists()


def test_init_overwrites_no_study(init):
    init("--train", demo_tsv("a", "en", "qaa"), folder=".")
    Path("study.yaml").write_text("mine")
    with pytest.raises(PbdmtError, match=r"study\.yaml exists"):
        init("--train", "a", folder=".")
    assert Path("study.yaml").read_text() == "mine"
