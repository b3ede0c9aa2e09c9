"""The job that reads a corpus: from its files to checked, plain, line-aligned text in the store."""

import logging
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

from pbdmt.corpus.checks.vetting import Vetting
from pbdmt.corpus.demo.generate import generate
from pbdmt.corpus.fetch.download import local_file, origin
from pbdmt.corpus.formats.catalogue import format_by_signature
from pbdmt.corpus.formats.delimited import is_table
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.input_file import InputFile
from pbdmt.corpus.sources.extracts import extract_lines
from pbdmt.corpus.sources.fairseq_data import binarised_lines
from pbdmt.corpus.sources.user_files import read_rows
from pbdmt.corpus.text import Row, aligned, normalise, read_lines, text_file, write_aligned
from pbdmt.errors import PbdmtError, listed
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import write_json
from pbdmt.study.base import Ref, Source
from pbdmt.study.reading import Hints
from pbdmt.study.settings.corpora import Generated
from pbdmt.study.specs.text import AnyText, Binarised, CorpusSpec, Extract, Released, Saved

log = logging.getLogger(__name__)


class NamedLines(NamedTuple):
    name: object
    """What messages call the lines' origin."""
    lines: Iterator[str]


class _OpenCorpus(NamedTuple):
    name: object
    rows: Iterator[Row]
    vetting: Vetting
    """Its counts grow as the rows are read."""


def _released_lines(text: Released, language: str, inputs: Inputs) -> Iterator[str]:
    for release in text.releases:
        path = text_file(inputs[release] / text.folder, language)
        if path.exists():  # not every release has every pair
            yield from read_lines(path)


def open_side(text: AnyText, language: str, inputs: Inputs) -> NamedLines:
    """Open one language of a corpus whose format the study states."""
    match text:
        case Generated():
            return NamedLines(language, generate(text, language))
        case Binarised():
            data = Path(text.data.location)
            return NamedLines(data, binarised_lines(data, Path(text.dictionary.location)))
        case Extract():
            name = origin(text.file, inputs)
            lines = extract_lines(text, local_file(text.file, inputs), language, name)
            return NamedLines(f"{name} ({text.member or language})", lines)
        case Released():
            lines = _released_lines(text, language, inputs)
            return NamedLines(f"the release's {text.folder}", lines)
    assert not isinstance(text, Saved), "such files are read together, not side by side"
    path = local_file(text, inputs)
    return NamedLines(path, read_lines(path, lenient=True))


def _require_plain_text(path: Path) -> None:
    """Refuse a file whose markup or delimiters would be taken for part of its sentences."""
    file = InputFile(path, str(path))
    recognised = format_by_signature(file)
    if recognised:
        description = recognised.name
    elif is_table(file, Reading(("en",), Hints())):
        description = "a table"
    else:
        return
    raise PbdmtError(
        f"{path} is {description}, not a sentence a line. Give it under `read`, not `files`. If "
        "it is right as it is, give the corpus `trust: true`."
    )


def _open_stated_files(spec: CorpusSpec, inputs: Inputs) -> _OpenCorpus:
    """Open a corpus that gives each language's text and its format."""
    sides = [open_side(text, language, inputs) for language, text in spec.files.items()]
    rows = aligned(sides)
    vetting = Vetting(list(spec.files), spec.trusted, spec.evaluated)
    texts = list(spec.files.values())
    made_by_a_program = isinstance(texts[0], Generated | Binarised | Released)
    if not made_by_a_program:
        rows = vetting.checked(rows, listed(side.name for side in sides))
        for text in texts:
            if isinstance(text, Source | Ref) and not spec.trusted:
                _require_plain_text(local_file(text, inputs))
    return _OpenCorpus(sides[0].name, rows, vetting)


def _open_user_files(saved: Saved, spec: CorpusSpec, inputs: Inputs) -> _OpenCorpus:
    """Open a corpus whose files' formats and layout are found out as they are read."""
    reading = Reading(
        saved.languages,
        saved.hints,
        on_command_line=False,
        trusted=spec.trusted,
        evaluated=spec.evaluated and not spec.lines,  # lines outside the set may be damaged
    )
    files = [
        InputFile(local_file(file, inputs), name)
        for file, name in zip(saved.files, saved.names, strict=True)
    ]
    columns = [saved.languages.index(language) for language in spec.files]

    def rows() -> Iterator[Row]:
        for row in read_rows(files, reading):
            yield tuple(row[column] for column in columns)
        log.info("%s", "; ".join(reading.summary()))

    return _OpenCorpus(saved.names[0], rows(), reading.vetting)


def _open_corpus(spec: CorpusSpec, inputs: Inputs) -> _OpenCorpus:
    first_text = next(iter(spec.files.values()))
    if isinstance(first_text, Saved):
        return _open_user_files(first_text, spec, inputs)
    return _open_stated_files(spec, inputs)


def _wanted_lines(spec: CorpusSpec) -> range | None:
    """Return the numbers, from 1, of the lines to keep, or None for all."""
    if not spec.lines:
        return None
    first, last = spec.lines[:2]
    step = spec.lines[2] if len(spec.lines) > 2 else 1
    return range(first, last + 1, step)


def _selected_rows(corpus: _OpenCorpus, wanted: range | None) -> Iterator[Row]:
    numbered: Iterator[tuple[int, Row]] = enumerate(corpus.rows, 1)
    if wanted is not None:
        numbered = islice(numbered, wanted.start - 1, wanted.stop - 1, wanted.step)
    for line, row in numbered:
        if corpus.vetting.is_damaged(row, corpus.name, line):
            yield ("",) * len(row)  # it stays as an empty row, so that lines keep their numbers
        else:
            yield row


def _write_partitions(spec: CorpusSpec, rows: Iterable[Row], out: Path) -> int:
    """Deal rows into numbered folders by their first side's hash, so that repeats meet in one."""
    count = 0
    with ExitStack() as stack:
        partitions: list[list[IO[bytes]]] = []
        for number in range(spec.partitions):
            folder = out / str(number)
            folder.mkdir()
            paths = [text_file(folder, language) for language in spec.files]
            partitions.append([stack.enter_context(path.open("wb")) for path in paths])
        for row in rows:
            number = zlib.crc32(normalise(row[0]).encode()) % spec.partitions
            for file, line in zip(partitions[number], row, strict=True):
                file.write(line.encode() + b"\n")
            count += 1
    return count


def read_corpus(spec: CorpusSpec, inputs: Inputs, out: Path) -> None:
    corpus = _open_corpus(spec, inputs)
    wanted = _wanted_lines(spec)
    rows = _selected_rows(corpus, wanted)
    if spec.partitions > 1:
        written = _write_partitions(spec, rows, out)
    else:
        written = write_aligned([text_file(out, language) for language in spec.files], rows)
    for _ in corpus.rows:
        pass  # files of unequal length are an error, even beyond the part that is used

    if wanted is not None and written < len(wanted):
        last = wanted.stop - 1
        raise PbdmtError(f"{corpus.name} ends before line {last}. Correct the corpus's `lines`.")
    if not written:
        raise PbdmtError(f"{corpus.name} is empty. A corpus needs at least one line.")
    write_json(out / "counts.json", {"read": written, **corpus.vetting.counts})
