"""TMX, the format of translation memories. A unit, <tu>, has a variant, <tuv>, in each language."""

from collections.abc import Iterator

from pbdmt.corpus.formats import markup
from pbdmt.corpus.formats.base import RecordFormat
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.formats.records import Record
from pbdmt.corpus.input_file import InputFile


class Tmx(RecordFormat):
    name = "tmx"
    signature = markup.PROLOGUE + r"<(\w+:)?tmx\b"

    def read_records(self, file: InputFile, reading: Reading) -> Iterator[Record]:
        return translation_units(file)


def translation_units(file: InputFile) -> Iterator[Record]:
    for unit, _ in markup.elements(file, {"tu"}):
        record: Record = {}
        for variant in unit.iter("tuv"):
            language = variant.get(markup.XML_LANG) or variant.get("lang", "")
            text = "".join(map(markup.text_without_codes, variant.iter("seg")))
            record.setdefault(language, markup.as_sentence(text, file))
        yield record
