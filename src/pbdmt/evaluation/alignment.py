"""Whether line i of a file of translations is about the same sentence as the reference's.

A lost or an extra line leaves the number of lines right, if another makes up for it. The lines in
between then score next to nothing. They show by fitting another line's reference far better.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pbdmt.corpus.matching import dice
from pbdmt.errors import PbdmtError

NEAR_LINES = 3
RARE_LINES = 2
"""Besides its neighbours, a line is tried with those that share a word of at most so many lines."""
LEAD = 0.25
"""It is misplaced if it shares so much more of its words with one of them than with its own."""

# By chance a poor line fits another reference, but not many in a row at one distance.
SLIPPED_LINES = 10
SLIP_WINDOW = 16
SLIPPED_LAST_LINES = 6
LAST_LINES = 12
# In a file of another order, many lines each fit a different reference closely.
CLOSE_LEAD = 0.4
SHUFFLED_SHARE = 0.2
LONGEST_WORD = 15


def _words(line: str) -> frozenset[str]:
    """Where a script has no spaces, each two characters stand for a word."""
    words = line.casefold().split()
    if len(line) <= LONGEST_WORD * len(words) and (len(words) > 1 or line.isascii()):
        return frozenset(words)
    return frozenset(line[i : i + 2] for i in range(len(line) - 1))


def _misplaced(lines: Sequence[str], reference: Sequence[str]) -> Iterator[tuple[int, int, float]]:
    """Yield each misplaced line's index, that of the reference which it fits, and by what lead."""
    wanted = list(map(_words, reference))
    lines_with = defaultdict(list)
    for index, words in enumerate(wanted):
        for word in words:
            lines_with[word].append(index)
    for index, words in enumerate(map(_words, lines)):
        own = dice(words, wanted[index])
        if own > 0.5 or not wanted[index]:
            continue
        others = set(range(max(0, index - NEAR_LINES), min(len(wanted), index + NEAR_LINES + 1)))
        others.update(*(lines_with[word] for word in words if len(lines_with[word]) <= RARE_LINES))
        best, other = max((dice(words, wanted[other]), other) for other in others)
        if best - own >= LEAD:
            yield index, other, best - own


def _start_of_slip(
    lines: Sequence[str], reference: Sequence[str], index: int, distance: int
) -> tuple[int, int]:
    """Go back from a misplaced line, for as long as the lines fit better at its distance."""

    def fits_better(index: int) -> bool:
        words = _words(lines[index])
        there, own = (_words(reference[other]) for other in (index + distance, index))
        return dice(words, there) > dice(words, own)

    while min(index, index + distance) > 0 and fits_better(index - 1):
        index -= 1
    return index, index + distance


def _first_fault(lines: Sequence[str], reference: Sequence[str]) -> tuple[int, int] | None:
    by_distance: dict[int, list[int]] = defaultdict(list)
    fitting_closely: dict[int, int] = {}
    for index, other, lead in _misplaced(lines, reference):
        run = by_distance[other - index]
        run.append(index)
        in_window = [each for each in run[-SLIPPED_LINES:] if index - each < SLIP_WINDOW]
        at_the_end = [each for each in in_window if len(lines) - each <= LAST_LINES]
        if len(in_window) == SLIPPED_LINES or len(at_the_end) == SLIPPED_LAST_LINES:
            return _start_of_slip(lines, reference, in_window[0], other - index)
        if lead >= CLOSE_LEAD:
            fitting_closely.setdefault(other, index)
    if len(fitting_closely) >= max(SLIPPED_LINES, SHUFFLED_SHARE * len(lines)):
        return min((index, other) for other, index in fitting_closely.items())
    return None


def require_aligned(
    name: object, lines: Sequence[str], reference_name: object, reference: Sequence[str]
) -> None:
    fault = _first_fault(lines, reference)
    if fault:
        line, other = (index + 1 for index in fault)
        raise PbdmtError(
            f"{name} is out of step with {reference_name} from about line {line:,} on, which "
            f"belongs to line {other:,}. Look for a lost or an extra line, or for another test set."
        )
