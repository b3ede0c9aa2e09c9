"""Copies of token stores on a node's own disk. Training reads them at random, which is slow over
a network."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pbdmt.errors import PbdmtError
from pbdmt.files.locations import Inputs
from pbdmt.files.locks import claim, try_lock
from pbdmt.files.writing import atomic, remove


def _own_folder(scratch: Path) -> Path:
    """Variables such as $TMPDIR are expanded only now, since each node and job may have its own."""
    expanded = os.path.expandvars(scratch.expanduser())
    if "$" in expanded:
        raise PbdmtError(f"cluster.scratch is {scratch}, but this node has no such variable.")
    folder = Path(expanded, f"pbdmt-{os.getuid()}")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # a corpus may not be for all to read
    return folder


@contextmanager
def _copies_in(folder: Path) -> Iterator[Path]:
    """A folder that a user's trainers on one node share. The last to leave empties it."""
    copies = folder / "copies"
    in_use = folder / "in-use"
    try:
        with in_use.open("a+") as file:
            fcntl.lockf(file, fcntl.LOCK_SH)
            yield copies
    finally:
        with try_lock(in_use) as is_last:
            if is_last:
                remove(copies)


@contextmanager
def staged(inputs: Inputs, scratch: Path | None) -> Iterator[Inputs]:
    """The inputs, with the token stores copied to the scratch folder if there is one."""
    if scratch is None:
        yield inputs
        return
    folder = _own_folder(scratch)
    token_stores = [name for name, path in inputs.items() if (path / "tokens.json").exists()]
    with _copies_in(folder) as shared:
        copies = {name: shared / inputs[name].name for name in token_stores}
        with claim(folder, ["copying"], 1):  # one process of a node copies, and the others wait
            for name, copy in copies.items():
                if not copy.exists():
                    with atomic(copy, folder=True) as partial:
                        shutil.copytree(inputs[name], partial, dirs_exist_ok=True)
        yield {**inputs, **copies}
