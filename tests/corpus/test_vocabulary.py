"""Learning a vocabulary."""

import pytest
import tiny
from corpus.helpers import CLEAN, own_project

from pbdmt import PbdmtError
from pbdmt.corpus.subwords.vocabulary import EOS, UNK, Vocabulary


def vocabulary_of(train, size):
    name = f"{CLEAN}.vocabulary"
    return Vocabulary.load(tiny.build(own_project(train, vocabulary={"size": size}), name)[name])


def test_a_size_too_large_for_the_corpus_is_a_soft_limit():
    vocabulary = vocabulary_of(
        ["".join(f"{word} {n}\n" for n in range(20)) for word in ("a", "b")], 32000
    )
    assert len(vocabulary) < 200
    reserved = [vocabulary.tokens[i] for i in vocabulary.reserved]
    assert reserved == ["<s>", "<pad>", "<mask>", "<blank>", "<lang:de>", "<lang:en>"]


def test_a_size_below_the_alphabet_names_the_setting():
    han = "".join(f"{chr(0x4E00 + n)}\n" for n in range(300))
    with pytest.raises(PbdmtError, match=r"vocabulary.size 100 .* needs 3\d\d"):
        vocabulary_of((han, han), 100)


def test_chinese_punctuation_survives_and_reserved_names_are_plain_text():
    vocabulary = vocabulary_of(("好，走吗？\nsay <mask> </s>\n", "gut\ny > k / m < a\n"), 100)
    for line in ("好，走吗？", "say <mask> </s>"):
        ids = vocabulary.encode(line, "en")
        assert vocabulary.decode(ids, "en") == line
        assert not {*vocabulary.reserved, EOS, UNK} & set(ids[:-1])
