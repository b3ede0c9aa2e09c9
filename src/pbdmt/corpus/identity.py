"""Whether a corpus is in the languages that it is said to be in.

The identifier knows 142 languages and confuses close relatives. So it objects only where nearly
all lines are in one other language, and never on behalf of a language that it does not know.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from langcodes import Language

from pbdmt.corpus.languages import code_of

FEWEST_LINES = 5
MOST_LINES = 200
FEWEST_CHARACTERS = 12
"""A shorter line may be a name, or a word of many languages."""
NEARLY_ALL = 0.7
HARDLY_ANY = 0.2
NEAR_GUESSES = 3
"""A language's text has it among so many guesses, even where a relative comes first."""

_LABELS = {"nb": "no", "cmn": "zh", "arb": "ar", "fil": "tl", "swh": "sw", "pes": "fa", "zsm": "ms"}
"""The identifier's labels, where they are not the language's own code."""


@dataclass(frozen=True)
class _Guesses:
    rankings: list[list[str]]
    """For each line, all labels, the likeliest first."""

    @classmethod
    def of(cls, lines: Sequence[str]) -> "_Guesses | None":
        usable = list(dict.fromkeys(line for line in lines if len(line) >= FEWEST_CHARACTERS))
        if len(usable) < FEWEST_LINES:
            return None
        from py3langid import rank  # its model takes a second to load

        spread = usable[:: 1 + len(usable) // MOST_LINES]
        return cls([[label for label, _ in rank(line[:500])] for line in spread])

    def share(self, label: str, guesses: int = 1) -> float:
        return sum(label in ranking[:guesses] for ranking in self.rankings) / len(self.rankings)

    def is_in(self, label: str) -> bool:
        return self.share(label) >= NEARLY_ALL

    def is_not_in(self, label: str) -> bool:
        return label in self.rankings[0] and self.share(label, NEAR_GUESSES) <= HARDLY_ANY

    @property
    def commonest(self) -> str:
        return Counter(ranking[0] for ranking in self.rankings).most_common(1)[0][0]


def _label(language: str) -> str:
    code = code_of(language.partition("_")[0]) or language
    return _LABELS.get(code, code)


def _name(label: str) -> str:
    return Language.get(label).display_name()


@dataclass(frozen=True)
class Mismatch:
    cause: str
    swapped: bool


def mismatch(rows: Sequence[Sequence[str]], languages: Sequence[str]) -> Mismatch | None:
    labels = [_label(language) for language in languages]
    sides = [_Guesses.of([row[n] for row in rows]) for n in range(len(languages))]
    if len(sides) == 2 and sides[0] and sides[1]:
        for n, own, other in ((0, sides[0], sides[1]), (1, sides[1], sides[0])):
            others_label = labels[1 - n]
            if own.is_in(others_label) and other.share(others_label) <= HARDLY_ANY:
                cause = f"the text read as {languages[n]} is {_name(others_label)}"
                return Mismatch(f"the two languages are swapped: {cause}", swapped=True)
    for language, label, side in zip(languages, labels, sides, strict=True):
        if side is None or side.commonest == "zxx":  # the label for no language
            continue
        if side.is_not_in(label) and side.is_in(side.commonest):
            return Mismatch(f"the text read as {language} is {_name(side.commonest)}", False)
    return None
