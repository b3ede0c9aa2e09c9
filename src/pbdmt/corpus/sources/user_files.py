"""From the files that a user names to rows of sentences, whatever their formats."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, cycle

from pbdmt.corpus.charsets import UndecodableError
from pbdmt.corpus.formats.base import Side
from pbdmt.corpus.formats.catalogue import format_of, is_zipped_document
from pbdmt.corpus.formats.names import files_are_reversed, language_suffix
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.input_file import InputFile
from pbdmt.corpus.languages import indices_of_language, is_major
from pbdmt.corpus.text import Row, aligned
from pbdmt.errors import PbdmtError, listed

_NOT_CORPUS_TEXT = re.compile(
    r"(^|/)(__MACOSX/|[._]\w[^/]*$|(readme|licen[cs]e|citation|copying)[^/]*$)", re.IGNORECASE
)


def _member_for_each_language(
    members: Sequence[InputFile], languages: Sequence[str]
) -> list[InputFile] | None:
    """Find members such as corpus.en and corpus.de, if each language has exactly one."""
    suffixes = [language_suffix(member.file_name) for member in members]
    chosen = []
    for language in languages:
        indices = indices_of_language(language, suffixes)
        if len(indices) != 1:
            return None
        chosen.append(members[indices[0]])
    return chosen


def _choose_members(archive: InputFile, reading: Reading, most: int) -> list[InputFile]:
    """Return the members of an archive that hold the text, of which there may be up to `most`."""
    if reading.hints.members:
        members = []
        for pattern in reading.hints.members:
            members += archive.members(pattern)
        if len(members) <= most:
            return members
    else:
        members = [
            file for file in archive.members() if not _NOT_CORPUS_TEXT.search(file.file_name)
        ]
        by_language = _member_for_each_language(members, reading.languages)
        if by_language and most > 1:
            return by_language
        if len(members) == 1:
            return members
    names = [member.file_name for member in members]
    cause = f"it is not clear which members hold the text. It has: {listed(names) or 'none'}"
    raise reading.unclear(archive, cause, "members", ",".join(names[:most]))


def _unpacked(given: Sequence[InputFile], reading: Reading) -> list[InputFile]:
    """Replace each archive by its members that hold the text, and give each file its encoding."""
    # An archive may supply as many languages as the other files leave over.
    other_files = len(given) - 1
    most_members = max(1, len(reading.languages) - other_files)
    files = []
    for file in given:
        if file.is_archive and not is_zipped_document(file):
            files += _choose_members(file, reading, most_members)
        else:
            files.append(file)
    if not reading.hints.encoding:
        return files
    encodings = cycle(reading.hints.encoding)  # one for all files, or one for each
    return [replace(file, encoding=next(encodings)) for file in files]


def _note_language(file: InputFile, language: str, reading: Reading) -> None:
    reading.notes.append(f"{file}: {language}")
    suffix = language_suffix(file.file_name)
    names_a_language = len(suffix) == 2 and is_major(suffix)
    if names_a_language and not indices_of_language(language, [suffix]):
        reading.notes.append(f"warning: {file} is read as {language}, despite its name")


def _side_by_side(
    files: Sequence[InputFile], sides: Sequence[Side], reading: Reading
) -> Iterator[Row]:
    """Read one file for each language, line by line."""
    file_names = [file.file_name for file in files]
    in_order = list(zip(files, sides, strict=True))
    if len(files) == 2 and files_are_reversed(file_names, reading.languages):
        in_order.reverse()
        reading.notes.append("the files' names give their languages in the other order")
    for (file, _), language in zip(in_order, reading.languages, strict=True):
        _note_language(file, language, reading)

    name = listed(files)
    for line, labelled in enumerate(aligned(in_order), 1):
        labels, row = zip(*labelled, strict=True)
        if len(set(labels) - {""}) > 1:
            raise PbdmtError(
                f"{name} have their documents or ids in another order: {listed(labels)}."
            )
        if not any(row):
            reading.skip("empty row")
        elif not reading.vetting.is_damaged(row, name, line):
            yield row


def _unchecked_rows(files: Sequence[InputFile], reading: Reading) -> Iterator[Row]:
    """Read a file for each language side by side, or shards with all of them one after another."""
    is_stated_table = bool(reading.hints.columns or reading.hints.delimiter)
    if len(files) == 1 and (len(reading.languages) == 2 or is_stated_table):
        return format_of(files[0], reading, has_all_languages=True).read_rows(files[0], reading)

    formats = [(file, format_of(file, reading, has_all_languages=False)) for file in files]
    sides = []
    shards = []
    for file, file_format in formats:
        side = file_format.read_side(file, reading)
        if side is None:
            shards.append(file)
        else:
            sides.append(side)
    if not sides:
        return chain.from_iterable(
            file_format.read_rows(file, reading) for file, file_format in formats
        )
    if shards:
        cause = "it holds both languages, and another file only one. Give it alone. Or it is text"
        raise reading.unclear(shards[0], cause, "format", "text")
    if len(sides) != len(reading.languages):
        raise PbdmtError("give one file or one for each language, or shards that hold them all.")
    return _side_by_side(files, sides, reading)


def read_rows(given: Sequence[InputFile], reading: Reading) -> Iterator[Row]:
    """Yield a sentence in each wanted language, row by row. None has a tab or a line feed."""
    language_count = len(reading.languages)
    if reading.hints.columns and len(reading.hints.columns) != language_count:
        raise PbdmtError(f"give {language_count} columns, one for each language, or none.")
    files = _unpacked(given, reading)
    is_empty = True
    try:
        for row in reading.vetting.checked(_unchecked_rows(files, reading), listed(files)):
            if any(row):  # a range of verses leaves empty rows
                is_empty = False
                yield row
    except UndecodableError as error:
        likely_encoding = "utf-16-le" if "UTF-16" in str(error) else "cp1252"
        option = reading.option("encoding", likely_encoding)
        raise PbdmtError(f"{error} Or name its encoding, as in {option}.") from None
    if is_empty:
        findings = [f"there is no sentence in {listed(files)}", *reading.summary()]
        raise PbdmtError("; ".join(findings) + ".")
