"""What must come out of a translation exactly once: placeholders, addresses, numbers and terms.

Each is taken out of the source, and a *slot* is left in its place. The translation has the slots
again, or else is given them, and they are then filled.
"""

from collections.abc import Iterable, Mapping

import regex

from pbdmt.corpus.text import normalise
from pbdmt.corpus.words import SPACED_LETTER

FIRST_SLOT = 0xF0000
SLOT = regex.compile("[\U000f0000-\U000ffffd]")
"""Slots are these characters, which Unicode leaves to private use."""
_SLOTS_IN_A_ROW = regex.compile(f"{SLOT.pattern}(?: ?{SLOT.pattern})+")
MOST_SLOTS = 0xFFFD

TAG = regex.compile(r"</?(?P<name>[A-Za-z0-9][\w:-]{0,40}+)(?:\s[^<>]{0,500}+)?/?>")
_PLACEHOLDERS = (
    r"(?<![\w.+-])(?:[a-z]{3,6}://|www\.)[[\p{Latin}\p{Cyrillic}!-~]--[<>\"]]+(?<![.,;:!?)\]'])",
    r"(?<![A-Za-z0-9_.+-])[A-Za-z0-9_.+-]{1,64}+@[A-Za-z0-9-]{1,63}+(?:\.[A-Za-z0-9-]{1,63}+){1,8}",
    r"(?<!\d)%(?:\d{1,2}\$|\(\w{1,40}\))?[-+0#]?\d{0,3}(?:\.\d{1,2})?l{0,2}[sdifux@](?![a-z])",
    r"%\d(?!\d)|%[A-Z_]{2,40}%|\$[A-Z_]{2,40}+",
    r"[$%#]?\{\{?[^{}]{0,60}+\}\}?",
    r"`[^`]{1,80}+`(?!\w)",
    r"&(?!apos|quot)(?:[a-z]{2,8}|#\d{1,6});",  # Moses writes those two as text
    r"[\ufdd0-\ufdef\U000f0000-\U000ffffd]",  # so that none is taken for one of ours
)
PLACEHOLDER = regex.compile("|".join(_PLACEHOLDERS), regex.V1)
_END = regex.compile(r"(?r)[\p{P}\s]*$")


class Glossary:
    def __init__(self, terms: Mapping[str, str]) -> None:
        self.terms = dict(terms)
        self._translations = {normalise(term).casefold(): terms[term] for term in terms}
        self._translations.pop("", None)
        edge = rf"(?:(?<!{SPACED_LETTER})|(?!{SPACED_LETTER}))"
        self.pattern = (
            regex.compile(
                rf"{edge}\L<terms>{edge}",
                regex.V1 | regex.IGNORECASE,
                terms=list(self._translations),
            )
            if self._translations
            else None
        )

    def translation(self, found: str) -> str:
        return self._translations.get(found.casefold(), found)


class Slots:
    """What was taken out of one sentence."""

    def __init__(self) -> None:
        self.contents: dict[str, str] = {}

    def add(self, content: str) -> str:
        if len(self.contents) >= MOST_SLOTS:
            return content
        slot = chr(FIRST_SLOT + len(self.contents))
        self.contents[slot] = content
        return slot

    def filled(self, text: str) -> str:
        return (
            SLOT.sub(lambda slot: self.contents.get(slot[0], ""), text) if self.contents else text
        )

    def joining_neighbours(self, text: str) -> str:
        """Make one slot of several in a row, such as a first and a last name."""
        return _SLOTS_IN_A_ROW.sub(lambda slots: self.add(self.filled(slots[0])), text)


def _before_last_marks(text: str) -> int:
    marks = _END.search(text)
    return marks.start() if marks else len(text)


def word_boundary_near(text: str, share: float) -> int:
    """Find the start of a word at about this share of a text, but before its last marks."""
    end = _before_last_marks(text)
    wanted = round(share * end)
    if wanted in (0, end) or " " not in text:
        return wanted
    before = text.rfind(" ", 0, wanted) + 1
    after = text.find(" ", wanted, end) + 1 or end
    return before if wanted - before < after - wanted else after


def with_insertions(text: str, insertions: Iterable[tuple[int, str]]) -> str:
    parts = []
    done = 0
    for place, inserted in sorted(insertions, key=lambda insertion: insertion[0]):
        parts += [text[done:place], inserted]
        done = place
    return "".join([*parts, text[done:]])


def share_before(text: str, place: int) -> float:
    """How far into a text a place is, not counting its last marks."""
    end = _before_last_marks(text)
    return 1.0 if place + 1 >= end > 1 else place / max(1, end)


def _partition(text: str, stand_in: str) -> tuple[str, str, str]:
    """A name counts only as a word, but it may have an ending."""
    if not stand_in.isalpha():
        return text.partition(stand_in)
    word = regex.search(
        rf"(?V1)(?<!{SPACED_LETTER}){stand_in}\p{{Ll}}{{0,3}}(?!{SPACED_LETTER})", text
    )
    return (text[: word.start()], word[0], text[word.end() :]) if word else (text, "", "")


def with_slots(translation: str, stand_ins: Mapping[str, str]) -> str:
    """Put each slot where its stand-in first is. Any further ones go."""
    longest_first = sorted(stand_ins.items(), key=lambda item: -len(item[1]))
    for slot, stand_in in longest_first:
        before, found, after = _partition(translation, stand_in)
        translation = before + slot + after if found else translation
    for _, stand_in in longest_first:
        before, found, after = _partition(translation, stand_in)
        while found:
            translation = before.rstrip().removesuffix(",") + after
            before, found, after = _partition(translation, stand_in)
    return translation


def with_missing(translation: str, source: str, missing: Iterable[str]) -> str:
    """Put slots into a translation about where they are in the source."""
    places = {slot[0]: slot.start() for slot in SLOT.finditer(source)}
    space = " " if " " in translation or translation.isascii() else ""
    insertions = []
    for slot in sorted(missing, key=places.__getitem__):
        place = word_boundary_near(translation, share_before(source, places[slot]))
        starts_word = place == 0 or translation[place - 1] == " "
        insertions.append((place, slot + space if starts_word else space + slot))
    return with_insertions(translation, insertions).strip()
