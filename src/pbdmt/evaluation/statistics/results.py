"""A table's scores and the verdicts on its claims, as data frames."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self, get_type_hints

import pandas as pd

from pbdmt.evaluation.published import Published
from pbdmt.evaluation.statistics.claims import Finding, Lead, judge_claims, leads_over_first_row
from pbdmt.evaluation.statistics.estimates import Estimates
from pbdmt.evaluation.statistics.scores import Score, all_scores

_Lines = Iterable[Sequence[Any]]


def _frame(lines: _Lines, line_type: type[Score | Finding | Lead]) -> pd.DataFrame:
    """A frame with a column for each field, of that field's type even if there are no lines."""
    types = get_type_hints(line_type)
    dtypes = {name: float if kind == float | None else kind for name, kind in types.items()}
    return pd.DataFrame(list(lines), columns=list(types)).astype(dtypes)


@dataclass(frozen=True)
class Results:
    """A missing number is NaN in every frame."""

    scores: pd.DataFrame
    """It has the columns of `Score`."""
    findings: pd.DataFrame
    """It has the columns of `Finding`."""
    leads: pd.DataFrame
    """It has the columns of `Lead`."""

    @classmethod
    def from_lines(cls, scores: _Lines, findings: _Lines, leads: _Lines = ()) -> Self:
        return cls(_frame(scores, Score), _frame(findings, Finding), _frame(leads, Lead))

    def as_lines(self) -> dict[str, _Lines]:
        """The arguments of `from_lines`, as plain lists that JSON can hold."""
        return {name: frame.to_dict("split")["data"] for name, frame in vars(self).items()}


def evaluate(
    estimates: Estimates, published: Published, *, full_size: bool = False, trial: bool = False
) -> Results:
    """Give every score its interval, and judge the table's claims.

    Published scores stand beside ours only at `full_size`, since otherwise only gains compare.
    A `trial` is a run on part of the schedules.
    """
    return Results.from_lines(
        scores=all_scores(estimates, published if full_size else None),
        findings=judge_claims(estimates, published, trial=trial),
        leads=() if trial else leads_over_first_row(estimates),
    )
