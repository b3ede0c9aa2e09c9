"""Which column holds which language."""

import json

import pytest
from corpus.helpers import PAIRS, as_csv, pairs, sentences, tsv

from pbdmt import PbdmtError


@pytest.mark.parametrize("header", [("Deutsch", "Englisch"), ("allemand", "anglais")])
def test_a_header_may_name_the_languages_in_any_language(header):
    assert pairs(as_csv([header, *sentences("de", "en")], ";")) == PAIRS


def test_a_column_of_numbers_is_no_language():
    row = ("0", "Good night.", "Selamat malam.")
    with pytest.raises(PbdmtError, match="does not name en and id"):
        pairs(tsv([("id", "English", "Ours"), row]), pair="en-id")
    assert pairs(tsv([("id", "English", "Indonesian"), row]), pair="en-id") == [row[1:]]
    record = {"id": 7, "translation": {"en": row[1], "id": row[2]}}
    assert pairs(json.dumps(record), pair="en-id") == [row[1:]]
    assert pairs("No\ten\tnor\n1\tYes.\tJa.\n", pair="en-no") == [("Yes.", "Ja.")]
