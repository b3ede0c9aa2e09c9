"""Sentences without tags, translated so that they keep what was said.

    sentence -> with slots -> in its usual case and marks -> the network -> slots and case put back

A model that was taught markers gets one for each slot. Any other gets a sentence twice: with its
placeholders as they are, and with names in their place that it is known to copy.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse, islice
from typing import NamedTuple

import regex

from pbdmt.corpus.text import is_letter
from pbdmt.corpus.words import MARKERS, NUMBER, WORD, numbers_in
from pbdmt.decoding.case import Case
from pbdmt.decoding.flags import LOW_SCORE, flags_of
from pbdmt.decoding.protected import PLACEHOLDER, SLOT, Glossary, Slots, with_missing, with_slots
from pbdmt.decoding.search import Scored, Search, at_rank
from pbdmt.decoding.spelling import Spelling
from pbdmt.study.model_settings import Decoding

NAMES_TRIED = 60
MOST_LEFT_AS_THEY_ARE = 200
"""No model copies more characters of placeholders than this."""
_NUMBER_OR_CODE = regex.compile(
    rf"(?<![A-Za-z0-9-])(?=[A-Za-z-]{{1,20}}+\d)[A-Z][A-Za-z0-9-]{{1,20}}+|{NUMBER.pattern}"
)
"""A code is a name with a number, such as B12."""
_MARKER = regex.compile(f"[{MARKERS}]")


class Translation(NamedTuple):
    translation: str
    score: float | None
    """The mean log-probability of its tokens. A line with nothing to translate has none."""
    flags: list[str]
    """The reasons for which a reader should check it."""
    alternatives: Sequence["Translation"] = ()
    """The n-best list, if one was asked for. It starts with this translation."""


class _Attempt(NamedTuple):
    given: str
    """What the network reads."""
    stand_ins: dict[str, str]
    """For each slot, what stands there in its place."""


@dataclass
class _Sentence:
    source: str
    slots: Slots
    case: Case
    text: str
    """What is left of the source as slots are made."""
    terms: set[str] = field(default_factory=set)
    """The slots of the glossary's terms."""
    flags: list[str] = field(default_factory=list)
    attempts: list[_Attempt] = field(default_factory=list)
    read: str = ""
    """What the network reads of it, without the slots."""


class SentenceTranslator:
    """A model in one direction."""

    def __init__(self, search: Search, low_score: float | None, source: str, target: str) -> None:
        self._search = search
        self._low_score = LOW_SCORE if low_score is None else low_score
        self._languages = source, target
        self.source = Spelling(search.model.source, source)
        self._target = Spelling(search.model.target, target)
        vocabularies = search.model.source, search.model.target
        knows_markers = all(each.characters.issuperset(MARKERS) for each in vocabularies)
        self._is_taught = knows_markers and bool(self.source.words and self._target.words)

    def _by_the_network(
        self, texts: Iterable[str], settings: Decoding, nbest: int = 1
    ) -> dict[str, list[Scored]]:
        batches: dict[bool, list[str]] = {}
        for text in dict.fromkeys(texts):
            batches.setdefault(bool(_MARKER.search(text)), []).append(text)
        found: dict[str, list[Scored]] = {}
        for batch in batches.values():
            outputs = self._search.of_text(batch, *self._languages, settings, nbest)
            found.update(zip(batch, outputs, strict=True))
        return found

    def _is_low(self, score: float, settings: Decoding) -> bool:
        """A sample's score is often low by chance, and tells nothing."""
        return score < self._low_score and not settings.draws

    # Before the network

    def _slot_terms(self, sentence: _Sentence, glossary: Glossary) -> None:
        def slotted(term: regex.Match[str]) -> str:
            translation = glossary.translation(term[0])
            if sentence.case.is_upper:
                translation = self._target.upper(translation)
            slot = sentence.slots.add(translation)
            sentence.terms.add(slot)
            return slot

        if glossary.pattern:
            sentence.text = glossary.pattern.sub(slotted, sentence.text)

    def _slot_numbers_and_names(self, sentence: _Sentence) -> None:
        spelling, case, slots = self.source, sentence.case, sentence.slots
        assert self._target.words
        script = self._target.words.script
        text = _NUMBER_OR_CODE.sub(lambda found: slots.add(found[0]), sentence.text)
        before = ""

        def slotted(found: regex.Match[str]) -> str:
            nonlocal before
            word, previous, before = found[0], before, found[0]
            is_new = spelling.is_new(word)
            usual = word if case.capitals_tell or is_new else spelling.usual_case(word)
            capital_tells = case.capitals_tell and bool(previous)
            if not spelling.is_name(usual, script, previous, capital_tells=capital_tells):
                return word
            if is_new and not spelling.is_surely_name(word, capital_tells=capital_tells):
                sentence.flags.append("copied")
            return slots.add(word)

        sentence.text = WORD.sub(slotted, text)

    @cached_property
    def _copied_names(self) -> list[str]:
        """Those of the vocabulary's commonest capitalised words that the model copies."""
        vocabulary = self._search.model.source
        words = (vocabulary.decode([entry], self._languages[0]) for entry in vocabulary.text_ids)
        capitalised = (word for word in words if regex.fullmatch(r"\p{Lu}\p{Ll}{2,}", word))
        names = (word for word in capitalised if not self.source.usual_case(word).islower())
        alone = {name: f"{name}." for name in islice(names, NAMES_TRIED)}
        found = self._by_the_network(alone.values(), Decoding(beam=1))
        return [name for name in alone if name in WORD.findall(found[alone[name]][0].text)]

    def _attempts(self, text: str, slots: Slots) -> Iterator[_Attempt]:
        present = SLOT.findall(text)
        if not present:
            yield _Attempt(text, {})
            return
        spare = list(MARKERS)
        if not self._is_taught:
            spare = [name for name in self._copied_names if name not in text]
            contents = {slot: slots.contents[slot] for slot in present}
            if sum(map(len, contents.values())) <= MOST_LEFT_AS_THEY_ARE:
                yield _Attempt(slots.filled(text), contents)
        stand_ins = dict(zip(present, spare, strict=False))
        yield _Attempt(SLOT.sub(lambda slot: stand_ins.get(slot[0], ""), text), stand_ins)

    def _prepared(self, source: str, glossary: Glossary) -> _Sentence:
        slots = Slots()
        text = PLACEHOLDER.sub(lambda found: slots.add(found[0]), " ".join(source.split()))
        sentence = _Sentence(source, slots, Case(text, self.source), text)
        self._slot_terms(sentence, glossary)
        if self._is_taught:
            self._slot_numbers_and_names(sentence)
        if any(map(is_letter, sentence.text)):  # or else there is nothing left to translate
            text = sentence.case.usual(slots.joining_neighbours(sentence.text))
            sentence.text = self.source.with_known_marks(text)
            sentence.attempts = list(self._attempts(sentence.text, slots))
            sentence.read = SLOT.sub("", sentence.text)
        return sentence

    # After it

    def _with_the_sources_numbers(self, source: str, translation: str) -> str:
        """A small model writes some number where one belongs, but seldom the right one."""
        if self._search.model.source.origin:  # a public model may rightly convert it
            return translation
        given, written = set(numbers_in(source)), set(numbers_in(translation))
        lost = [each for each in NUMBER.findall(source) if written.isdisjoint(numbers_in(each))]
        invented = [
            each for each in NUMBER.findall(translation) if given.isdisjoint(numbers_in(each))
        ]
        if not lost or len(lost) != len(invented):
            return translation
        right, wrong = iter(lost), set(invented)
        return NUMBER.sub(lambda found: next(right) if found[0] in wrong else found[0], translation)

    def _finished(
        self, sentence: _Sentence, found: list[Scored], settings: Decoding
    ) -> Translation:
        """`found` has the network's output for each of the sentence's attempts."""
        if not found:
            return Translation(sentence.slots.filled(sentence.text), None, sentence.flags)
        present = set(SLOT.findall(sentence.text))
        outcomes = [
            Scored(with_slots(output.text, attempt.stand_ins), output.score)
            for attempt, output in zip(sentence.attempts, found, strict=True)
        ]
        text, score = max(outcomes, key=lambda outcome: len(present.intersection(outcome.text)))
        missing = present.difference(text)
        if not self._is_taught:
            text = self._with_the_sources_numbers(sentence.text, text)
        text = sentence.case.restored(" ".join(_MARKER.sub("", text).split()), self._target)
        if missing:
            text = with_missing(text, sentence.text, missing)
        starts_with_term = text[:1] in sentence.terms and sentence.source[0].isupper()
        text = sentence.slots.filled(text)
        if starts_with_term:
            text = self._target.capitalised(text)
        is_low = self._is_low(score, settings)
        flags = flags_of(sentence.source, sentence.read, text, is_low, self.source)
        return Translation(text, score, [*sentence.flags, *["inserted"] * bool(missing), *flags])

    def __call__(
        self,
        sources: Iterable[str],
        settings: Decoding,
        nbest: int,
        glossary: Glossary,
        lacking: Counter[str],
    ) -> dict[str, list[Translation]]:
        """Give each its n-best list, and count in `lacking` the characters that the model lacks."""
        sentences = [self._prepared(source, glossary) for source in dict.fromkeys(sources)]
        given = (attempt.given for sentence in sentences for attempt in sentence.attempts)
        found = self._by_the_network(given, settings, nbest)
        translations = {}
        for sentence in sentences:
            lacking.update(filterfalse(self.source.knows, sentence.read))
            lists = [found[attempt.given] for attempt in sentence.attempts]
            translations[sentence.source] = [
                self._finished(sentence, [at_rank(each, rank) for each in lists], settings)
                for rank in range(max(map(len, lists), default=1))
            ]
        return translations

    def _as_it_is(self, line: str, output: Scored, settings: Decoding) -> Translation:
        flags = flags_of(line, line, output.text, self._is_low(output.score, settings), self.source)
        return Translation(output.text, output.score if output.text else None, list(flags))

    def as_they_are(
        self, lines: list[str], settings: Decoding, nbest: int
    ) -> list[list[Translation]]:
        found = self._search.of_text(lines, *self._languages, settings, nbest)
        return [
            [self._as_it_is(line, output, settings) for output in outputs]
            for line, outputs in zip(lines, found, strict=True)
        ]
