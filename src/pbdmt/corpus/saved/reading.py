"""One attempt to read a corpus: what the user said of it, and what they are told."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from pbdmt.corpus.archives import Place
from pbdmt.corpus.languages import naming
from pbdmt.corpus.streams import lines_of, recoded, without_lone_returns
from pbdmt.errors import PbdmtError
from pbdmt.study.reading import Hints


@dataclass
class Reading:
    languages: tuple[str, ...]
    hints: Hints
    on_command_line: bool = True
    notes: list[str] = field(default_factory=list)
    """How the file was understood."""
    skipped: Counter[str] = field(default_factory=Counter)
    """By reason."""
    first_skipped: dict[str, int] = field(default_factory=dict)

    def skip(self, reason: str, line: int | None = None) -> None:
        self.skipped[reason] += 1
        if line:
            self.first_skipped.setdefault(reason, line)

    def summary(self) -> list[str]:
        first = {reason: f", first on line {n}" for reason, n in self.first_skipped.items()}
        skipped = (f"skipped {n:,}: {why}{first.get(why, '')}" for why, n in self.skipped.items())
        return [*dict.fromkeys(self.notes), *skipped]

    def option(self, key: str, value: object) -> str:
        listing = key in ("columns", "members")
        return (
            f"--{key} {value}"
            if self.on_command_line
            else f"`{key}: {f'[{value}]' if listing else value}`"
        )

    def unclear(self, place: object, cause: str, key: str, example: object) -> PbdmtError:
        return PbdmtError(
            f"{place}: {cause}. Settle it with, for example, {self.option(key, example)}."
        )

    def encoding(self, file: int = 0) -> str | None:
        return self.hints.encoding[file % len(self.hints.encoding)] if self.hints.encoding else None

    def lines(self, place: Place, file: int = 0) -> Iterator[str]:
        with place.open() as stream:
            yield from lines_of(
                without_lone_returns(recoded(stream, place, self.encoding(file))), place
            )

    def named_backwards(self, place: Place) -> bool:
        """Its name has the two languages in the other order, as gu-en.tsv has for en-gu."""
        parts = re.split(r"[^A-Za-z]+", PurePath(place.member or place.name).name)
        first, second = (naming(language, parts) for language in self.languages)
        return len(first) == len(second) == 1 and first[0] == second[0] + 1
