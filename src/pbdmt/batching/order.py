"""The order of batches: a pure function of the seed and a cursor, so resuming rereads nothing."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pbdmt.batching.examples import Batch, Examples
from pbdmt.corpus.subwords.token_store import Integers
from pbdmt.study.model_settings import Sampling

WINDOW = 2**17
"""Examples that are sorted by length together. It bounds memory, whatever the corpus's size."""


def permuted(places: Integers, size: int, seed: tuple[int, ...]) -> Integers:
    """Entries `places` of a random permutation of range(size), without building the rest.

    A Feistel network permutes the next power of four. A value that falls outside the range goes
    through again, which keeps the map one to one.
    """
    half = np.uint64(max(1, ((size - 1).bit_length() + 1) // 2))
    low = (np.uint64(1) << half) - np.uint64(1)
    keys = np.random.SeedSequence(seed).generate_state(6, np.uint64)
    values = places.astype(np.uint64)
    pending = np.ones(len(places), dtype=bool)
    while pending.any():
        left, right = values[pending] >> half, values[pending] & low
        for key in keys:  # one round each, which hashes the right half into the left
            mixed = (right + key) * np.uint64(0x9E3779B97F4A7C15)
            mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
            left, right = right, left ^ (mixed >> np.uint64(32)) & low
        values[pending] = left << half | right
        pending = values >= size
    return values.astype(np.int64)


def cut(longest: Integers, tokens: int, items: int | None = None) -> list[slice]:
    """Cut items, sorted by length, into runs of at most `tokens` tokens with padding."""
    runs = []
    start = 0
    while start < len(longest):
        ahead = longest[start : start + (items or tokens)]
        padded_tokens = ahead * np.arange(1, len(ahead) + 1)  # of a run that ends at each item
        fitting = int(np.count_nonzero(padded_tokens <= tokens))
        end = start + max(1, fitting)
        runs.append(slice(start, end))
        start = end
    return runs


def by_length(
    examples: Examples, numbers: Integers, tokens: int, sentences: int | None = None
) -> list[Integers]:
    """Group examples of like length. The budget holds for the longer side, padding included."""
    longest = examples.lengths(numbers).max(axis=1)
    order = longest.argsort(kind="stable")
    return [numbers[order[run]] for run in cut(longest[order], tokens, sentences)]


def every_batch(examples: Examples, tokens: int) -> Iterator[Batch]:
    """One pass, unshuffled."""
    for start in range(0, len(examples), WINDOW):
        numbers = np.arange(start, min(start + WINDOW, len(examples)))
        yield from map(examples.batch, by_length(examples, numbers, tokens))


class Cursor(NamedTuple):
    """Where the next batch is: its epoch, its window there, and its number in that window."""

    epoch: int = 0
    window: int = 0
    batch: int = 0


def epoch_sizes(examples: Examples, sampling: Sampling) -> Integers:
    """How many examples each dataset gives to an epoch. The parallel ones keep their total."""
    sizes = np.diff(examples.starts).astype(np.float64)
    parallel = np.array([data.parallel for data in examples.datasets])
    pairs = sizes[parallel].sum()
    sentences = sizes[~parallel].sum()
    share = sampling.monolingual_share
    if share and pairs:
        sentences = pairs * share / (1 - share)
    for group, total, temperature in (
        (parallel, pairs, sampling.temperature),
        (~parallel, sentences, sampling.monolingual_temperature),
    ):
        if group.any():
            weights = (sizes[group] / sizes[group].max()) ** (1 / temperature)
            sizes[group] = total * weights / weights.sum()
    return sizes.round().clip(min=1).astype(np.int64)


def _drawn(
    examples: Examples, sizes: Integers, places: Integers, seed: int, epoch: int
) -> Integers:
    """The examples at these places of an epoch.

    A dataset that gives more or fewer examples than it has goes round in a fixed random order, so
    no example comes twice before all have come once.
    """
    ends = sizes.cumsum()
    lines = np.diff(examples.starts)
    numbers = permuted(places, int(ends[-1]), (seed, epoch))
    owners = ends.searchsorted(numbers, side="right")  # each example's dataset
    numbers -= (ends - sizes)[owners]  # now counted within that dataset's part of the epoch
    for owner in np.flatnonzero(sizes != lines).tolist():
        is_own = owners == owner
        turns = (numbers[is_own] + epoch * sizes[owner]) % lines[owner]
        numbers[is_own] = permuted(turns, int(lines[owner]), (seed, 0, 0, owner + 1))
    numbers += examples.starts[owners]
    return numbers


def shuffled(
    examples: Examples,
    tokens: int,
    seed: int,
    start: Cursor,
    sampling: Sampling | None = None,
    sentences: int | None = None,
) -> Iterator[tuple[Integers, Cursor]]:
    """Batches without end, each with the cursor from which the rest follow."""
    epoch, window, done = start
    sizes = epoch_sizes(examples, sampling or Sampling())
    while True:
        places = np.arange(window * WINDOW, min((window + 1) * WINDOW, sizes.sum()))
        numbers = _drawn(examples, sizes, places, seed, epoch)
        groups = by_length(examples, numbers, tokens, sentences)
        order = permuted(np.arange(len(groups)), len(groups), (seed, epoch, window + 1))
        for index in range(done, len(groups)):
            yield groups[order[index]], Cursor(epoch, window, index + 1)
        done = 0
        window += 1
        if window * WINDOW >= sizes.sum():
            epoch += 1
            window = 0
