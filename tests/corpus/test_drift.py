"""Sides that drift apart."""

import random
import re

import pytest
from corpus.helpers import SOURCES, TARGETS, built_corpus, lines_file, read

from pbdmt import PbdmtError
from pbdmt.corpus.checks.drift import LineLengths


def drift(xs, ys):
    lengths = LineLengths()
    for row in zip(xs, ys, strict=True):
        lengths.add(row)
    return lengths.drift()


@pytest.mark.parametrize("line", [1, 437, 900])
@pytest.mark.parametrize("lost", [1, 3])
def test_a_slip_is_found_near_its_line(line, lost):
    slipped = TARGETS[: line - 1] + TARGETS[line - 1 + lost :] + ["x"] * lost
    for sides, way in (((SOURCES, slipped), "up"), ((slipped, SOURCES), "down")):
        (near,) = re.findall(rf"near line (\d+), .* is {lost} further {way}", drift(*sides))
        assert int(near) == pytest.approx(line, abs=8)


def test_a_slip_too_far_to_trace_is_found_too():
    shuffled = TARGETS[:520] + random.Random(0).sample(TARGETS[520:], 480)
    assert "near line 521, after which their lengths are unrelated" in drift(SOURCES, shuffled)


def test_aligned_sorted_and_noisy_corpora_do_not_drift():
    assert drift(SOURCES, TARGETS) is None
    by_length = sorted(zip(SOURCES, TARGETS, strict=True), key=lambda row: len(row[0]))
    assert drift(*zip(*by_length, strict=True)) is None
    generator = random.Random(0)
    noisy = [generator.choice(TARGETS) if generator.random() < 0.3 else y for y in TARGETS]
    assert drift(SOURCES, noisy) is None


def test_drifting_files_are_refused_by_the_commands_and_in_a_study():
    files = {
        "en": lines_file("a", SOURCES),
        "qaa": lines_file("b", [*TARGETS[:500], *TARGETS[501:], "x"]),
    }
    with pytest.raises(PbdmtError, match="drift apart near line"):
        read("a", "b", pair="en-qaa")
    with pytest.raises(PbdmtError, match="drift apart near line"):
        built_corpus(files=files)
