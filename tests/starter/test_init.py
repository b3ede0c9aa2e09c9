"""pbdmt init and pbdmt run, and finetuning a model from anywhere."""

import os
import re
import shlex
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
from typer.testing import CliRunner

from pbdmt import PbdmtError, Translator
from pbdmt.cli.main import app
from pbdmt.corpus.demo.generate import generate
from pbdmt.corpus.segmenters import MosesBpe
from pbdmt.corpus.text import content, read_aligned, read_lines
from pbdmt.corpus.vocabulary import SPECIALS, UNK, Vocabulary
from pbdmt.networks.stored import Model, ModelConfig
from pbdmt.starter.sizing import Machine
from pbdmt.study.specs import Generated
from pbdmt.training.trainer import initial_model
from pbdmt.workflow.opening import open_project
from pbdmt.workflow.project import Project

AWKWARD = "my café's $(touch oops) #1: a.tsv"


def table(name, *languages, lines=300, seed=1):
    sides = [generate(Generated(lines=lines, seed=seed), code) for code in languages]
    Path(name).write_text("".join("\t".join(row) + "\n" for row in zip(*sides, strict=True)))
    return name


@pytest.fixture
def init(monkeypatch):
    monkeypatch.setattr(Machine, "flops", lambda *_: 5e10)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})

    def init(*options, pair="en-qaa", folder="mine", budget=0.01):
        done = CliRunner().invoke(
            app, ["init", folder, "--pair", pair, *map(str, options)], catch_exceptions=False
        )
        assert done.exit_code == 0, done.output
        return Project.load({"study": f"{folder}/study.yaml", "budget": budget}), done.output

    return init


def test_init_holds_out_sets_whose_sources_are_nowhere_else(init):
    text = Path(table(AWKWARD, "en", "qaa")).read_text()
    Path(AWKWARD).write_text(text + text.upper().replace(".", " !").replace("\t", "\tto "))
    project, said = init("--train", AWKWARD)
    assert "Expected time: about" in said
    assert [row.system for row in project.plan.tables["ablation"].rows] == ["Transformer", "PBD-MT"]
    names = "train.en-qaa.clean", "dev.en-qaa", "test.en-qaa"
    store = tiny.build(project, *names)
    train, dev, test = (list(map(content, read_lines(store[name] / "en.txt"))) for name in names)
    assert len(dev) == len(test) == 30
    assert (
        len({*train, *dev, *test})
        == len(set(train)) + 60
        == len({line.split("\t")[0] for line in text.splitlines()})
    )


def test_init_takes_given_sets_more_files_and_monolingual_text(init):
    files = table("a.en", "en"), table("a.qaa", "qaa")
    project, _ = init(
        *("--train", *files, f"--train={table('b', 'en', 'qaa', seed=2)}"),
        *(
            "--test",
            table("t", "en", "qaa", lines=5, seed=3),
            "--monolingual",
            "EN",
            table("m", "en", seed=4),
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
        table("b", "qab", "en", seed=2),
        "--monolingual",
        "qac",
        table("m", "qac"),
    )
    project, _ = init("--train", table("a", "en", "qaa"), *more)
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
        project, said = init(
            "--train",
            table(f"{name}.tsv", "en", "qaa", lines=lines),
            *options,
            folder=name,
            budget=1,
        )
        return project.plan.specs[tiny.PBD].training.steps, project.plan.study.vocabulary.size, said

    (few, small, _), (many, large, _), (cut, _, said) = (
        recipe(100),
        recipe(5000),
        recipe(5000, "--hours", 0.1),
    )
    assert few < many > cut
    assert small < large
    assert "about 6 minutes" in said
    assert "of the full schedule" in said


def test_init_shows_sample_pairs_and_joins_shards(init):
    shards = table("a.tsv", "en", "qaa"), table("b.tsv", "en", "qaa", seed=2)
    _, said = init("--train", *shards)
    assert "train: 600 lines" in said
    source, target = re.search(r"  en: (.*)\n  qaa: (.*)", said).groups()
    assert f"{source}\t{target}\n" in Path("a.tsv").read_text() + Path("b.tsv").read_text()


def test_the_held_out_sets_follow_the_corpus_unless_a_person_edited_them(init):
    right = Path(table("a", "en", "qaa")).read_text()
    Path("a").write_text(right.replace(".\n", " oops.\n"))
    project, _ = init("--train", "a")
    assert "Multi-300k" not in project.plan.tables["ablation"].caption
    reference = Path("mine/held-out/test.qaa")
    assert "oops" in reference.read_text()

    Path("a").write_text(right)
    repaired = open_project({"study": "mine/study.yaml"})
    test = tiny.build(repaired, "test.en-qaa")["test.en-qaa"]
    pairs = list(read_aligned([test / "en.txt", test / "qaa.txt"]))
    assert len(pairs) == 15
    assert all("\t".join(pair) in right.splitlines() for pair in pairs)

    reference.write_text(mine := reference.read_text().upper())
    Path("a").write_text(right + "A dog.\tGa.\n")
    open_project({"study": "mine/study.yaml"})
    assert reference.read_text() == mine


def test_norwegian_is_a_language(init):
    project, _ = init("--train", table("a", "en", "qaa"), pair="eng-nor")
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
    table("a", "en", "qaa")
    table("one", "en")
    table("few", "en", "qaa", lines=5)
    with pytest.raises(PbdmtError, match=message):
        init(*options)
    assert not Path("mine").exists()


def test_init_overwrites_no_study(init):
    init("--train", table("a", "en", "qaa"), folder=".")
    Path("study.yaml").write_text("mine")
    with pytest.raises(PbdmtError, match=r"study\.yaml exists"):
        init("--train", "a", folder=".")
    assert Path("study.yaml").read_text() == "mine"


def imported(folder):
    tokens = [*SPECIALS, "the", "a@@", "b"]
    source, target = (
        Vocabulary(t, MosesBpe(b"#version: 0.2\nt h\n", t)) for t in (tokens, [*tokens, "c"])
    )
    config = ModelConfig(
        network=tiny.network(max_positions=90),
        languages=["de", "en"],
        directions=["en-de"],
        decodes_by="beam",
    )
    Path(folder).mkdir()
    Model.new(config, source, target).save(Path(folder))
    return folder


@pytest.mark.parametrize(
    "parent", [tiny.TRANSFORMER, "pbd-mt", "cemat", "fully-nat-en-qaa", "multi-300k-en-qaa", None]
)
def test_any_model_is_finetuned_on_a_new_language(init, whole, parent):
    folder = shutil.copytree(whole.store[parent], "old") if parent else imported("old")
    Path("a").write_text(Path(table("a", "en", "qac")).read_text().replace("а", "ա"))
    project, _ = init("--train", "a", "--finetune", folder, pair="en-hy")
    store = tiny.build(project, "finetuned-en-hy")
    old, new = Model.load(Path(folder)), initial_model(project.plan.specs["finetuned-en-hy"], store)
    for role, before, after in (
        ("source", old.source, new.source),
        ("target", old.target, new.target),
    ):
        assert after.tokens[: len(before)] == before.tokens
        assert new.network.embedding(role)[: len(before)].equal(old.network.embedding(role))
    assert new.network.decoder.layers[0].feed_forward.up.weight.equal(
        old.network.decoder.layers[0].feed_forward.up.weight
    )
    for line in read_lines(store["train.en-hy.clean"] / "hy.txt"):
        ids = new.target.encode(line, "hy")
        assert UNK not in ids
        assert new.target.decode(ids, "hy") == line
    assert not parent or len(ids) < 0.7 * len(line)  # subwords, not letters
    shutil.rmtree(folder)
    assert Translator.load(store["finetuned-en-hy"]).translate(["A dog."])


def test_a_parent_that_knows_the_direction_is_a_row_and_keeps_its_subwords(init, built):
    project, _ = init("--train", table("a", "en", "qaa"), "--finetune", built.store[tiny.PBD])
    assert [row.system for row in project.plan.tables["adaptation"].rows] == [
        "Direct",
        "Parent",
        "Finetuned",
    ]
    store = tiny.build(project, "adaptation.parent.en-qaa.seed1", "parent.joint.vocabulary")
    assert (
        Vocabulary.load(store["parent.joint.vocabulary"]).hash
        == Model.load(store["parent"]).source.hash
    )
    with pytest.raises(PbdmtError, match="is a language model"):
        init("--train", "a", "--finetune", built.store[tiny.LM], folder="other")


def call(*command, **options):
    done = subprocess.run(
        command, env=tiny.environment(), capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("origin", "place"), [("wheel", "plain"), ("git", "mon dossier à part")])
def test_an_installed_package_completes_a_study_with_no_checkout(origin, place, tmp_path):
    """The new environment borrows this one's dependencies, but not its pbdmt."""
    source, venv = tmp_path / "source", tmp_path / place / "venv"
    for name in call("git", "ls-files", "-co", "--exclude-standard", cwd=tiny.ROOT).splitlines():
        if not name.startswith(("results/", "tests/")) and (tiny.ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(tiny.ROOT / name, source / name)
    call(sys.executable, "-m", "venv", "--without-pip", venv)
    (packages,) = venv.glob("lib/*/site-packages")
    pip = sys.executable, "-m", "pip", "--quiet"
    if origin == "wheel":
        call(*pip, "wheel", "--no-deps", "--wheel-dir", "dist", source)
        (wanted,) = Path("dist").glob("*.whl")
    else:
        call(
            "git init -q && git add . && git -c user.name=t -c user.email=t@t commit -qm t",
            shell=True,
            cwd=source,
        )
        wanted = f"git+{source.as_uri()}"
    call(*pip, "--python", venv / "bin/python", "install", "--no-deps", wanted)
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    shutil.rmtree(source)
    os.chdir(venv.parent)
    pbdmt, study = venv / "bin/pbdmt", Path(f"{place} study")
    assert str(venv) in call(
        venv / "bin/python", "-c", "from pbdmt import files; print(files.WORKFLOW)"
    )
    call(
        pbdmt, "init", study, "--pair", "en-qaa", "--train", table(AWKWARD, "en", "qaa", lines=100)
    )
    said = call(pbdmt, "run", "--cores", "1", "--config", "budget=0.01", cwd=study)
    assert "| PBD-MT" in said
    assert ">missing<" not in (study / "results" / study / "report.html").read_text()
    (command,) = (line for line in said.splitlines() if "pbdmt translate" in line)
    assert call(pbdmt, *shlex.split(command)[1:-2], input="A dog.\n\n", cwd=study).count("\n") == 2
    assert "| PBD-MT" in call(pbdmt, "run", "--config", "budget=0.01", cwd=study)
    assert not list(tmp_path.rglob("oops"))
