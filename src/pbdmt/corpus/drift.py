"""Where a corpus's two sides drift apart, as after a lost or an extra line.

Long sentences have long translations. So where the sides agree, their lengths correlate; after a
slip, they correlate with those of a few lines further on.
"""

from array import array
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

WINDOW = 40
"""Lines over which a correlation is taken. By chance, one has a deviation of about 0.16."""
MOST_SHIFT = 10
CORRELATED = 0.6
LEAD = 0.3
"""How much better the shifted sides must correlate, in two windows in a row."""
LEAST_SHARE = 0.05
"""Good corpora have bad patches. A slip counts if it spoils this share, or lasts to the end."""
UNRELATED_WINDOWS = 8
"""Without a shift to explain it, it takes this many windows in a row."""

_Floats = NDArray[np.float32]


def _correlations(x: _Floats, y: _Floats) -> _Floats:
    """Of each whole window."""
    size = len(x) // WINDOW * WINDOW
    a, b = (side[:size].reshape(-1, WINDOW) for side in (x, y))
    a, b = (side - side.mean(1, keepdims=True) for side in (a, b))
    found: _Floats = (a * b).sum(1) / np.sqrt((a * a).sum(1) * (b * b).sum(1) + 1e-9)
    return found


def _runs(flags: NDArray[np.bool_], least: int) -> list[range]:
    """The stretches of at least so many flags in a row."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [range(a, b) for a, b in edges.reshape(-1, 2).tolist() if b - a >= least]


class Lengths:
    """It keeps four bytes a pair."""

    def __init__(self) -> None:
        self._sides = array("H"), array("H")

    def add(self, row: Sequence[str]) -> None:
        for lengths, text in zip(self._sides, row, strict=True):
            lengths.append(min(len(text), 2**16 - 1))

    def drift(self) -> str | None:
        """In words, where the sides part."""
        x, y = (np.log1p(np.array(side, dtype=np.float32)) for side in self._sides)
        if len(x) < 2 * WINDOW:
            return None
        x, y = (side.clip(*np.percentile(side, [2, 98])) for side in (x, y))  # a stray blank line
        in_step = _correlations(x, y)
        needed = np.maximum(CORRELATED, in_step + LEAD)
        slips = {
            shift: _runs(_correlations(x, np.roll(y, -shift)) > needed, 2)
            for shift in range(-MOST_SHIFT, MOST_SHIFT + 1)
        }
        found = sorted((run.start, run.stop, shift) for shift in slips for run in slips[shift])
        spoilt = sum(stop - start for start, stop, _ in found)
        to_the_end = any(stop == len(in_step) for _, stop, _ in found)
        if to_the_end or spoilt >= LEAST_SHARE * len(in_step):
            start, _, shift = found[0]
            line = _first_slipped(x, y, start * WINDOW, shift) + 1
            return (
                f"the two sides drift apart near line {line:,}, after which each translation is "
                f"{abs(shift)} further {'down' if shift > 0 else 'up'}"
            )
        return _unrelated(x, y, in_step)


def _first_slipped(x: _Floats, y: _Floats, near: int, shift: int) -> int:
    """The line before which the sides fit best as they are, and after which best shifted."""
    lines = np.arange(max(0, near - 2 * WINDOW), near + WINDOW)
    ratio = y.mean() - x.mean()
    as_it_is, shifted = (np.abs(y[(lines + s) % len(y)] - x[lines] - ratio) for s in (0, shift))
    return int(lines[np.r_[0, (as_it_is - shifted).cumsum()[:-1]].argmin()])


def _unrelated(x: _Floats, y: _Floats, in_step: _Floats) -> str | None:
    """Lengths say nothing of single words, nor of text that is sorted by length."""
    telling = np.ones(len(in_step), dtype=bool)
    for side in (x, y):
        windows = side[: len(in_step) * WINDOW].reshape(-1, WINDOW)
        telling &= (windows.mean(1) > np.log(20)) & (windows.std(1) > 0.15)
    runs = _runs(telling & (in_step < CORRELATED - 0.15), UNRELATED_WINDOWS)
    runs = [run for run in runs if in_step[run.start : run.stop].mean() < 0.1]
    if sum(map(len, runs)) < 4 * LEAST_SHARE * len(in_step):
        return None
    # Comparable texts, such as two descriptions of one image, correlate a little throughout.
    before = in_step[: runs[0].start]
    if in_step.mean() > 0.04 and not (len(before) and np.median(before) > CORRELATED):
        return None
    line = runs[0].start * WINDOW + 1
    return f"the two sides drift apart near line {line:,}, after which their lengths are unrelated"
