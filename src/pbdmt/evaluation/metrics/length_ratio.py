"""The output's characters over the reference's. chrF favours recall, and so longer output."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from pbdmt.evaluation.metrics.base import Scorer, Statistics
from pbdmt.study.tables import Table


def _characters(line: str) -> int:
    return len("".join(line.split()))


class LengthRatio(Scorer):
    name = "length_ratio"
    label = "length ratio"
    is_standard = False
    has_a_best = False
    highest = np.inf
    spread_per_bleu = 0.02
    decimals = 2
    difference_label = "change"
    stands_beside_bleu = True

    @classmethod
    def suits(cls, table: Table) -> bool:
        """These are the searches that lengthen the output."""
        return any(row.searches or row.decoding.mbr for row in table.rows)

    @property
    def signature(self) -> str:
        return f"nrefs:{self.reference_count}|unit:character|space:no"

    def statistics(self, hypotheses: Sequence[str]) -> Statistics:
        """For each sentence, its characters, and the mean of its references'."""
        of_references = [fmean(map(_characters, lines)) for lines in self.line_references]
        return np.column_stack([list(map(_characters, hypotheses)), of_references])

    def from_counts(self, counts: Statistics) -> float:
        written, expected = counts
        return float(written / max(expected, 1))
