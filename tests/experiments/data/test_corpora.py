"""Which corpora are held out of the training text."""

import tiny

from pbdmt.corpus.text import read_lines


def test_a_held_out_corpus_can_lend_a_part_but_not_its_test_lines():
    parts = {
        "own": {"part_of": "train", "lines": [1, 50]},
        "final": {"part_of": "train", "lines": [2, 20, 2]},
    }
    project = tiny.project(
        corpora=parts,
        held_out=["dev", "train"],
        tables={"ablation": {"train": "own", "test": "final"}},
    )
    store = tiny.build(project, "own.en-qaa.clean")

    def english(name):
        return list(read_lines(store[name] / "en.txt"))

    training = english("own.en-qaa")
    test = english("final.en-qaa")
    assert test == training[1:20:2]
    assert set(english("own.en-qaa.clean")) == set(training) - set(test)
