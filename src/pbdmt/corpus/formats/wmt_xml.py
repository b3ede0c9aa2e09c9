"""The XML of WMT's test sets, in which a document has a source and its references."""

from collections.abc import Iterator

from pbdmt.corpus.formats import markup
from pbdmt.corpus.formats.base import RecordFormat
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.formats.records import Record
from pbdmt.corpus.input_file import InputFile


class WmtXml(RecordFormat):
    name = "wmt_xml"
    signature = markup.PROLOGUE + r"<dataset\b"

    def read_records(self, file: InputFile, reading: Reading) -> Iterator[Record]:
        """Key each reference as `de:translator`, and a language's first one also as `de`."""
        for document, _ in markup.elements(file, {"doc"}):
            records_by_id: dict[str | None, Record] = {}
            for side in (*document.iter("src"), *document.iter("ref")):
                language = side.get("lang", "")
                translator = side.get("translator", side.tag)
                for segment in side.iter("seg"):
                    sentence = markup.as_sentence("".join(segment.itertext()), file)
                    record = records_by_id.setdefault(segment.get("id"), {})
                    record.setdefault(language, sentence)
                    record.setdefault(f"{language}:{translator}", sentence)
            yield from records_by_id.values()
