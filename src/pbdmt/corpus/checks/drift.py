"""Finding where a corpus's two sides drift apart, as after a lost or an extra line.

Long sentences have long translations. So where the sides are aligned, their lengths correlate.
After a slip, they correlate with the lengths a few lines further on. Below, `x` and `y` are the
logarithms of the source's and the target's lengths, one for each line.
"""

from array import array
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

WINDOW = 40
"""Lines over which a correlation is taken. By chance, one has a deviation of about 0.16."""
CORRELATED = 0.6
"""Aligned text reaches this correlation."""

# A slip: the sides correlate once one of them is shifted by a few lines.
MOST_SHIFT = 10
SLIP_LEAD = 0.3
"""The shifted sides must correlate this much better than the sides as they are."""
SLIP_WINDOWS = 2
"""They must do so in this many windows in a row."""
SLIP_SHARE = 0.05
"""Good corpora have bad patches. Slips count if they spoil this share, or last to the end."""

# Unrelated text: no shift explains it, so it takes more evidence.
UNRELATED_WINDOWS = 8
UNRELATED_SHARE = 0.2
UNRELATED_HIGHEST = 0.45
"""No window of an unrelated stretch reaches this correlation."""
UNRELATED_MEAN = 0.1
"""Nor does the stretch's mean reach this one."""
COMPARABLE_MEAN = 0.04
"""Comparable texts, such as two descriptions of one image, correlate a little throughout."""
SHORTEST_TELLING = 20
LEAST_TELLING_DEVIATION = 0.15
"""Lengths say nothing where lines are single words, or where the text is sorted by length."""

_LONGEST = 2**16 - 1
_BLOCK = 2000 * WINDOW
_Floats = NDArray[np.float32]


class _Slip(NamedTuple):
    first_window: int
    end_window: int
    shift: int
    """The translation of line i is on line i + shift."""


class LineLengths:
    """Collects the lengths of a corpus's pairs, in four bytes a pair."""

    def __init__(self) -> None:
        self._source = array("H")
        self._target = array("H")

    def add(self, row: Sequence[str]) -> None:
        source, target = row
        self._source.append(min(len(source), _LONGEST))
        self._target.append(min(len(target), _LONGEST))

    def drift(self) -> str | None:
        """Say in words where the sides drift apart, if they do."""
        if len(self._source) < SLIP_WINDOWS * WINDOW:
            return None
        x = _LogLengths(self._source)
        y = _LogLengths(self._target)
        unshifted = _correlations(x, y)
        return _describe_slip(x, y, unshifted) or _describe_unrelated(x, y, unshifted)


class _LogLengths:
    """One side's values. They are computed a block at a time, so that memory stays small."""

    def __init__(self, lengths: "array[int]") -> None:
        self._lengths = np.frombuffer(lengths, np.uint16)
        blocks = range(0, len(lengths), _BLOCK)
        counts = sum(
            np.bincount(self._lengths[n : n + _BLOCK], minlength=_LONGEST + 1) for n in blocks
        )
        logs = np.log1p(np.arange(_LONGEST + 1, dtype=np.float32))
        lowest, highest = logs[
            np.cumsum(counts).searchsorted(len(lengths) * np.array([0.02, 0.98]))
        ]
        # Unclipped, one blank line would decide its window.
        self._of_length: _Floats = logs.clip(lowest, highest)
        self.mean = float(self._of_length @ counts) / len(lengths)

    def at(self, lines: NDArray[np.int64]) -> _Floats:
        """Lines beyond either end go round to the other."""
        return self._of_length[self._lengths.take(lines, mode="wrap")]

    def windows(self, shift: int = 0) -> Iterator[_Floats]:
        """Yield blocks of whole windows, [windows, WINDOW], that start `shift` lines further on."""
        end = len(self._lengths) // WINDOW * WINDOW
        for start in range(0, end, _BLOCK):
            yield self.at(np.arange(start, min(start + _BLOCK, end)) + shift).reshape(-1, WINDOW)


def _correlations(x: _LogLengths, y: _LogLengths, shift: int = 0) -> _Floats:
    """Return Pearson's correlation in each window, with y taken `shift` lines further on."""
    blocks = []
    for xs, ys in zip(x.windows(), y.windows(shift), strict=True):
        dx = xs - xs.mean(1, keepdims=True)
        dy = ys - ys.mean(1, keepdims=True)
        blocks.append((dx * dy).sum(1) / np.sqrt((dx * dx).sum(1) * (dy * dy).sum(1) + 1e-9))
    return np.concatenate(blocks)


def _runs(flags: NDArray[np.bool_], shortest: int) -> list[range]:
    """Return the stretches in which at least `shortest` flags in a row are set."""
    changes = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    runs = [range(start, stop) for start, stop in changes.reshape(-1, 2).tolist()]
    return [run for run in runs if len(run) >= shortest]


def _describe_slip(x: _LogLengths, y: _LogLengths, unshifted: _Floats) -> str | None:
    threshold = np.maximum(CORRELATED, unshifted + SLIP_LEAD)
    slips = []
    for shift in range(-MOST_SHIFT, MOST_SHIFT + 1):
        fits_better = _correlations(x, y, shift) > threshold
        slips += [_Slip(run.start, run.stop, shift) for run in _runs(fits_better, SLIP_WINDOWS)]

    spoilt_windows = sum(slip.end_window - slip.first_window for slip in slips)
    lasts_to_the_end = any(slip.end_window == len(unshifted) for slip in slips)
    if not lasts_to_the_end and spoilt_windows < SLIP_SHARE * len(unshifted):
        return None
    first = min(slips)
    line = _first_slipped_index(x, y, first) + 1
    way = "down" if first.shift > 0 else "up"
    return (
        f"the two sides drift apart near line {line:,}, after which each translation is "
        f"{abs(first.shift)} further {way}"
    )


def _first_slipped_index(x: _LogLengths, y: _LogLengths, slip: _Slip) -> int:
    """Find the line before which the sides fit best as they are, and after which best shifted."""
    near = slip.first_window * WINDOW
    lines = np.arange(max(0, near - 2 * WINDOW), near + WINDOW)
    usual_log_ratio = y.mean - x.mean

    def misfit(shift: int) -> _Floats:
        log_ratios = y.at(lines + shift) - x.at(lines)
        deviations: _Floats = np.abs(log_ratios - usual_log_ratio)
        return deviations

    # Up to a constant, this is the total misfit if the slip starts at each of these lines.
    extra_misfit = misfit(0) - misfit(slip.shift)
    total_misfit = np.r_[0, extra_misfit.cumsum()[:-1]]
    return int(lines[total_misfit.argmin()])


def _lengths_are_telling(values: _LogLengths) -> NDArray[np.bool_]:
    blocks = []
    for windows in values.windows():
        is_long = windows.mean(1) > np.log(SHORTEST_TELLING)
        blocks.append(is_long & (windows.std(1) > LEAST_TELLING_DEVIATION))
    return np.concatenate(blocks)


def _describe_unrelated(x: _LogLengths, y: _LogLengths, unshifted: _Floats) -> str | None:
    is_telling = _lengths_are_telling(x) & _lengths_are_telling(y)
    runs = _runs(is_telling & (unshifted < UNRELATED_HIGHEST), UNRELATED_WINDOWS)
    runs = [run for run in runs if unshifted[run.start : run.stop].mean() < UNRELATED_MEAN]
    if sum(map(len, runs)) < UNRELATED_SHARE * len(unshifted):
        return None
    before = unshifted[: runs[0].start]
    starts_aligned = len(before) > 0 and np.median(before) > CORRELATED
    if unshifted.mean() > COMPARABLE_MEAN and not starts_aligned:
        return None
    line = runs[0].start * WINDOW + 1
    return f"the two sides drift apart near line {line:,}, after which their lengths are unrelated"
