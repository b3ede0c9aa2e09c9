"""The development and test sets that `pbdmt init` draws."""

from pathlib import Path

import tiny
from starter.helpers import AWKWARD, demo_tsv

from pbdmt.corpus.matching import matching_form
from pbdmt.corpus.text import read_aligned, read_lines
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
    assert len(dev) == len(test) == 30
    assert (
        len({*train, *dev, *test})
        == len(set(train)) + 60
        == len({line.split("\t")[0] for line in text.splitlines()})
    )


def test_the_held_out_sets_follow_the_corpus_unless_a_person_edited_them(init):
    right = Path(demo_tsv("a", "en", "qaa")).read_text()
    Path("a").write_text(right.replace(".\n", " oops.\n"))
    init("--train", "a")
    reference = Path("mine/held-out/test.qaa")
    assert "oops" in reference.read_text()

    Path("a").write_text(right)
    opening = Opening({"study": "mine/study.yaml"})
    assert "oops" in reference.read_text()  # a dry run goes no further
    opening.start_run(only_reports=False)
    repaired = Project.load({"study": "mine/study.yaml"})
    assert repaired.plan.keys == opening.project.plan.keys
    test = tiny.build(repaired, "test.en-qaa")["test.en-qaa"]
    pairs = list(read_aligned([test / "en.txt", test / "qaa.txt"]))
    assert len(pairs) == 15
    assert all("\t".join(pair) in right.splitlines() for pair in pairs)

    edited = reference.read_text().upper()
    reference.write_text(edited)
    Path("a").write_text(right + "A dog.\tGa.\n")
    Opening({"study": "mine/study.yaml"}).start_run(only_reports=False)
    assert reference.read_text() == edited
