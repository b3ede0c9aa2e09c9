"""What a verdict is for: how many pairs, how large a model, and whether just one teacher."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from pbdmt.evaluation.facts import Facts
from pbdmt.evaluation.runs import RowRun
from pbdmt.study.tables import Column, Table


def _pairs(model: dict[str, Any], facts: Facts) -> int:
    """Count the pairs that a model trained on. A text counts once, in however many directions."""
    data = model["provenance"]["settings"]["data"]
    parallel = {each["tokens"] for each in data if len(set(each["languages"])) == 2}
    counts = [facts[tokens]["counts"] for tokens in parallel if tokens in facts]
    return sum(each["kept"] - each.get("marked", 0) for each in counts)


def scale_of(
    table: Table, runs: Sequence[RowRun], system: str, columns: Sequence[Column]
) -> tuple[int | None, int | None]:
    """Return the most pairs and parameters of a row's models for these columns, where known."""
    run = next(run for run in runs if run.system == system)
    models = run.last_models(table, columns)
    pairs = max((_pairs(model, run.made_from) for model in models), default=0)
    parameters = max((model["metrics"]["parameters"] for model in models), default=0)
    return pairs or None, parameters or None


def shares_a_model(runs: Sequence[RowRun], system: str) -> bool:
    """Whether two of a row's seeds owe something to the same teacher or parent."""
    keys = [run.model_keys for run in runs if run.system == system]
    return any(one & other for one, other in combinations(keys, 2))
