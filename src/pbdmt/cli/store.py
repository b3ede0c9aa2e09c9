"""pbdmt store"""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from rich.filesize import decimal
from typer import Option, confirm

from pbdmt.cli.plan import Study, study_here
from pbdmt.files import remove

if TYPE_CHECKING:
    from pbdmt.workflow.pruning import Entry


def _show(state: str, entry: "Entry") -> None:
    print(f"{state:<8}{decimal(entry.size):>10}  {entry.path}")


def _total(entries: Sequence["Entry"]) -> str:
    return f"{len(entries)} folders, {decimal(sum(entry.size for entry in entries))}"


def _prune(unused: Sequence["Entry"], yes: bool) -> None:
    trained = [entry for entry in unused if entry.is_trained]
    for entry in trained:
        _show("trained", entry)
    if trained and not yes and sys.stdin.isatty():
        yes = confirm("Delete these trained models too?")
    doomed = unused if yes else [entry for entry in unused if entry not in trained]
    for entry in doomed:
        remove(entry.path)
        _show("deleted", entry)
    print(f"Deleted {_total(doomed)}.")
    if trained and not yes:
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
    from pbdmt.workflow.liveness import store_to_ourselves
    from pbdmt.workflow.project import Project
    from pbdmt.workflow.pruning import entries

    project = Project.load({"study": study_here(study)})
    if prune:
        with store_to_ourselves(project.results):
            _prune([entry for entry in entries(project, budget or []) if not entry.used], yes)
        return
    found = list(entries(project, budget or []))
    for entry in found:
        _show("used" if entry.used else "unused", entry)
    print(f"Unused: {_total([entry for entry in found if not entry.used])}. --prune deletes them.")
