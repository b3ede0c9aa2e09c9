"""Errors that the user can fix, and how they are shown."""

import difflib
import errno
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class PbdmtError(ValueError):
    """Bad input or a bad environment. The message names the cause and the fix."""


def unknown(what: str, name: object, valid: Iterable[str]) -> PbdmtError:
    """The error for a name that is not among the valid ones."""
    names = sorted(valid)
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return PbdmtError(f"unknown {what} {name!r}.{hint} Valid: {', '.join(names) or 'none'}.")


def listed(items: Iterable[object], most: int = 8) -> str:
    """The first few, each cut to a length that suits a message."""
    texts = [text if len(text) < 80 else f"...{text[-60:]}" for text in map(str, items)]
    return ", ".join(texts[:most]) + ", ..." * (len(texts) > most)


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put the file or key that an error belongs to before its message."""
    try:
        yield
    except PbdmtError as error:
        raise PbdmtError(f"{place}: {error}") from None


def describe(error: PbdmtError | OSError) -> str:
    if isinstance(error, PbdmtError):
        return str(error)
    place = f"{error.filename}: " if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            f"{place}the disk or your quota is full ({error.strerror}). Free some space "
            "(`pbdmt store --prune` helps) and run the same command again; finished work is kept."
        )
    return f"{place}{error.strerror or error}"


@contextmanager
def exit_on_error() -> Iterator[None]:
    """End the process with one line, and no traceback, on an error that is not a bug of ours."""
    try:
        yield
    except BrokenPipeError:
        raise
    except (PbdmtError, OSError) as error:
        print(f"Error: {describe(error)}", file=sys.stderr)
        raise SystemExit(1) from None
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not re.search("allocate|out of memory", str(error)):
            raise
        print("Error: memory ran out. Try a smaller beam, batch or model.", file=sys.stderr)
        raise SystemExit(1) from None
