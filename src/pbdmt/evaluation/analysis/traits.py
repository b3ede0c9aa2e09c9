"""The ways in which an output goes wrong: its length, copying, repetition, language, and losses."""

from collections.abc import Callable, Sequence
from functools import cache
from statistics import fmean

from pbdmt.corpus.checks.language_check import (
    FEWEST_CHARACTERS,
    MOST_CHARACTERS,
    NEARLY_ALL,
    label_of,
)
from pbdmt.corpus.words import WORD, numbers_in
from pbdmt.evaluation.analysis.words import Splitter, Words
from pbdmt.evaluation.off_target import Identifier
from pbdmt.evaluation.outputs import ScoredOutputs

LENGTH_RATIO = "length ratio"
LONGEST_REPEAT = 4
SAMPLE_LINES = 200
"""So many of the references show whether py3langid knows their language, or else teach ours."""


def _names_in(line: str) -> set[str]:
    return {word for word in WORD.findall(line) if len(word) > 1 and word[0].isupper()}


_NUMBERS_OR_NAMES: dict[str, Callable[[str], set[str]]] = {
    "numbers kept": lambda line: set(numbers_in(line)),
    "names kept": _names_in,
}


def repeats_itself(words: Words) -> bool:
    """Whether a word, or a phrase of a few words, comes twice in a row."""
    for length in range(1, LONGEST_REPEAT + 1):
        for start in range(len(words) - 2 * length + 1):
            middle = start + length
            if words[start] != words[middle]:
                continue  # the quick way to tell, for most
            phrase = words[start:middle]
            if phrase == words[middle : middle + length] and any(map(_has_letter, phrase)):
                return True
    return False


def _has_letter(word: str) -> bool:
    return any(map(str.isalpha, word))


def _is_long_enough(line: str) -> bool:
    return len(line) >= FEWEST_CHARACTERS


def _language_test(outputs: ScoredOutputs) -> Callable[[str], bool] | None:
    """A test of whether a line is in the references' language, if there is any way to tell."""
    label = label_of(outputs.language)
    is_invented = len(label) == 3 and "qaa" <= label <= "qtz"  # ISO 639's codes for private use

    def is_identified(line: str) -> bool:
        from py3langid import classify  # its model takes a second to load

        return bool(classify(line[:MOST_CHARACTERS])[0] == label)

    sample = list(filter(_is_long_enough, outputs.reference))[:SAMPLE_LINES]
    if not sample:
        return None
    if not is_invented and fmean(map(is_identified, sample)) >= NEARLY_ALL:
        return cache(is_identified)
    if outputs.source is None:
        return None
    identifier = Identifier({"source": outputs.source[:SAMPLE_LINES], "target": sample})
    return cache(lambda line: identifier(line) == "target")


class Traits:
    """All but the length ratio are in percent. Those that cannot be measured are left out."""

    def __init__(self, outputs: ScoredOutputs, counted: Sequence[int], split: Splitter) -> None:
        self._counted = counted
        self._split = split
        self._source = outputs.source
        self._is_right_language = _language_test(outputs)
        self._reference_words = sum(len(split(outputs.reference[index])) for index in counted)
        self._to_keep: dict[str, list[set[str]]] = {}
        """For each line, the numbers and the names that its source and its reference both have."""
        source = outputs.source
        pairs = [(source[index], outputs.reference[index]) for index in counted] if source else []
        for trait, found in _NUMBERS_OR_NAMES.items():
            wanted = [found(source) & found(reference) for source, reference in pairs]
            if any(wanted):
                self._to_keep[trait] = wanted

    def of(self, seeds: Sequence[Sequence[str]]) -> dict[str, float]:
        by_seed = [self._of_output(output) for output in seeds]
        return {trait: fmean(seed[trait] for seed in by_seed) for trait in by_seed[0]}

    def _of_output(self, output: Sequence[str]) -> dict[str, float]:
        lines = [output[index] for index in self._counted]
        sentences = list(map(self._split, lines))
        traits = {
            LENGTH_RATIO: sum(map(len, sentences)) / max(1, self._reference_words),
            "empty lines": 100 * fmean(not words for words in sentences),
            "lines that repeat": 100 * fmean(map(repeats_itself, sentences)),
        }
        if self._source is not None:
            sources = [self._split(self._source[index]) for index in self._counted]
            traits |= _copying(sentences, sources)
        for trait, wanted in self._to_keep.items():
            found = _NUMBERS_OR_NAMES[trait]
            kept = sum(
                len(each & found(line)) for each, line in zip(wanted, lines, strict=True) if each
            )
            traits[trait] = 100 * kept / sum(map(len, wanted))
        if self._is_right_language is not None:
            is_right = self._is_right_language
            wrong = [line for line in lines if _is_long_enough(line) and not is_right(line)]
            traits["wrong language"] = 100 * len(wrong) / len(lines)
        return traits


def _copying(sentences: Sequence[Words], sources: Sequence[Words]) -> dict[str, float]:
    """Numbers and punctuation are meant to be copied, and do not count."""
    written = 0
    copied = 0
    untranslated = 0
    for sentence, source in zip(sentences, sources, strict=True):
        words = list(filter(_has_letter, sentence))
        from_source = [word for word in words if word in source]
        written += len(words)
        copied += len(from_source)
        if words and from_source == words:
            untranslated += 1
    return {
        "copied words": 100 * copied / max(1, written),
        "copied lines": 100 * untranslated / len(sentences),
    }
