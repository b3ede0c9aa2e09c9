"""pbdmt store"""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from rich.filesize import decimal
from typer import Option, confirm

from pbdmt.cli.options import Study, study_with_results
from pbdmt.files.writing import remove

if TYPE_CHECKING:
    from pbdmt.store.pruning import Entry


def _show(state: str, entry: "Entry") -> None:
    print(f"{state:<8}{decimal(entry.size):>10}  {entry.path}")


def _total(entries: Sequence["Entry"]) -> str:
    return f"{len(entries)} folders, {decimal(sum(entry.size for entry in entries))}"


def _prune(unused: Sequence["Entry"], delete_trained: bool) -> None:
    """Delete unused folders. Trained models cost the most, so they go only with consent."""
    trained = [entry for entry in unused if entry.is_trained]
    for entry in trained:
        _show("trained", entry)
    if trained and not delete_trained and sys.stdin.isatty():
        delete_trained = confirm("Delete these trained models too?")
    to_delete = [entry for entry in unused if delete_trained or not entry.is_trained]
    for entry in to_delete:
        remove(entry.path)
        _show("deleted", entry)
    print(f"Deleted {_total(to_delete)}.")
    if trained and not delete_trained:
        print(f"Kept the unused trained models: {_total(trained)}. --yes deletes them too.")


def store(
    study: Study = None,
    budget: Annotated[
        list[float] | None, Option(help="Keep runs at this budget too. May be repeated.")
    ] = None,
    prune: Annotated[bool, Option("--prune", help="Delete the unused folders.")] = False,
    yes: Annotated[bool, Option("--yes", help="Delete unused trained models unasked.")] = False,
) -> None:
    """List a study's stored outputs, and mark those that its settings no longer use."""
    from pbdmt.store.pruning import entries
    from pbdmt.workflow.liveness import store_to_ourselves
    from pbdmt.workflow.project import Project

    project = Project.load({"study": study_with_results(study)})
    budgets = budget or []
    if prune:
        with store_to_ourselves(project.results):
            unused = [
                entry
                for entry in entries(project.results, project.run.study, budgets)
                if not entry.used
            ]
            _prune(unused, delete_trained=yes)
        return
    stored = list(entries(project.results, project.run.study, budgets))
    for entry in stored:
        _show("used" if entry.used else "unused", entry)
    unused = [entry for entry in stored if not entry.used]
    print(f"Unused: {_total(unused)}. --prune deletes them.")
