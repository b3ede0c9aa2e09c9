"""The checks that a corpus's rows go through, whatever its format: languages, escaping, drift."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html.entities import html5
from itertools import chain, islice

from pbdmt.corpus.charsets import DAMAGE, SAVE_AS_UTF8, UndecodableError
from pbdmt.corpus.checks.drift import LineLengths
from pbdmt.corpus.checks.language_check import mismatch
from pbdmt.corpus.text import Row, single_line
from pbdmt.errors import PbdmtError

SAMPLE_ROWS = 10_000
"""Languages and escaping are judged from this many of the first rows."""

_REPORTS = {
    "unescaped": "wrote out entities such as &amp; in {:,} rows",
    "merged": "joined {:,} verses marked <range> to the verse before",
    "undecodable": "left out {:,} rows with a NUL or an invalid byte",
}


RANGE = "<range>"
"""In the eBible corpus, a verse whose text is on the line of an earlier verse."""


def _joined(verses: Sequence[Row]) -> Row:
    """Without its start, or with a verse missing from a side, a range has no translation."""
    if RANGE in verses[0] or not all(map(all, verses)):
        return ("",) * len(verses[0])
    return tuple(
        " ".join(text for text in side if text != RANGE) for side in zip(*verses, strict=True)
    )


@dataclass
class Vetting:
    languages: Sequence[str]
    trusted: bool = False
    """Whether the user vouches for the corpus's languages and its alignment."""
    evaluated: bool = False
    """Whether it is a development or a test set, which must lose no line."""
    on_command_line: bool = False
    """Whether messages should name a command's options, and not a study's keys."""
    counts: Counter[str] = field(default_factory=Counter)
    """The number of rows that were `unescaped`, `merged` or `undecodable`."""

    def summary(self) -> list[str]:
        return [_REPORTS[finding].format(count) for finding, count in self.counts.items()]

    def checked(self, rows: Iterator[Row], name: object) -> Iterator[Row]:
        """Yield the rows with any entities written out, and refuse a corpus that is wrong.

        Wrong languages are refused before the first row. Drift shows only after the last.
        """
        sample = list(islice(rows, SAMPLE_ROWS))
        rows = chain(sample, rows)
        if not self.trusted:
            self._check_languages(sample, name)
        side_is_escaped = [is_escaped(side) for side in zip(*sample, strict=True)]
        if any(side_is_escaped):
            rows = self._unescaped(rows, side_is_escaped)
        rows = self._with_ranges_merged(rows)
        if not self.trusted and len(self.languages) == 2:
            rows = self._checked_for_drift(rows, name)
        yield from rows

    def is_damaged(self, texts: Sequence[str], name: object, line: int) -> bool:
        """Tell whether a row must be left out for a byte that is not text, and count it if so."""
        if DAMAGE not in "".join(texts):
            return False
        if self.evaluated:
            raise UndecodableError(
                f"{name}, line {line} has a NUL or a byte that is not valid UTF-8, and a "
                f"development or test set must lose no line. {SAVE_AS_UTF8}"
            )
        self.counts["undecodable"] += 1
        return True

    def _refusal(self, name: object, cause: str, fix: str) -> PbdmtError:
        option = "give --trust" if self.on_command_line else "give the corpus `trust: true`"
        return PbdmtError(f"{name}: {cause}. {fix} If it is right as it is, {option}.")

    def _check_languages(self, sample: Sequence[Row], name: object) -> None:
        problem = mismatch(sample, self.languages)
        if problem is None:
            return
        if problem.swapped:
            columns = "--columns 2,1" if self.on_command_line else "`columns: [2, 1]`"
            fix = f"Swap the two files, or name a table's columns, as in {columns}."
        else:
            fix = "Correct the language or the file."
        raise self._refusal(name, problem.cause, fix)

    def _unescaped(self, rows: Iterator[Row], side_is_escaped: Sequence[bool]) -> Iterator[Row]:
        for raw in rows:
            sides = zip(raw, side_is_escaped, strict=True)
            row = tuple(unescaped(text) if escaped else text for text, escaped in sides)
            if row != raw:
                self.counts["unescaped"] += 1
            yield row

    def _with_ranges_merged(self, rows: Iterator[Row]) -> Iterator[Row]:
        """Join each range of verses on its first line. The others stay as empty rows."""
        verses: list[Row] = []
        for row in chain(rows, [()]):
            if RANGE in row:
                self.counts["merged"] += 1
                verses.append(row)
                continue
            if verses:
                yield _joined(verses) if RANGE in verses[-1] else verses[0]
                yield from [("",) * len(verses[0])] * (len(verses) - 1)
            verses = [row]

    def _checked_for_drift(self, rows: Iterator[Row], name: object) -> Iterator[Row]:
        lengths = LineLengths()
        for row in rows:
            lengths.add(row)
            yield row
        cause = lengths.drift()
        if cause:
            raise self._refusal(name, cause, "Look for a lost or an extra line there.")


FEWEST_ENTITIES = 3
LINES_PER_ENTITY = 100

_ENTITY = re.compile(r"&(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
_ESCAPABLE = re.compile("['\"<>&]")


def _character_of(entity: re.Match[str]) -> str:
    """Leave an unknown entity as it is: `html.unescape` would read &notice; as ¬ice;."""
    name = entity[1]
    is_known = name.startswith("#") or f"{name};" in html5
    return html.unescape(entity[0]) if is_known else entity[0]


def is_escaped(lines: Sequence[str]) -> bool:
    """Tell escaped text from text that only mentions an entity, or has a stray one."""
    text = "\n".join(lines)
    entities = [entity for entity in _ENTITY.finditer(text) if _character_of(entity) != entity[0]]
    rest = _ENTITY.sub("", text)
    if len(entities) > len(_ESCAPABLE.findall(rest)):
        return True
    # XML must escape every ampersand, but may leave quotation marks as they are.
    has_many_entities = len(entities) >= max(FEWEST_ENTITIES, len(lines) / LINES_PER_ENTITY)
    return has_many_entities and "&" not in rest


def unescaped(line: str) -> str:
    if "&" not in line:
        return line
    once = _ENTITY.sub(_character_of, line)
    twice = _ENTITY.sub(_character_of, once)  # &amp;apos; went through two tools
    return single_line(twice)
