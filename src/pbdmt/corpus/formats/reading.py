"""One attempt to read a corpus: what the user said of it, and what they are told."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from pbdmt.corpus.archives import InputFile
from pbdmt.corpus.streams import decode_lines, lines_of, recoded, without_lone_returns
from pbdmt.corpus.vetting import Vetting
from pbdmt.errors import PbdmtError
from pbdmt.study.reading import Hints


@dataclass
class Reading:
    languages: tuple[str, ...]
    hints: Hints
    on_command_line: bool = True
    trusted: bool = False
    evaluated: bool = False
    notes: list[str] = field(default_factory=list)
    """How the file was understood."""
    skipped: Counter[str] = field(default_factory=Counter)
    """By reason."""
    first_skipped: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.vetting = Vetting(self.languages, self.trusted, self.evaluated, self.on_command_line)

    def skip(self, reason: str, line: int | None = None) -> None:
        self.skipped[reason] += 1
        if line:
            self.first_skipped.setdefault(reason, line)

    def summary(self) -> list[str]:
        first = {reason: f", first on line {n}" for reason, n in self.first_skipped.items()}
        skipped = (f"skipped {n:,}: {why}{first.get(why, '')}" for why, n in self.skipped.items())
        return [*dict.fromkeys(self.notes), *skipped, *self.vetting.summary()]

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

    def lines(self, place: InputFile, file: int = 0) -> Iterator[str]:
        """A few may be damaged: see `Vetting.is_damaged`."""
        with place.open() as stream:
            text = without_lone_returns(recoded(stream, place, self.encoding(file)))
            yield from lines_of(text, place, lenient=True)

    def text(self, place: InputFile, most: int, advice: str) -> str:
        with place.open() as stream:
            raw = recoded(stream, place, self.encoding()).read(most + 1)
        if len(raw) > most:
            raise PbdmtError(f"{place} has over {most:,} bytes. {advice}")
        return "\n".join(decode_lines(raw.split(b"\n"), place))
