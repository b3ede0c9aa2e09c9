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
MOST_CHARACTERS = 500
NEARLY_ALL = 0.7
HARDLY_ANY = 0.2
NEAR_GUESSES = 3
"""A line's true language is among this many best guesses, even where a relative comes first."""

_LABELS = {"nb": "no", "cmn": "zh", "arb": "ar", "fil": "tl", "swh": "sw", "pes": "fa", "zsm": "ms"}
"""The identifier's labels, where they are not the language's own code."""
_NO_LANGUAGE = "zxx"


@dataclass(frozen=True)
class _Guesses:
    """What the identifier makes of one side of a corpus."""

    rankings: list[list[str]]
    """For each line, all the identifier's labels, the likeliest first."""

    def share(self, label: str, within: int = 1) -> float:
        """Return the share of lines that have this label within their best guesses."""
        hits = [ranking for ranking in self.rankings if label in ranking[:within]]
        return len(hits) / len(self.rankings)

    def is_surely(self, label: str) -> bool:
        return self.share(label) >= NEARLY_ALL

    def is_surely_not(self, label: str) -> bool:
        is_known = label in self.rankings[0]
        return is_known and self.share(label, within=NEAR_GUESSES) <= HARDLY_ANY

    @property
    def commonest(self) -> str:
        best_guesses = Counter(ranking[0] for ranking in self.rankings)
        label, _ = best_guesses.most_common(1)[0]
        return label


def _identify(lines: Sequence[str]) -> _Guesses | None:
    """Identify an even sample of these lines, or return None if too few are long enough."""
    usable = list(dict.fromkeys(line for line in lines if len(line) >= FEWEST_CHARACTERS))
    if len(usable) < FEWEST_LINES:
        return None
    from py3langid import rank  # its model takes a second to load

    step = 1 + len(usable) // MOST_LINES
    rankings = []
    for line in usable[::step]:
        rankings.append([label for label, _ in rank(line[:MOST_CHARACTERS])])
    return _Guesses(rankings)


def label_of(language: str) -> str:
    """Return what the identifier calls this language."""
    code = code_of(language.partition("_")[0]) or language
    return _LABELS.get(code, code)


def _describe(language: str, actual_label: str) -> str:
    return f"the text read as {language} is {Language.get(actual_label).display_name()}"


@dataclass(frozen=True)
class Mismatch:
    cause: str
    swapped: bool


def mismatch(rows: Sequence[Sequence[str]], languages: Sequence[str]) -> Mismatch | None:
    """Return what is wrong with the languages of these rows, if anything surely is."""
    labels = [label_of(language) for language in languages]
    sides = [_identify([row[side] for row in rows]) for side in range(len(languages))]

    # A swap shows even if the identifier knows only one of the two languages.
    if len(sides) == 2:
        for this, other in ((0, 1), (1, 0)):
            guesses = sides[this]
            other_guesses = sides[other]
            if not guesses or not other_guesses:
                continue
            other_label = labels[other]
            if guesses.is_surely(other_label) and other_guesses.share(other_label) <= HARDLY_ANY:
                cause = _describe(languages[this], other_label)
                return Mismatch(f"the two languages are swapped: {cause}", swapped=True)

    for language, label, guesses in zip(languages, labels, sides, strict=True):
        if guesses is None or guesses.commonest == _NO_LANGUAGE:
            continue
        if guesses.is_surely_not(label) and guesses.is_surely(guesses.commonest):
            return Mismatch(_describe(language, guesses.commonest), swapped=False)
    return None
