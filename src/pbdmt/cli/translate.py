"""pbdmt translate"""

import json
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pbdmt.corpus.charsets import checked_lines, decoded, whole_lines
from pbdmt.errors import PbdmtError, at, listed
from pbdmt.startup import long_lived

if TYPE_CHECKING:
    from pbdmt.decoding.sentences import Translation

INPUT = "standard input"
READ_BYTES = 2**18
LINES_NAMED = 5


def _lines_as_they_arrive(descriptor: int) -> Iterator[list[str]]:
    """Yield the whole lines at hand: large batches from a file, single lines from a person."""
    blocks = iter(partial(os.read, descriptor, READ_BYTES), b"")  # it waits for no full block
    return whole_lines(decoded(blocks, INPUT), INPUT)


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


def _in_detail(found: "Translation") -> dict[str, object]:
    fields = found._asdict()
    alternatives = [_in_detail(each) for each in fields.pop("alternatives")]
    return fields | {"alternatives": alternatives} if alternatives else fields


def translate(
    models: Annotated[
        list[Path], Argument(help="A model's folder. Several of one vocabulary are an ensemble.")
    ],
    source: Annotated[str | None, Option("--from", help="The input's language.")] = None,
    target: Annotated[str | None, Option("--to", help="The output's language.")] = None,
    beam: Annotated[
        int | None, Option(help="Hypotheses kept; 1 is greedy search. By default, the model's.")
    ] = None,
    length_penalty: Annotated[
        float | None, Option(help="Higher values favour longer output. By default, the model's.")
    ] = None,
    iterations: Annotated[int | None, Option(help="The passes of a Mask-Predict model.")] = None,
    nbest: Annotated[
        int | None, Option(help="Give up to so many alternatives. It implies --json.")
    ] = None,
    mbr: Annotated[
        int | None, Option(help="Take the best of so many samples by chrF; 0 is beam search.")
    ] = None,
    sample: Annotated[bool, Option("--sample", help="Draw each translation at random.")] = False,
    top_k: Annotated[
        int | None, Option(help="Sample from the likeliest so many tokens; 0 is all. Usually 10.")
    ] = None,
    temperature: Annotated[float | None, Option(help="Lower values give safer samples.")] = None,
    seed: Annotated[int | None, Option(help="Another number gives other samples.")] = None,
    exact: Annotated[
        bool, Option("--exact", help="Search just as fairseq does, in fp32, which is slower.")
    ] = False,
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
    with long_lived():
        from pbdmt.decoding.translator import Translator
        from pbdmt.hardware import tune_process

        tune_process()
        translator = Translator.load(*models, exact=exact)
    languages = translator.direction(source, target)
    translate_lines = partial(
        translator.translate_in_detail,
        source=source,
        target=target,
        beam=beam,
        length_penalty=length_penalty,
        iterations=iterations,
        nbest=nbest,
        mbr=mbr,
        sample=sample or None,
        top_k=top_k,
        temperature=temperature,
        seed=seed,
        split=split,
        glossary=_terms(glossary, languages) if glossary else None,
        as_is=as_is,
    )
    translate_lines([])  # refuse bad options before waiting for input
    lines_done = 0
    flagged = _Flagged()
    for raw_lines in _lines_as_they_arrive(sys.stdin.fileno()):
        lines = checked_lines(raw_lines, INPUT, first=lines_done + 1)
        for number, each in enumerate(translate_lines(lines), lines_done + 1):
            line = each.translation
            if as_json or nbest:
                line = json.dumps(_in_detail(each), ensure_ascii=False)
            sys.stdout.buffer.write(f"{line}\n".encode())
            flagged.add(number, each.flags)
        sys.stdout.buffer.flush()
        lines_done += len(raw_lines)
    flagged.report(lines_done)
