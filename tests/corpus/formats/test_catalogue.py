"""The list of formats."""

import gzip
from typing import get_args

import pytest
from corpus.helpers import PAIRS, built_corpus, pairs, read

from pbdmt import PbdmtError
from pbdmt.corpus.formats import catalogue
from pbdmt.corpus.formats.base import RecordFormat
from pbdmt.study.reading import Format


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('# note\nmsgid ""\nmsgstr ""\n', "gettext PO"),
        ("1\r\n00:00:01,000 --> 00:00:02,000\r\nHello.\r\n", "subtitle"),
        ("WEBVTT\n\n00:01.000 --> 00:02.000\nHello.\n", "subtitle"),
        ("%PDF-1.7\n", "PDF"),
        ("<!DOCTYPE html><p>Not found", "HTML"),
        (b"\x28\xb5\x2f\xfd\x00", "Zstandard"),
    ],
)
def test_a_format_that_is_not_read_is_refused_by_name(content, name):
    with pytest.raises(PbdmtError, match=name):
        pairs(content)
    with pytest.raises(PbdmtError, match=name):
        read("corpus", "corpus")
    with pytest.raises(PbdmtError, match=name):
        built_corpus(files={"en": "corpus", "qaa": "corpus"})


def test_every_format_that_a_study_may_name_is_listed():
    assert set(get_args(Format)) <= {listed.name for listed in catalogue.FORMATS}


class Stanzas(RecordFormat):
    """Lines of `language: text`, with an empty line after each sentence's."""

    name = "stanzas"
    signature = "# stanzas"

    def read_records(self, file, reading):
        record = {}
        for line in file.lines():
            if ": " in line:
                language, text = line.split(": ", 1)
                record[language] = text
            elif record:
                yield record
                record = {}


def test_a_new_format_needs_only_its_class_and_a_place_in_the_list(monkeypatch):
    monkeypatch.setattr(catalogue, "FORMATS", [*catalogue.FORMATS, Stanzas()])
    text = "# stanzas\n" + "".join(f"German: {de}\nEnglish: {en}\n\n" for en, de in PAIRS)
    assert pairs(gzip.compress(text.encode("utf-16"))) == PAIRS
