"""The order in which training meets its examples."""

import itertools
from itertools import islice

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from tiny import TRANSFORMER
from training.helpers import make_trainer

from pbdmt.batching import order
from pbdmt.batching.order import Cursor, cut, permuted, shuffled


@given(size=st.integers(1, 3000), seed=st.integers(0, 99))
def test_the_permutation_is_one_and_any_part_of_it_can_be_had_alone(size, seed):
    whole = permuted(np.arange(size), size, (seed, 0))
    assert sorted(whole) == list(range(size))
    assert (
        permuted(np.arange(size // 2, size), size, (seed, 0)).tolist()
        == whole[size // 2 :].tolist()
    )


def test_the_permutation_looks_random_and_differs_by_epoch():
    first, second = (permuted(np.arange(5000), 5000, (1, epoch)) for epoch in (0, 1))
    correlations = np.corrcoef([np.arange(5000), first, second, np.roll(first, 1)])
    assert np.abs(correlations - np.eye(4)).max() < 0.05


@given(lengths=st.lists(st.integers(1, 60), max_size=200), tokens=st.integers(1, 300))
def test_batches_are_full_and_within_budget(lengths, tokens):
    lengths = np.array(sorted(lengths))
    runs = cut(lengths, tokens)
    assert [n for run in runs for n in lengths[run]] == lengths.tolist()
    assert all(
        len(lengths[run]) == 1 or len(lengths[run]) * lengths[run].max() <= tokens for run in runs
    )
    assert all((len(lengths[run]) + 1) * lengths[run.stop] > tokens for run in runs[:-1])


def test_an_epoch_has_each_example_once_and_any_cursor_continues_it(built, monkeypatch):
    monkeypatch.setattr(order, "WINDOW", 64)
    examples = make_trainer("cpu", built, TRANSFORMER).examples
    stream = list(islice(shuffled(examples, 200, 1, Cursor()), 70))
    assert sorted(n for numbers, at in stream if at.epoch == 0 for n in numbers) == list(
        range(len(examples))
    )
    assert all(len(numbers) * examples.lengths(numbers).max() <= 200 for numbers, _ in stream)
    for (_, cursor), (following, _) in itertools.pairwise(stream):
        assert next(shuffled(examples, 200, 1, cursor))[0].tolist() == following.tolist()
