"""Whether each row's score differs from that of the table's first row, over all their seeds."""

from collections.abc import Iterator
from typing import NamedTuple

from pbdmt.evaluation.estimates import Estimates
from pbdmt.evaluation.intervals import Uncertain
from pbdmt.evaluation.verdicts import stopped_early


class Lead(NamedTuple):
    """The test of one cell of a table. It is the test by which claims are judged."""

    metric: str
    system: str
    test_set: str
    direction: str
    p_value: float


def leads_over_first_row(estimates: Estimates) -> Iterator[Lead]:
    """A row that decides no claim is not tested either."""
    baseline = estimates.table.rows[0].system
    unconverged = stopped_early(estimates.table, estimates.runs)
    for column, metric in estimates.signatures:
        rows = estimates.rows(column, metric)
        if baseline not in rows or baseline in unconverged:
            continue
        usual = estimates.usual_variance(metric, rows)
        first = Uncertain.over(rows[baseline], usual)
        for system, seeds in rows.items():
            if system != baseline and system not in unconverged:
                lead = Uncertain.over(seeds, usual) - first
                yield Lead(metric, system, *column, lead.p_value)
