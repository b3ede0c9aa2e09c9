"""The sentences on which two systems differ most."""

from collections.abc import Sequence
from typing import NamedTuple

from pbdmt.evaluation.metrics.base import references_by_line
from pbdmt.evaluation.outputs import ScoredOutputs, System

EXAMPLES = 5
"""In each direction."""


class Example(NamedTuple):
    line: int
    """Its number, from 1."""
    source: str | None
    references: list[str]
    baseline: str
    system: str
    baseline_chrf: float
    system_chrf: float


class Contrast(NamedTuple):
    """A system against the baseline, sentence by sentence. Both are taken at their first seed."""

    better: int
    worse: int
    equal: int
    best: list[Example]
    worst: list[Example]


def contrast(
    outputs: ScoredOutputs, baseline: System, system: System, counted: Sequence[int]
) -> Contrast:
    """Sentences are compared by chrF, which unlike BLEU means something for a single one."""

    def sentence_chrf(of: System) -> dict[int, float]:
        statistics = outputs.statistics(outputs.chrf, of.seeds[0])
        return {index: outputs.chrf.from_counts(statistics[index]) for index in counted}

    baseline_chrf = sentence_chrf(baseline)
    system_chrf = sentence_chrf(system)

    def example(index: int) -> Example:
        return Example(
            line=index + 1,
            source=outputs.source[index] if outputs.source else None,
            references=references_by_line([[lines[index]] for lines in outputs.references])[0],
            baseline=baseline.seeds[0][index],
            system=system.seeds[0][index],
            baseline_chrf=baseline_chrf[index],
            system_chrf=system_chrf[index],
        )

    leads = {index: system_chrf[index] - baseline_chrf[index] for index in counted}
    ranked = sorted(counted, key=leads.__getitem__)
    better = [index for index in reversed(ranked) if leads[index] > 0]
    worse = [index for index in ranked if leads[index] < 0]
    return Contrast(
        better=len(better),
        worse=len(worse),
        equal=len(counted) - len(better) - len(worse),
        best=list(map(example, better[:EXAMPLES])),
        worst=list(map(example, worse[:EXAMPLES])),
    )
