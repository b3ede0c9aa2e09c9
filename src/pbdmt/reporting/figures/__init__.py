"""One file for each figure. `gains` and `learning_curves` sum up a study; the rest are listed."""

from collections.abc import Mapping, Sequence
from functools import partial

from pbdmt.reporting.figures.base import Drawing, Probe
from pbdmt.reporting.figures.dual_transfer_size import DUAL_TRANSFER_SIZE
from pbdmt.reporting.figures.gain_curves import GAIN_BY_SIZE, GAIN_BY_TEACHER
from pbdmt.reporting.figures.global_distillation import GLOBAL_DISTILLATION
from pbdmt.reporting.figures.mask_matrix import MASK_MATRIX
from pbdmt.reporting.figures.pretraining import PRETRAINING
from pbdmt.reporting.figures.token_probabilities import TOKEN_PROBABILITIES
from pbdmt.reporting.scored_table import ScoredTable

PAPER_FIGURES = [
    MASK_MATRIX,
    GLOBAL_DISTILLATION,
    TOKEN_PROBABILITIES,
    DUAL_TRANSFER_SIZE,
    GAIN_BY_SIZE,
    GAIN_BY_TEACHER,
    PRETRAINING,
]
"""In the order in which the report shows them."""


def drawings(probes: Mapping[str, Probe], tables: Sequence[ScoredTable]) -> dict[str, Drawing]:
    """By name, the paper's figures that can be drawn from these probes and tables."""
    tables_by_name = {scored.table.name: scored for scored in tables if scored.runs}
    drawable: dict[str, Drawing] = {}
    for figure in PAPER_FIGURES:
        arguments: list[Probe | ScoredTable | None] = []
        if figure.needs_probe:
            arguments.append(probes.get(figure.name))
        if figure.needs_table:
            arguments.append(tables_by_name.get(figure.name))
        if None not in arguments:
            drawable[figure.name] = partial(figure.draw, *arguments)
    return drawable
