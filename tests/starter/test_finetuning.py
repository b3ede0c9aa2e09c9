"""`pbdmt init --finetune`, with a model from anywhere."""

import shutil
from pathlib import Path

import pytest
import tiny
from starter.helpers import demo_tsv, rows_of

from pbdmt import PbdmtError, Translator
from pbdmt.corpus.subwords.segmenters import MosesBpe
from pbdmt.corpus.subwords.vocabulary import SPECIALS, UNK, Vocabulary
from pbdmt.corpus.text import read_lines
from pbdmt.networks.stored import Model, ModelConfig
from pbdmt.training.trainer import initial_model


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
    Path("a").write_text(Path(demo_tsv("a", "en", "qac")).read_text().replace("а", "ա"))
    project, _ = init("--train", "a", "--finetune", folder, pair="en-hy")
    store = tiny.build(project, "finetuned-en-hy")
    old = Model.load(Path(folder))
    new = initial_model(project.plan.specs["finetuned-en-hy"], store)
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
    project, _ = init("--train", demo_tsv("a", "en", "qaa"), "--finetune", built.store[tiny.PBD])
    assert list(project.plan.tables) == ["methods"]
    assert {"Parent", "Finetuned"} <= set(rows_of(project))
    store = tiny.build(project, "methods.parent.en-qaa.seed1", "parent.joint.vocabulary")
    assert (
        Vocabulary.load(store["parent.joint.vocabulary"]).hash
        == Model.load(store["parent"]).source.hash
    )
    with pytest.raises(PbdmtError, match="is a language model"):
        init("--train", "a", "--finetune", built.store[tiny.LM], folder="other")


@pytest.mark.parametrize("kind", ["marian", "marian_separate", "nllb", "mbart", "bart"])
def test_a_public_model_is_trimmed_and_finetuned_on_a_new_language(init, public, kind):
    corpus = demo_tsv("a", "en", "qac", lines=120)
    project, output = init("--train", corpus, "--finetune", f"hf:{public(kind)}", pair="en-qac")
    assert "forbids commercial use" in output
    assert "no target language qac" in output
    assert {"Parent", "Finetuned"} & set(rows_of(project)) == {"Finetuned"}
    store = tiny.build(project, "finetuned-en-qac")
    parent = Model.load(store["parent"])
    child = initial_model(project.plan.specs["finetuned-en-qac"], store)

    assert set(parent.target.tokens) - set(child.target.tokens)
    for token in set(parent.target.tokens) & set(child.target.tokens):
        row = child.translator.embedding("output")[child.target.ids[token]]
        assert row.equal(parent.translator.embedding("output")[parent.target.ids[token]])
    if kind in ("nllb", "mbart"):
        tags = [parent.target.tag(language) for language in parent.target.languages]
        new_tag = child.translator.embedding("target")[child.target.tag("qac")]
        assert new_tag.allclose(parent.translator.embedding("target")[tags].mean(0))
    for line in read_lines(store["train.en-qac.clean"] / "qac.txt"):
        assert child.target.decode(child.target.encode(line, "qac"), "qac") == line

    finetuned = Model.load(store["finetuned-en-qac"])
    assert finetuned.target.origin.licence == "cc-by-nc-4.0"
    assert Translator(finetuned).translate(["The dog waits."])


def test_a_public_model_that_knows_the_direction_is_a_row(init, public):
    corpus = demo_tsv("a", "en", "qaa", lines=120)
    project, _ = init(
        "--train", corpus, "--trust", "--finetune", f"hf:{public('m2m100')}", pair="en-de"
    )
    name = "methods.parent.en-de.seed1"
    assert list(read_lines(tiny.build(project, name)[name] / "test.txt"))


def test_a_public_teacher_gets_its_row(init, public):
    corpus = demo_tsv("a", "en", "qaa")
    project, _ = init("--train", corpus, "--teacher", f"hf:{public('xlm_roberta')}")
    assert "PBD-MT, public teacher" in rows_of(project)
    tiny.build(project, "pbd-mt-public-teacher-en-qaa")
    assert project.plan.study.cleaning.max_tokens == 254
    for options, message in [
        (["--teacher", f"hf:{public('marian')}"], "not a masked language model"),
        (["--teacher", "xlm-roberta-base"], "named as hf:NAME"),
    ]:
        with pytest.raises(PbdmtError, match=message):
            init("--train", corpus, *options, folder="other")
    assert not Path("other").exists()


def test_the_table_adaptation_sets_a_finetuned_model_beside_its_parent_and_a_new_one(built):
    table = {"direction": "en-qaa", **tiny.SPLITS, "model": str(built.store[tiny.PBD])}
    project = tiny.project(tables={"ablation": None, "adaptation": table})
    rows = project.plan.tables["adaptation"].rows
    assert [row.system for row in rows] == ["Direct", "Parent", "Finetuned"]
    assert project.plan.specs["finetuned-en-qaa"].rule == "finetune_model"
