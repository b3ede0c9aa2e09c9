"""Errors that the user can fix, and how they are shown."""

import difflib
import errno
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class PbdmtError(ValueError):
    """Bad input or a bad environment. The message names the cause and the fix."""


def unknown(what: str, name: object, valid: Iterable[str]) -> PbdmtError:
    """Return the error for a name that is not among the valid ones."""
    names = sorted(valid)
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return PbdmtError(f"unknown {what} {name!r}.{hint} Valid: {', '.join(names) or 'none'}.")


def missing_extra(extra: str) -> PbdmtError:
    """Return the error for an optional dependency that is not installed."""
    return PbdmtError(
        f"this needs the extra `{extra}`. In pbdmt's folder, run: pip install '.[{extra}]'"
    )


def _shortened(text: str) -> str:
    """Keep the end of a long text, since that is where paths differ."""
    return text if len(text) < 80 else f"...{text[-60:]}"


def listed(items: Iterable[object], most: int = 8) -> str:
    """Join the first few items with commas, for a message."""
    texts = [_shortened(str(item)) for item in items]
    if len(texts) > most:
        texts = [*texts[:most], "..."]
    return ", ".join(texts)


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put the file or key that an error belongs to before its message."""
    try:
        yield
    except PbdmtError as error:
        raise PbdmtError(f"{place}: {error}") from None


def describe(error: PbdmtError | OSError) -> str:
    """Return the line that tells the user of this error."""
    if isinstance(error, PbdmtError):
        return str(error)
    place = f"{error.filename}: " if error.filename else ""
    if error.errno in _DISK_FULL:
        return (
            f"{place}the disk or your quota is full ({error.strerror}). Free some space "
            "(`pbdmt store --prune` helps) and run the same command again; finished work is kept."
        )
    return f"{place}{error.strerror or error}"


def _is_out_of_memory(error: Exception) -> bool:
    """Torch reports a failed allocation as a RuntimeError, which only its message tells apart."""
    return isinstance(error, MemoryError) or bool(re.search("allocate|out of memory", str(error)))


@contextmanager
def exit_on_error() -> Iterator[None]:
    """End the process with one line, and no traceback, on an error that is not a bug of ours."""
    try:
        yield
    except BrokenPipeError:  # the reader of our output, such as `head`, has seen enough
        raise
    except (PbdmtError, OSError) as error:
        print(f"Error: {describe(error)}", file=sys.stderr)
        raise SystemExit(1) from None
    except (MemoryError, RuntimeError) as error:
        if not _is_out_of_memory(error):
            raise
        print("Error: memory ran out. Try a smaller beam, batch or model.", file=sys.stderr)
        raise SystemExit(1) from None
