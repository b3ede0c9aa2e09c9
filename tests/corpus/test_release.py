"""Text in and for mRASP's released vocabulary."""

from pathlib import Path

import pytest

from pbdmt.corpus.clean import clean
from pbdmt.corpus.subwords.segmenters import MosesBpe, without_bpe
from pbdmt.corpus.subwords.vocabulary import EOS, SPECIALS, Vocabulary
from pbdmt.corpus.text import SEGMENTED, read_lines, write_lines
from pbdmt.study.base import Ref
from pbdmt.study.specs.text import CleanSpec

CODES = b"#version: 0.2\nt h\n"
MRASPS_TOKENS = ["@-@", "<lang:zh>"]


def words(text, language, tokens):
    return without_bpe(MosesBpe(CODES, tokens).split(text, language))


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "\u201eGut\u201c \u2013 sagte er\u2026", '" Gut " - sagte er ...'),
        ("fr", "\u00ab C\u2019est l\u2019heure \u00bb", "\" C' est l' heure \""),
        ("en", "\u201cWell\u201d, it\u2019s late\u2014no?", '" Well , " it \'s late - no ?'),
    ],
)
def test_punctuation_is_normalised_as_by_moses_script(language, text, expected):
    """The expected words follow from the rules of normalize-punctuation.perl, which mRASP runs."""
    assert words(text, language, MRASPS_TOKENS) == expected


def test_other_models_punctuation_stays():
    assert words("\u201eGut\u201c", "de", ["@-@"]) == "\u201e Gut \u201c"


def test_released_subwords_keep_their_ids_through_cleaning():
    pieces = ["\u095b@@", "a\u0301", "b\u00adc"]  # NFC splits the first, and joins the second
    tokens = [*SPECIALS, *pieces, *MRASPS_TOKENS]
    for folder in ("raw", "clean"):
        Path(folder).mkdir()
    write_lines(Path("raw/hi.txt"), [" ".join([SEGMENTED, *pieces])])
    spec = CleanSpec(
        corpora=[Ref("raw")], languages=["hi"], held_out=[], max_characters=99, max_ratio=4
    )
    clean(spec, {"raw": Path("raw")}, Path("clean"))
    (line,) = read_lines(Path("clean/hi.txt"))
    assert Vocabulary(tokens, MosesBpe(CODES, tokens)).encode(line, "hi") == [4, 5, 6, EOS]
