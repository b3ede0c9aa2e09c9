"""Quality by the length of a sentence, and by the frequency of a word."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from pbdmt.evaluation.analysis.words import Splitter
from pbdmt.evaluation.outputs import Output, ScoredOutputs, System

# Where each bucket starts.
LENGTHS = (0, 10, 20, 30, 40, 60)
FREQUENCIES = (0, 1, 2, 5, 10, 100, 1000)


class Bucket(NamedTuple):
    label: str
    size: int
    """How many of the reference's sentences or words it holds."""
    scores: list[float]
    """For each system."""


def _bucket_of(starts: Sequence[int], value: int) -> int:
    return bisect_right(starts, value) - 1


def _label(starts: Sequence[int], bucket: int) -> str:
    first = starts[bucket]
    if bucket == len(starts) - 1:
        return f"{first}+"
    last = starts[bucket + 1] - 1
    return str(first) if first == last else f"{first}–{last}"


def by_length(
    outputs: ScoredOutputs, systems: Sequence[System], counted: Sequence[int], split: Splitter
) -> list[Bucket]:
    """BLEU of the sentences whose first reference has so many words."""
    members: dict[int, list[int]] = {}
    for index in counted:
        length = len(split(outputs.reference[index]))
        members.setdefault(_bucket_of(LENGTHS, length), []).append(index)

    def bleu(output: Output, indices: list[int]) -> float:
        statistics = outputs.statistics(outputs.bleu, output)
        return outputs.bleu.from_counts(statistics[indices].sum(axis=0))

    buckets = []
    for bucket, indices in sorted(members.items()):
        scores = [fmean(bleu(output, indices) for output in system.seeds) for system in systems]
        buckets.append(Bucket(_label(LENGTHS, bucket), len(indices), scores))
    return buckets


def by_frequency(
    reference: Sequence[str],
    systems: Sequence[System],
    counted: Sequence[int],
    split: Splitter,
    frequencies: Counter[str],
) -> list[Bucket]:
    """The F-measure of the words that occur so often. A word matches within its own sentence."""

    def in_buckets(words: Counter[str]) -> Counter[int]:
        totals = Counter[int]()
        for word, count in words.items():
            totals[_bucket_of(FREQUENCIES, frequencies[word])] += count
        return totals

    wanted_by_line = {index: Counter(split(reference[index])) for index in counted}
    wanted = in_buckets(Counter(word for index in counted for word in split(reference[index])))

    def f_measures(output: Output) -> dict[int, float]:
        written_words = Counter[str]()
        matched_words = Counter[str]()
        for index in counted:
            words = Counter(split(output[index]))
            written_words.update(words)
            matched_words.update(words & wanted_by_line[index])
        written = in_buckets(written_words)
        matched = in_buckets(matched_words)
        # The harmonic mean of precision, matched / written, and recall, matched / wanted.
        return {each: 100 * 2 * matched[each] / (written[each] + wanted[each]) for each in wanted}

    measures = [list(map(f_measures, system.seeds)) for system in systems]
    buckets = []
    for bucket, size in sorted(wanted.items()):
        scores = [fmean(seed[bucket] for seed in seeds) for seeds in measures]
        buckets.append(Bucket(_label(FREQUENCIES, bucket), size, scores))
    return buckets
