"""Dictionaries, read and induced."""

from pathlib import Path

import pytest
import tiny

from pbdmt import PbdmtError
from pbdmt.corpus.demo.generate import true_dictionary
from pbdmt.corpus.dictionaries.dictionary import FILE, word_pairs


def test_dictionary_files_as_people_save_them():
    Path("d").write_bytes("\ufeffa b\r\n\r\nc\td\nice cream\tEis\n".encode())
    assert list(word_pairs(Path("d"))) == [("a", "b"), ("c", "d")]
    Path("d").write_text("a b\nc,d\n")
    with pytest.raises(PbdmtError, match="line 2: expected a word and its translation"):
        list(word_pairs(Path("d")))


def test_an_induced_dictionary_agrees_with_the_grammars():
    project = tiny.whole(corpora={"train": {"generated": {"lines": 3000}}})
    induced = set(word_pairs(tiny.build(project, "dictionary.en-qaa")["dictionary.en-qaa"] / FILE))
    true = set(true_dictionary("qaa"))
    known = {english for english, _ in true}
    content = {pair for pair in induced if pair[0] in known}
    assert len(content & true) > 0.95 * len(content)
    assert len({english for english, _ in content}) > 0.6 * len(known)
