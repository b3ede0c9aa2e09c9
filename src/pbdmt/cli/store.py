"""pbdmt store"""

from typing import Annotated

from rich.filesize import decimal
from typer import Option

from pbdmt.cli.plan import Study, study_here
from pbdmt.files import remove


def store(
    study: Study = None,
    budget: Annotated[
        list[float] | None, Option(help="Keep runs at this budget too. May be repeated.")
    ] = None,
    prune: Annotated[bool, Option("--prune", help="Delete the unused folders.")] = False,
) -> None:
    """List a study's stored outputs, and mark those that its settings no longer use."""
    from pbdmt.workflow.pruning import entries

    found = list(entries(study_here(study), budget or []))
    unused = [entry for entry in found if not entry.used]
    for entry in found:
        if prune and not entry.used:
            remove(entry.path)
        state = "used" if entry.used else "deleted" if prune else "unused"
        print(f"{state:<8}{decimal(entry.size):>10}  {entry.path}")
    total = f"{len(unused)} of {len(found)} folders, {decimal(sum(entry.size for entry in unused))}"
    print(f"Deleted {total}." if prune else f"Unused: {total}. --prune deletes them.")
