"""One attempt to read a corpus: what the user said of it, and what the user is told."""

from collections import Counter
from dataclasses import dataclass, field

from pbdmt.corpus.checks.vetting import Vetting
from pbdmt.errors import PbdmtError
from pbdmt.study.reading import Hints

_LIST_OPTIONS = ("columns", "members")


@dataclass
class Reading:
    languages: tuple[str, ...]
    hints: Hints
    on_command_line: bool = True
    """Whether messages should name a command's options, and not a study's keys."""
    trusted: bool = False
    """Whether the user vouches for the corpus's languages and its alignment."""
    evaluated: bool = False
    """Whether it is a development or a test set, which must lose no line."""
    notes: list[str] = field(default_factory=list)
    """How the files were understood."""
    skipped: Counter[str] = field(default_factory=Counter)
    """The number of rows that were left out, by reason."""
    first_skipped_line: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.vetting = Vetting(self.languages, self.trusted, self.evaluated, self.on_command_line)

    def skip(self, reason: str, line: int | None = None) -> None:
        """Count a row that is left out."""
        self.skipped[reason] += 1
        if line:
            self.first_skipped_line.setdefault(reason, line)

    def summary(self) -> list[str]:
        """Return the lines that tell the user how the corpus was read."""
        lines = list(dict.fromkeys(self.notes))
        for reason, count in self.skipped.items():
            line = f"skipped {count:,}: {reason}"
            if reason in self.first_skipped_line:
                line += f", first on line {self.first_skipped_line[reason]}"
            lines.append(line)
        return lines + self.vetting.summary()

    def option(self, key: str, value: object) -> str:
        """Spell a hint as this user would write it: as a command's option or as a study's key."""
        if self.on_command_line:
            return f"--{key} {value}"
        if key in _LIST_OPTIONS:
            return f"`{key}: [{value}]`"
        return f"`{key}: {value}`"

    def unclear(self, file: object, cause: str, key: str, example: object) -> PbdmtError:
        """Return the error for a file that leaves open what the hint `key` would settle."""
        return PbdmtError(
            f"{file}: {cause}. Settle it with, for example, {self.option(key, example)}."
        )
