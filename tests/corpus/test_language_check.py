"""Corpora that are not in the languages that they are said to be in."""

from pathlib import Path

import pytest
import tiny
from corpus.helpers import (
    ENGLISH,
    PAIRS,
    built_corpus,
    jsonl,
    lines_file,
    pairs,
    read,
    sentences,
    tmx,
    tsv,
)

from pbdmt import PbdmtError
from pbdmt.corpus.checks.language_check import mismatch
from pbdmt.corpus.demo.generate import generate
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.input_file import InputFile
from pbdmt.corpus.sources.user_files import read_rows
from pbdmt.study.reading import Hints
from pbdmt.study.settings.corpora import Generated


@pytest.mark.parametrize("save", [tsv, lambda r: tsv([("en", "de"), *r]), jsonl, tmx])
def test_swapped_and_wrong_languages_are_refused_in_any_format(save):
    with pytest.raises(PbdmtError, match=r"swapped.*--columns 2,1.*--trust"):
        pairs(save(sentences("de", "en")))
    with pytest.raises(PbdmtError, match="the text read as de is French"):
        pairs(save(sentences("en", "fr")))
    trusting = Reading(("en", "de"), Hints(), trusted=True)
    assert list(read_rows([InputFile(Path("corpus"), "corpus")], trusting)) == sentences("en", "fr")


def test_the_option_that_the_refusal_names_settles_it():
    assert pairs(tsv(sentences("de", "en")), columns=[2, 1]) == PAIRS


def test_a_swap_with_a_language_that_the_identifier_lacks_is_refused_in_a_study_too():
    files = {
        "en": lines_file("a", generate(Generated(lines=6, seed=1), "qaa")),
        "qaa": lines_file("b", ENGLISH),
    }
    with pytest.raises(PbdmtError, match=r"swapped.*`trust: true`"):
        built_corpus(files=files)
    assert built_corpus(files=files, trust=True).exists()


@pytest.mark.parametrize("languages", [("hr", "bs"), ("bs", "hr"), ("da", "nb"), ("nb", "da")])
def test_close_relatives_pass(languages):
    assert mismatch(sentences(*languages), languages) is None
    assert mismatch(sentences("en", languages[0]), ("en", languages[1])) is None


@pytest.mark.slow
@tiny.needs_shared
def test_languages_that_no_identifier_knows_load():
    spanish = sorted((tiny.SHARED / "mirror").rglob("*-spanish/*.es"))
    assert len(spanish) >= 8  # four pairs or more, each with a training and a development set
    for path in spanish:
        (other,) = set(path.parent.glob(f"{path.stem}.*")) - {path}
        pairs = read(path, other, pair=f"es-{other.suffix[1:]}")[0]
        lines = zip(path.read_bytes().splitlines(), other.read_bytes().splitlines(), strict=True)
        assert len(pairs) == sum(1 for sides in lines if any(map(bytes.strip, sides)))
