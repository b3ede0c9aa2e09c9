"""From a corpus's files to checked, plain, line-aligned text in the store."""

import logging
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from pbdmt.corpus.archives import InputFile
from pbdmt.corpus.demo.generate import generate
from pbdmt.corpus.download import local_file, origin
from pbdmt.corpus.fairseq_data import binarised_lines
from pbdmt.corpus.formats.delimited import is_table
from pbdmt.corpus.formats.files import saved_rows
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.formats.signatures import format_of
from pbdmt.corpus.formats.stated import extracted
from pbdmt.corpus.text import aligned, normalise, read_lines, text_file, write_aligned
from pbdmt.corpus.vetting import Row, Vetting
from pbdmt.errors import PbdmtError, listed
from pbdmt.files import Inputs, write_json
from pbdmt.study.base import Ref, Source
from pbdmt.study.reading import Hints
from pbdmt.study.specs import AnyText, Binarised, CorpusSpec, Extract, Generated, Released, Saved

log = logging.getLogger(__name__)


def side_lines(file: AnyText, language: str, inputs: Inputs) -> tuple[object, Iterator[str]]:
    """A name for messages, and the lines."""
    match file:
        case Generated():
            return language, generate(file, language)
        case Binarised():
            data = Path(file.data.location)
            return data, binarised_lines(data, Path(file.dictionary.location))
        case Extract():
            name = origin(file.file, inputs)
            return f"{name} ({file.member or language})", extracted(
                file, local_file(file.file, inputs), language, name
            )
        case Released():
            paths = (text_file(inputs[name] / file.folder, language) for name in file.releases)
            lines = (line for path in paths if path.exists() for line in read_lines(path))
            return f"the release's {file.folder}", lines
    assert not isinstance(file, Saved)
    path = local_file(file, inputs)
    return path, read_lines(path, lenient=True)


def _partition(spec: CorpusSpec, rows: Iterable[Sequence[str]], out: Path) -> int:
    count = 0
    with ExitStack() as stack:
        files = []
        for folder in (out / str(number) for number in range(spec.partitions)):
            folder.mkdir()
            files.append([stack.enter_context(text_file(folder, c).open("wb")) for c in spec.files])
        for row in rows:
            chosen = zlib.crc32(normalise(row[0]).encode()) % spec.partitions
            for file, line in zip(files[chosen], row, strict=True):
                file.write(line.encode() + b"\n")
            count += 1
    return count


def _saved(saved: Saved, spec: CorpusSpec, inputs: Inputs) -> tuple[Iterator[Row], Vetting]:
    reading = Reading(
        saved.languages,
        saved.hints,
        on_command_line=False,
        trusted=spec.trusted,
        evaluated=spec.evaluated and not spec.lines,
    )
    places = [
        InputFile(local_file(file, inputs), name)
        for file, name in zip(saved.files, saved.names, strict=True)
    ]
    columns = [saved.languages.index(code) for code in spec.files]

    def rows() -> Iterator[Row]:
        yield from (tuple(row[n] for n in columns) for row in saved_rows(places, reading))
        log.info("%s", "; ".join(reading.summary()))

    return rows(), reading.vetting


def _require_plain_text(file: AnyText, inputs: Inputs) -> None:
    """Or its markup would be taken for sentences."""
    if isinstance(file, Source | Ref):
        place = InputFile(path := local_file(file, inputs), str(path))
        plain = Reading(("en",), Hints())
        if kind := format_of(place) or ("a table" if is_table(place, plain, 0) else None):
            raise PbdmtError(
                f"{path} is {kind}, not a sentence a line. Give it under `read`, not `files`. If "
                "it is right as it is, give the corpus `trust: true`."
            )


def _rows(spec: CorpusSpec, inputs: Inputs) -> tuple[object, Iterator[Row], Vetting]:
    """A name for messages, the rows, and what is found as they are read."""
    first = next(iter(spec.files.values()))
    if isinstance(first, Saved):
        return first.names[0], *_saved(first, spec, inputs)
    names, sides = zip(
        *(side_lines(f, code, inputs) for code, f in spec.files.items()), strict=True
    )
    rows = aligned(list(zip(names, sides, strict=True)))
    vetting = Vetting(list(spec.files), spec.trusted, spec.evaluated)
    if isinstance(first, Generated | Binarised | Released):  # no person saved these
        return names[0], rows, vetting
    if not spec.trusted:
        for file in spec.files.values():
            _require_plain_text(file, inputs)
    return names[0], vetting.rows(rows, listed(names)), vetting


def read_corpus(spec: CorpusSpec, inputs: Inputs, out: Path) -> None:
    name, rows, vetting = _rows(spec, inputs)
    first, last, step = (*spec.lines, 1)[:3] if spec.lines else (1, 0, 1)
    wanted = (  # a damaged row stays as an empty one, so that lines keep their numbers
        ("",) * len(row) if vetting.is_damaged(row, name, line) else row
        for line, row in islice(enumerate(rows, 1), first - 1, last or None, step)
    )
    if spec.partitions > 1:
        lines = _partition(spec, wanted, out)
    else:
        lines = write_aligned([text_file(out, language) for language in spec.files], wanted)
    deque(rows, maxlen=0)  # unequal files are an error, even beyond the part that is used
    if lines < len(range(first, last + 1, step)):
        raise PbdmtError(f"{name} ends before line {last}. Correct the corpus's `lines`.")
    if not lines:
        raise PbdmtError(f"{name} is empty. A corpus needs at least one line.")
    write_json(out / "counts.json", {"read": lines, **vetting.counts})
