"""Systems' outputs for one test set, each of which is scored only once in a metric."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pbdmt.evaluation.metrics import Metric
from pbdmt.evaluation.metrics.base import Statistics, references_by_line

Output = tuple[str, ...]
"""One translation of the test set, line by line."""


class System(NamedTuple):
    name: str
    seeds: list[Output]


@dataclass
class ScoredOutputs:
    language: str
    references: Sequence[Sequence[str]]
    source: Sequence[str] | None = None
    score_folders: Mapping[Output, Path] = field(default_factory=dict)
    """Where a study's store has an output's statistics."""
    _statistics: dict[tuple[str, Output], Statistics] = field(default_factory=dict)

    @property
    def lines(self) -> int:
        return len(self.references[0])

    @cached_property
    def reference(self) -> list[str]:
        """Each line's first reference."""
        return [references[0] for references in references_by_line(self.references)]

    @cached_property
    def bleu(self) -> Metric:
        return Metric("bleu", self.language, self.references)

    @cached_property
    def chrf(self) -> Metric:
        return Metric("chrf", self.language, self.references)

    def statistics(self, metric: Metric, output: Output) -> Statistics:
        key = (metric.name, output)
        if key not in self._statistics:
            self._statistics[key] = metric.statistics(output, self.score_folders.get(output))
        return self._statistics[key]
