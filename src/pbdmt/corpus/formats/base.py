"""What a corpus format declares: how a file of it is recognised, and how it is read."""

import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, ClassVar

from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.formats.records import Record, rows_of_records
from pbdmt.corpus.input_file import InputFile
from pbdmt.corpus.text import Row
from pbdmt.errors import PbdmtError

Side = Iterator[tuple[str, str]]
"""One language's sentences, each as (label, text).

The label is the sentence's document or id, or else empty. Two files' labels must agree.
"""


class Format:
    """A format overrides `read_rows`, `read_side`, or both if its files may be of either kind."""

    name: ClassVar[str]
    """What messages and the option `--format` call it."""
    magic: ClassVar[str | None] = None
    """For a binary format, a regular expression for its first bytes, read as Latin-1."""
    signature: ClassVar[str | None] = None
    """For a text format, a regular expression for the start of its text."""
    zip_members: ClassVar[frozenset[str]] = frozenset()
    """A zip file that has one of these members is in this format, and is no archive of corpora."""

    def read_rows(self, file: InputFile, reading: Reading) -> Iterator[Row]:
        """Read a file that holds all the languages."""
        raise PbdmtError(
            f"{file} is {self.name}, which holds one language. Give the other's file too."
        )

    def read_side(self, file: InputFile, reading: Reading) -> Side | None:
        """Read a file that holds one language, or return None if this one holds more."""
        return None


class RecordFormat(Format, ABC):
    """A format in which each sentence comes under a key or a tag that names its language."""

    @abstractmethod
    def read_records(self, file: InputFile, reading: Reading) -> Iterator[Record]: ...

    def read_rows(self, file: InputFile, reading: Reading) -> Iterator[Row]:
        reading.notes.append(f"{file}: {self.name}")
        return rows_of_records(self.read_records(file, reading), file, reading)


@contextmanager
def seekable_copy(file: InputFile) -> Iterator[IO[bytes]]:
    """Unpack a file into a temporary one, for a format that is read from its end."""
    with file.open() as stream, tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy
