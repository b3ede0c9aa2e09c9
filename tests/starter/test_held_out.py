"""The development and test sets that `pbdmt init` draws."""

import itertools
from pathlib import Path

import numpy as np
import pytest
import tiny
from starter.helpers import AWKWARD, demo_tsv, rows_of

from pbdmt import PbdmtError
from pbdmt.corpus.matching import matching_form
from pbdmt.corpus.text import read_aligned, read_lines, stored_rows
from pbdmt.starter.held_out import _choose_sets
from pbdmt.starter.survey import Survey, UserCorpus
from pbdmt.study.specs.text import CleanSpec
from pbdmt.workflow.opening import Opening
from pbdmt.workflow.project import Project


def test_init_holds_out_sets_whose_sources_are_nowhere_else(init):
    text = Path(demo_tsv(AWKWARD, "en", "qaa")).read_text()
    Path(AWKWARD).write_text(text + text.upper().replace(".", " !").replace("\t", "\tto "))
    project, output = init("--train", AWKWARD)
    assert "Expected time: about" in output
    assert list(project.plan.tables) == ["methods"]
    names = "train.en-qaa.clean", "dev.en-qaa", "test.en-qaa"
    store = tiny.build(project, *names)
    train, dev, test = (
        list(map(matching_form, read_lines(store[name] / "en.txt"))) for name in names
    )
    assert 10 < len(dev) < 20  # about 5% of 300 different sources
    assert 10 < len(test) < 20
    assert (
        len({*train, *dev, *test})
        == len(set(train)) + len(dev) + len(test)
        == len({line.split("\t")[0] for line in text.splitlines()})
    )


def test_the_held_out_sets_follow_the_corpus_unless_a_person_edited_them(init):
    right = Path(demo_tsv("a", "en", "qaa")).read_text()
    Path("a").write_text(right.replace(".\n", " oops.\n"))
    init("--train", "a")
    reference = Path("mine/held-out/test.qaa")
    assert "oops" in reference.read_text()
    sources = held_out("mine", "test")

    Path("a").write_text(right)
    opening = Opening({"study": "mine/study.yaml"})
    assert "oops" in reference.read_text()  # a dry run goes no further
    opening.start_run(only_reports=False)
    repaired = Project.load({"study": "mine/study.yaml"})
    assert repaired.plan.keys == opening.project.plan.keys
    test = tiny.build(repaired, "test.en-qaa")["test.en-qaa"]
    pairs = list(read_aligned([test / "en.txt", test / "qaa.txt"]))
    assert [source for source, _ in pairs] == sources
    assert all("\t".join(pair) in right.splitlines() for pair in pairs)

    edited = reference.read_text().upper()
    reference.write_text(edited)
    Path("a").write_text(right + "A dog.\tGa.\n")
    Opening({"study": "mine/study.yaml"}).start_run(only_reports=False)
    assert reference.read_text() == edited


def held_out(folder, role):
    return list(read_lines(Path(folder, f"held-out/{role}.en")))


def grow(name, lines):
    with Path(name).open("a") as file:
        file.write(Path(demo_tsv("new", "en", "qaa", lines=lines, seed=7)).read_text())


def follow():
    Opening({"study": "mine/study.yaml"}).start_run(only_reports=False)


def test_a_line_stays_in_its_set_as_the_corpus_grows(init):
    init("--train", demo_tsv("a", "en", "qaa", lines=1000))
    before = {role: held_out("mine", role) for role in ("dev", "test")}
    grow("a", 150)
    follow()
    init("--train", "a", folder="afresh")
    for role, lines in before.items():
        assert held_out("mine", role) == lines
        assert set(lines) < set(held_out("afresh", role))

    grow("a", 3000)
    follow()
    assert held_out("mine", "test")[: len(before["test"])] == before["test"]
    assert len(held_out("mine", "test")) > 2 * len(before["test"])
    assert not set(held_out("mine", "test")) & set(held_out("mine", "dev"))


@pytest.mark.parametrize(
    ("pairs", "wanted"), [(2_000, 100), (30_000, 500), (100_000, 1000), (5_000_000, 2000)]
)
def test_a_large_corpus_gives_about_one_pair_in_a_hundred(pairs, wanted):
    lowest = np.cumsum(np.random.default_rng(0).exponential(2**64 / pairs, min(pairs, 6000)))
    sample = {int(place) + n % 2: (str(n),) for n, place in enumerate(lowest) if place < 2**64 - 2}
    survey = Survey(UserCorpus("train", ("en",), ()), None, sample=sample)
    for rows in _choose_sets([survey]).values():
        assert wanted / 1.6 < len(rows) < wanted * 1.6


def word_list(name, separator="\t"):
    words = ["".join(letters) for letters in itertools.product("bdgklm", "aeiou", "nprst", "aeio")]
    Path(name).write_text("".join(f"{word}{separator}{word[::-1]}z\n" for word in words))
    return name


def test_a_word_list_is_trained_on_and_only_sentences_are_held_out(init):
    sentences = demo_tsv("a", "en", "qaa")
    init("--train", sentences, folder="alone")
    init("--train", sentences, "--train", word_list("words.tsv"), folder="mixed")
    project, _ = init("--train", sentences, "--dictionary", word_list("muse.txt", " "))
    assert held_out("mine", "test") == held_out("mixed", "test") == held_out("alone", "test")
    (text,) = project.plan.of_kind(CleanSpec)
    assert ("bana", "anabz") in stored_rows(tiny.build(project, text)[text], ["en", "qaa"])

    init("--train", "words.tsv", folder="words")
    assert held_out("words", "test")


def test_one_set_cannot_be_both(init):
    lines = Path(demo_tsv("e", "en", "qaa", lines=30, seed=2)).read_text().splitlines(keepends=True)
    Path("reordered").write_text("".join(reversed(lines)))
    with pytest.raises(PbdmtError, match="--dev and --test have the same sentences"):
        init("--train", demo_tsv("a", "en", "qaa"), "--dev", "e", "--test", "reordered")
    assert not Path("mine").exists()


def test_a_second_round_is_sized_again_and_keeps_the_sets_and_what_a_person_added(init):
    first, _ = init("--train", demo_tsv("a", "en", "qaa", lines=800), budget=1)
    test = held_out("mine", "test")
    study = Path("mine/study.yaml")
    own_row = "    rows:\n      Wide: {like: Transformer, with: {network: {dropout: 0.3}}}\n"
    study.write_text(study.read_text() + own_row + "metrics: [ter]\n")
    written = study.read_text()

    more = demo_tsv("b", "en", "qaa", lines=150, seed=5)
    text = demo_tsv("c", "qaa", seed=6)
    added = "--train", more, "--monolingual", "qaa", text, "--dictionary", word_list("words.tsv")
    init("--add", *added, "--train", "a")
    follow()
    second = Project.load({"study": "mine/study.yaml"})
    assert Path("mine/round-1.yaml").read_text() == written
    assert held_out("mine", "test") == test
    assert second.plan.keys["test.en-qaa"] == first.plan.keys["test.en-qaa"]
    assert {"Wide", "Back-translation"} <= set(rows_of(second))
    assert second.plan.study.metrics == ("ter",)
    assert second.plan.study.tables.methods.directions["en-qaa"].train == (
        "train",
        "train_2",
        "dictionary",
    )
    steps = [each.plan.specs[tiny.TRANSFORMER].training.steps for each in (first, second)]
    assert steps[0] < steps[1]
    with pytest.raises(PbdmtError, match="sets stay too"):
        init("--add", "--test", more)
