"""The study that `pbdmt init` writes, and what it refuses."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest
import tiny
from starter.helpers import demo_tsv, rows_of

from pbdmt import PbdmtError, Translator
from pbdmt.networks.stored import Model
from pbdmt.starter.machine import Machine
from pbdmt.workflow.project import Project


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
    project, _ = init("--train", demo_tsv("a", "en", "qaa"), *more, "--hours", 9)
    assert {"Multilingual parent", "Dual transfer"} <= set(rows_of(project))
    store = tiny.build(project, "multilingual-parent-en-qaa", "dual-transfer-en-qaa")
    assert Model.load(store["all-pairs-en-qaa"]).config.directions == ("en-qaa", "en-qab")


def test_a_small_texts_schedule_grows_with_it_and_short_time_drops_only_rows(init):
    def study(lines, hours):
        name = f"{lines}-{hours}"
        corpus = demo_tsv(f"{name}.tsv", "en", "qaa", lines=lines)
        project, output = init("--train", corpus, "--hours", hours, folder=name, budget=1)
        return project.plan.specs[tiny.TRANSFORMER].training.steps, rows_of(project), output

    few_steps, _, _ = study(100, hours=9)
    steps, rows, output = study(3000, hours=9)
    assert few_steps < steps
    assert rows == ["Transformer", "R-Drop", "PBD-MT", "Both directions", "Combined", "Ensemble"]
    assert "leaves out" not in output

    minutes_for_all = int(re.search(r"about (\d+) minutes", output)[1])
    hours = round(0.7 * minutes_for_all / 60, 2)
    same_steps, fewer_rows, output = study(3000, hours)
    assert same_steps == steps
    assert {"Transformer", "PBD-MT"} <= set(fewer_rows) < set(rows)
    assert int(re.search(r"about (\d+) minutes", output)[1]) <= round(60 * hours)
    assert f"With all, it would take about {minutes_for_all} minutes" in output

    same_steps, only_row, output = study(3000, hours=0.01)
    assert (same_steps, only_row) == (steps, ["Transformer"])
    assert "still takes longer" in output


def test_a_larger_texts_hours_go_to_the_transformer_first(init, monkeypatch):
    monkeypatch.setattr(Machine, "flops_per_second", lambda *_: 1e11)
    corpus = demo_tsv("a.tsv", "en", "qaa", lines=3000)
    pairs = [line.split("\t") for line in Path(corpus).read_text().splitlines()]
    paragraphs = [zip(*pairs[start : start + 25], strict=True) for start in range(len(pairs))]
    Path(corpus).write_text("".join(f"{' '.join(a)}\t{' '.join(b)}\n" for a, b in paragraphs))

    def study(hours):
        options = "--train", corpus, "--hours", hours, "--trust"
        project, output = init(*options, folder=str(hours), budget=1)
        return project.plan.specs[tiny.TRANSFORMER], rows_of(project), output

    converged, rows, output = study(100)
    assert "PBD-MT" in rows
    assert "could use" not in output

    shortened, rows, output = study(1.2)
    assert rows == ["Transformer"]
    assert shortened.network.width == converged.network.width
    assert shortened.training.steps < converged.training.steps
    assert shortened.network.dropout < converged.network.dropout
    assert int(re.search(r"about (\d+) minutes", output)[1]) == pytest.approx(1.2 * 60, rel=0.1)
    assert "could use" in output
    assert "still takes longer" not in output

    smaller, _, output = study(0.3)
    assert smaller.network.width < converged.network.width
    assert int(re.search(r"about (\d+) minutes", output)[1]) == pytest.approx(0.3 * 60, rel=0.1)


def test_a_row_that_is_left_out_is_not_trained_for_any_other_table(init):
    init("--train", demo_tsv("a", "en", "qaa"), "--hours", "100")
    study = Path("mine/study.yaml")
    assert tiny.PBD in Project.load({"study": str(study)}).plan.specs
    study.write_text(study.read_text() + "    rows: {PBD-MT: null}\n")
    assert not {tiny.PBD, tiny.LM} & Project.load({"study": str(study)}).plan.specs.keys()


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


def test_back_translation_gets_the_time_before_pbd(init):
    given = (
        "--train",
        demo_tsv("a", "en", "qaa"),
        "--monolingual",
        "qaa",
        demo_tsv("b", "qaa", seed=2),
    )
    rows = [
        set(rows_of(init(*given, "--hours", hours, folder=f"in{hours}")[0]))
        for hours in (0.02, 0.04, 0.06, 0.08, 0.12)
    ]
    assert any("Back-translation" in each and "PBD-MT" not in each for each in rows)


def test_init_says_the_memory_and_refuses_what_cannot_fit(init, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=3e8))
    with pytest.raises(PbdmtError, match=r"needs about 0.\d GB, and this machine has 0.3"):
        init("--train", demo_tsv("a", "en", "qaa"))
    assert not Path("mine").exists()
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=8e9))
    assert "GB of memory" in init("--train", "a")[1]
