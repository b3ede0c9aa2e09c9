"""XLIFF, the format of localisation tools, in versions 1 and 2."""

from collections.abc import Iterator

from pbdmt.corpus.formats import markup
from pbdmt.corpus.formats.base import RecordFormat
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.formats.records import Record
from pbdmt.corpus.input_file import InputFile

_PAIR_TAGS = {"trans-unit", "segment"}  # version 1's and version 2's
_LANGUAGE_ATTRIBUTES = {
    "source": ("source-language", "srcLang"),
    "target": ("target-language", "trgLang"),
}
"""For each side, the attributes in which versions 1 and 2 state its language for a whole file."""


class Xliff(RecordFormat):
    name = "xliff"
    signature = markup.PROLOGUE + r"<(\w+:)?xliff\b"

    def read_records(self, file: InputFile, reading: Reading) -> Iterator[Record]:
        for pair, inherited in markup.elements(file, _PAIR_TAGS):
            record: Record = {}
            for side, (version_1, version_2) in _LANGUAGE_ATTRIBUTES.items():
                segment = pair.find(side)  # only a direct child, so suggestions are left out
                if segment is None:
                    continue
                file_language = inherited.get(version_1) or inherited.get(version_2, side)
                language = segment.get(markup.XML_LANG) or file_language
                record[language] = markup.as_sentence(markup.text_without_codes(segment), file)
            yield record
