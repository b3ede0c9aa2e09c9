"""The grids that stand under a table's scores: which data each row used, and its trials."""

from collections.abc import Sequence

from pbdmt.evaluation.facts import unseeded
from pbdmt.evaluation.runs import RowRun
from pbdmt.reporting.tables import Grid
from pbdmt.study.specs.winners import deciding_metric
from pbdmt.study.tables import Table


def _yes_or_blank(condition: bool) -> str:
    return "yes" if condition else ""


def data_use_grid(table: Table) -> Grid | None:
    if not table.kinds_of_data:
        return None
    rows = []
    for row in table.rows:
        marks = [_yes_or_blank(kind in row.uses) for kind in table.kinds_of_data]
        if row.files:
            marks = ["?"] * len(marks)
        rows.append([row.system, *marks])
    return Grid(["data used", *table.kinds_of_data], rows)


def _owner(table: Table, system: str, model: str) -> str:
    """A row's name, with the model's direction or column if the row has a model for each."""
    chains = next((row.chains for row in table.rows if row.system == system), {})
    served = [key for key, chain in chains.items() if chain[-1].model == unseeded(model)]
    if len(chains) > 1 and len(served) == 1:
        return f"{system}, {served[0]}"
    return system


def trials_grid(table: Table, runs: Sequence[RowRun]) -> Grid | None:
    """If any row was tuned, every row is listed, so that one sees which were not."""
    trials_by_system = {run.system: run.trials for run in runs}
    winners = [each for trials in trials_by_system.values() for each in trials if each["chosen"]]
    if not winners:
        return None
    metrics = {"bleu": "development BLEU"}
    if any(deciding_metric([winner["bleu"]]) == "chrf" for winner in winners):
        metrics["chrf"] = "chrF"  # it may have decided
    rows = []
    for system, trials in trials_by_system.items():
        if not trials:
            rows.append([system, "not tuned", *[""] * len(metrics), "", ""])
        for trial in trials:
            owner = _owner(table, system, trial["of"])
            scores = [f"{trial[name]:.1f}" if name in trial else "" for name in metrics]
            loss = f"{trial['loss']:.3f}"
            rows.append([owner, trial["label"], *scores, loss, _yes_or_blank(trial["chosen"])])
    return Grid(["trials", "settings", *metrics.values(), "log-loss", "chosen"], rows)
