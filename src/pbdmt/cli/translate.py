"""pbdmt translate"""

import json
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pbdmt.corpus.charsets import decode_lines, utf8_blocks, with_line_feeds
from pbdmt.errors import PbdmtError, at, listed

READ_BYTES = 2**18
LINES_NAMED = 5


def _lines_as_they_arrive(descriptor: int) -> Iterator[list[bytes]]:
    """Yield the whole lines at hand: large batches from a file, single lines from a person."""
    blocks = iter(partial(os.read, descriptor, READ_BYTES), b"")  # it waits for no full block
    unfinished = b""
    for block in with_line_feeds(utf8_blocks(blocks, "standard input")):
        *lines, unfinished = (unfinished + block).split(b"\n")
        yield lines
    if unfinished:
        yield [unfinished]


def _terms(path: Path, languages: tuple[str, str]) -> dict[str, str]:
    """Read a glossary, which may have any format of a corpus."""
    from pbdmt.corpus.formats.reading import Reading
    from pbdmt.corpus.input_file import InputFile
    from pbdmt.corpus.sources.user_files import read_rows
    from pbdmt.corpus.text import normalise
    from pbdmt.study.reading import Hints

    class WithoutOptions(Reading):
        def option(self, key: str, value: object) -> str:
            return "a copy in UTF-8 with just a term, a tab and its translation on each line"

    reading = WithoutOptions(languages, Hints(), trusted=True, evaluated=True)
    terms: dict[str, str] = {}
    with at("--glossary"):
        for row in read_rows([InputFile(path, str(path))], reading):
            term, translation = map(normalise, row)
            if not term or not translation:
                raise PbdmtError(f"{path} has {term or translation!r} without its translation.")
            if terms.setdefault(term.casefold(), translation) != translation:
                raise PbdmtError(f"{path} has two translations of {term!r}. Keep one.")
        for reason, line in reading.first_skipped_line.items():
            print(f"Warning: {path}, line {line} is left out: {reason}.", file=sys.stderr)
    return terms


class _Flagged:
    """How many lines have each flag, and the first of them."""

    def __init__(self) -> None:
        self._lines = 0
        self._counts = Counter[str]()
        self._first: dict[str, list[int]] = defaultdict(list)

    def add(self, number: int, flags: list[str]) -> None:
        self._lines += bool(flags)
        self._counts.update(flags)
        for flag in flags:
            if self._counts[flag] <= LINES_NAMED + 1:
                self._first[flag].append(number)

    def report(self, lines: int) -> None:
        if self._lines:
            print(f"Check {self._lines:,} of {lines:,} lines:", file=sys.stderr)
        for flag, count in self._counts.most_common():
            first = listed(self._first[flag], most=LINES_NAMED)
            print(f"  {flag}: {count:,}, on line {first}", file=sys.stderr)


def translate(
    model: Annotated[Path, Argument(help="A model's folder.")],
    source: Annotated[str | None, Option("--from", help="The input's language.")] = None,
    target: Annotated[str | None, Option("--to", help="The output's language.")] = None,
    beam: Annotated[
        int | None, Option(help="Hypotheses kept; 1 is greedy search. By default, the model's.")
    ] = None,
    length_penalty: Annotated[
        float | None, Option(help="Higher values favour longer output. By default, the model's.")
    ] = None,
    iterations: Annotated[int | None, Option(help="The passes of a Mask-Predict model.")] = None,
    split: Annotated[bool, Option(help="Translate a line's sentences one by one.")] = True,
    glossary: Annotated[
        Path | None, Option(help="A table of terms and the translations that they must get.")
    ] = None,
    as_is: Annotated[
        bool, Option("--as-is", help="Give the network each line unchanged, as tables do.")
    ] = False,
    as_json: Annotated[
        bool, Option("--json", help="Write each line's translation, score and flags as JSON.")
    ] = False,
) -> None:
    """Translate standard input to standard output, line for line."""
    from pbdmt.decoding.translator import Translator
    from pbdmt.hardware import tune_process

    tune_process()
    translator = Translator.load(model)
    languages = translator.direction(source, target)
    translate_lines = partial(
        translator.translate_in_detail,
        source=source,
        target=target,
        beam=beam,
        length_penalty=length_penalty,
        iterations=iterations,
        split=split,
        glossary=_terms(glossary, languages) if glossary else None,
        as_is=as_is,
    )
    translate_lines([])  # refuse bad options before waiting for input
    lines_done = 0
    flagged = _Flagged()
    for raw_lines in _lines_as_they_arrive(sys.stdin.fileno()):
        lines = decode_lines(raw_lines, "standard input", first=lines_done + 1)
        for number, each in enumerate(translate_lines(lines), lines_done + 1):
            line = json.dumps(each._asdict(), ensure_ascii=False) if as_json else each.translation
            sys.stdout.buffer.write(f"{line}\n".encode())
            flagged.add(number, each.flags)
        sys.stdout.buffer.flush()
        lines_done += len(raw_lines)
    flagged.report(lines_done)
