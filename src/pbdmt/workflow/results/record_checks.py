"""What the record refuses: to lose a run unasked, and to mix runs that do not belong together."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from pbdmt.errors import PbdmtError
from pbdmt.evaluation.runs import RowRun
from pbdmt.files.versioned import read_json
from pbdmt.study.plan import Plan
from pbdmt.study.tables import Column, Table
from pbdmt.workflow.project import Project
from pbdmt.workflow.results.recorded_runs import run_file


def refuse_mixed_seeds(
    project: Project, table: Table, old_runs: Sequence[RowRun], new_runs: Sequence[RowRun]
) -> None:
    """A row's seeds must share their settings, and the trials that won."""
    replaced = {(new.system, new.seed) for new in new_runs}
    staying = [old for old in old_runs if (old.system, old.seed) not in replaced]
    for old, new in product(staying, new_runs):
        if old.system == new.system and not old.agrees_with(new):
            difference = "another winning trial" if old.recipe == new.recipe else "other settings"
            raise PbdmtError(
                f"seed {old.seed} of {old.system} was recorded with {difference}, and a row's "
                "seeds must share their settings. Run that seed too, or delete "
                f"{run_file(project, table, old)}."
            )


def _would_lose_something(old: RowRun, new: RowRun) -> bool:
    """A run that only has a further test set loses nothing."""
    keeps_translations = all(
        new.translations.get(column) == lines for column, lines in old.translations.items()
    )
    return not keeps_translations or old.recipe != new.recipe


def _changed_test_sets(plan: Plan, table: Table, run: RowRun) -> list[Column]:
    """A corpus's key is a hash of its files' content, and a run's facts have the keys."""
    recorded_keys = {job["key"] for job in run.made_from.values()}

    def is_unchanged(corpus: str) -> bool:
        if corpus in run.made_from:
            return bool(run.made_from[corpus]["key"] == plan.keys[corpus])
        return plan.keys[corpus] in recorded_keys  # it was renamed

    return [
        column
        for column, corpus in table.columns.items()
        if column in run.translations and not is_unchanged(corpus)
    ]


def refuse_losses(
    project: Project, table: Table, old_runs: Sequence[RowRun], new_runs: Sequence[RowRun]
) -> None:
    """A recorded run is neither replaced unasked, nor scored against another test set."""
    replacements = {(new.system, new.seed): new for new in new_runs}
    for old in old_runs:
        path = run_file(project, table, old)
        new = replacements.get((old.system, old.seed))
        if new is None:
            changed = _changed_test_sets(project.plan, table, old)
            if changed:
                raise PbdmtError(
                    f"seed {old.seed} of {old.system} was recorded for another text of "
                    f"{changed[0].label}, and cannot be scored against this one. Run it again, "
                    f"or delete {path}."
                )
        elif _would_lose_something(old, new) and not project.run.replace:
            raise PbdmtError(
                f"seed {old.seed} of {old.system} is recorded already, with other settings or "
                f"translations, in {path}. To replace it, add replace=true to --config."
            )


def refuse_lost_scores(project: Project, path: Path, choice: Mapping[str, Any]) -> None:
    """A recorded choice of the best model may gain rows, but keeps the scores that it has."""
    if not path.exists() or project.run.replace:
        return
    for system, score in read_json(path)["scores"].items():
        if choice["scores"].get(system) != score:
            raise PbdmtError(
                f"{path} has a development score for {system}, which this run lacks or does not "
                "match. To replace it, add replace=true to --config."
            )
