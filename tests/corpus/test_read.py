"""The job that reads a corpus into the store."""

import shutil
from pathlib import Path

import pytest
import tiny
from corpus.helpers import (
    AWKWARD_PAIRS,
    SOURCES,
    TARGETS,
    as_csv,
    built_corpus,
    cleaned,
    lines_file,
    read,
)

from pbdmt import PbdmtError
from pbdmt.corpus.text import read_aligned
from pbdmt.files.versioned import read_json


def test_unequal_files_are_refused_with_both_names_and_counts():
    with pytest.raises(PbdmtError, match=r"train.de has 5 lines, but .*train.en has 3 lines"):
        cleaned(("a\nb\nc\n", "a\nb\nc\nd\ne\n"))
    assert not list(Path("results/tiny/store").glob("*train.de-en*"))


def test_a_study_reads_the_same_and_names_its_own_keys():
    Path("c.csv").write_bytes(as_csv(AWKWARD_PAIRS, ";").encode("cp1252"))

    def build(**hints):
        own = {"generated": None, "read": {"files": "c.csv", "languages": ["en", "qaa"], **hints}}
        return tiny.build(tiny.project(corpora={"test": own}), "test.en-qaa")["test.en-qaa"]

    with pytest.raises(PbdmtError, match="`encoding: cp1252`"):
        build()
    folder = build(encoding="cp1252")
    assert list(read_aligned([folder / "en.txt", folder / "qaa.txt"])) == AWKWARD_PAIRS


@pytest.mark.parametrize("byte", [b"\0", b"\xe9"])
def test_one_bad_byte_costs_a_training_corpus_one_line(byte):
    def damaged(lines):
        text = [line.encode() for line in TARGETS]
        for index in lines:
            text[index] += byte
        Path("b").write_bytes(b"\n".join(text) + b"\n")
        return {"en": lines_file("a", SOURCES), "qaa": "b"}

    folder = built_corpus(files=damaged([700]))
    stored = list(read_aligned([folder / "en.txt", folder / "qaa.txt"]))
    assert stored[700:702] == [("", ""), (SOURCES[701], TARGETS[701])]
    assert read_json(folder / "counts.json") == {"read": 1000, "undecodable": 1}
    found, reading = read("a", "b", pair="en-qaa")
    assert (len(found), reading.summary()[-1][:15]) == (999, "left out 1 rows")
    corpora = {"test": {"generated": None, "files": damaged([700])}}
    as_test_set = tiny.project(corpora=corpora, held_out="dev")
    with pytest.raises(PbdmtError, match="test set must lose no line"):  # it has that very folder
        tiny.build(as_test_set, "ablation.overlap")
    shutil.rmtree(folder)
    with pytest.raises(PbdmtError, match=r"line 701 .* test set must lose no line"):
        built_corpus("test", files=damaged([700]))
    with pytest.raises(PbdmtError, match="line 1"):
        built_corpus(files=damaged(range(0, 1000, 50)))
