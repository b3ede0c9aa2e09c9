"""Encoded text on disk."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import tiny
from corpus.helpers import CLEAN, own_project
from hypothesis import given
from hypothesis import strategies as st

from pbdmt.corpus.subwords.token_store import Sentences, spans
from pbdmt.corpus.subwords.vocabulary import Vocabulary
from pbdmt.corpus.text import read_lines
from pbdmt.errors import PbdmtError
from pbdmt.files.versioned import read_json


def test_the_token_store_drops_and_counts_long_lines_end_mark_included():
    text = "".join("a " * n + "\n" for n in (14, 15, 16, 500))
    project = own_project((text, text), cleaning={"max_tokens": 16}, vocabulary={"size": 11})
    folder = tiny.build(project, f"{CLEAN}.tokens")[f"{CLEAN}.tokens"]
    assert Sentences.open(folder, "en").lengths(np.arange(2)).tolist() == [15, 16]
    assert read_json(folder / "counts.json") == {"read": 4, "too_many_tokens": 2, "kept": 2}


def test_the_token_store_gives_back_the_text(built):
    name = "train.en-qaa.clean"
    vocabulary = Vocabulary.load(built.store[f"{name}.vocabulary"])
    stored = Sentences.open(built.store[f"{name}.tokens"], "qaa")
    lines = [vocabulary.decode(stored[n], "qaa") for n in range(len(stored))]
    assert lines == list(read_lines(built.store[name] / "qaa.txt"))


@pytest.mark.parametrize("size", [0, 3, 80, 83])
@pytest.mark.parametrize("file", ["qaa.offsets", "qaa.tokens"])
def test_a_token_store_that_was_cut_short_is_refused_by_name(built, file, size):
    shutil.copytree(built.store["train.en-qaa.clean.tokens"], "cut")
    os.truncate(f"cut/{file}", size)
    with pytest.raises(PbdmtError, match=r"cut is damaged.*qaa.*Delete"):
        Sentences.open(Path("cut"), "qaa")


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 9)), min_size=1))
def test_spans(ranges):
    assert spans(*np.array(ranges).T).tolist() == [i for s, n in ranges for i in range(s, s + n)]
