"""Plain text in one language, with one sentence a line."""

from pbdmt.corpus.formats.base import Format, Side
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.input_file import InputFile
from pbdmt.corpus.text import single_line


class PlainText(Format):
    name = "text"

    def read_side(self, file: InputFile, reading: Reading) -> Side:
        return (("", single_line(line)) for line in file.lines())
