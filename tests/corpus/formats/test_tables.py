"""Tables of one language, and tables whose rows state their languages."""

import json
from pathlib import Path

import pytest
from corpus.helpers import ENGLISH, GERMAN, PAIRS, as_csv, pairs, read, sentences, tsv

from pbdmt import PbdmtError


def test_a_table_for_each_language_gives_its_text_and_not_its_ids():
    for name, side in (("a", ENGLISH), ("b", GERMAN)):
        Path(name).write_text(as_csv([("id", "text"), *enumerate(side)]))
    assert read("a", "b")[0] == PAIRS
    Path("b").write_text(as_csv([("id", "text"), *list(enumerate(GERMAN))[::-1]]))
    with pytest.raises(PbdmtError, match="ids in another order"):
        read("a", "b")


@pytest.mark.parametrize(
    "names",
    [
        ("src_lang", "tgt_lang", "src", "tgt"),
        ("sourceLanguage", "targetLanguage", "source_text", "target_text"),
    ],
)
@pytest.mark.parametrize("as_json", [False, True])
def test_rows_that_state_their_languages(names, as_json):
    stated = [
        *(("de", "en", de, en) for en, de in PAIRS[:3]),
        *(("en", "fr", *row) for row in sentences("en", "fr")),
        *(("eng", "deu", *row) for row in PAIRS[3:]),
    ]
    lines = (json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in stated)
    Path("c").write_text("".join(lines) if as_json else tsv([names, *stated]))
    found, reading = read("c")
    assert (found, reading.skipped["a language is missing"]) == (PAIRS, 6)


def test_a_table_that_states_one_language_of_two_is_refused():
    with pytest.raises(PbdmtError, match="states the language of only one column"):
        pairs(tsv([("src_lang", "tgt_lang", "tgt"), *(("en", "de", de) for de in GERMAN)]))
    with pytest.raises(PbdmtError, match="--columns"):
        pairs(tsv(("en", "de", *row) for row in PAIRS))
