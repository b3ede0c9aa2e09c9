"""Locks between processes. The kernel releases one with its process, so a kill leaves none."""

import fcntl
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

SLOTS = 16
"""A resource that processes share has this many slots. Each is one byte of its lock file."""
SECONDS_BETWEEN_TRIES = 0.5


def lock_bytes(file: IO[str], start: int = 0, length: int = 0) -> bool:
    """Lock these bytes unless another process holds any. A length of 0 means the whole file."""
    try:
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, length, start)
    except (BlockingIOError, PermissionError):
        return False
    return True


@contextmanager
def try_lock(path: Path) -> Iterator[bool]:
    """Lock a file without waiting, and yield whether that succeeded."""
    with path.open("a") as file:
        yield lock_bytes(file)


def is_locked(path: Path) -> bool:
    """Whether another process has locked this file. It takes no lock, and so can hinder no one."""
    try:
        with path.open("rb") as file:
            os.lockf(file.fileno(), os.F_TEST, 0)
    except FileNotFoundError:
        return False
    except (BlockingIOError, PermissionError):
        return True
    return False


def _lock_slots(file: IO[str], slots: int) -> bool:
    """Lock the first free run of this many slots, if there is one."""
    return any(lock_bytes(file, start, slots) for start in range(0, SLOTS, slots))


def _wait_for(lock_files: Mapping[str, IO[str]], count: int, slots: int) -> list[str]:
    """Lock slots of `count` resources, preferring the earlier ones, and return their names."""
    claimed: list[str] = []
    while True:
        for name, file in lock_files.items():
            is_wanted = len(claimed) < count and name not in claimed
            if is_wanted and _lock_slots(file, slots):
                claimed.append(name)
        if len(claimed) == count:
            return claimed
        time.sleep(SECONDS_BETWEEN_TRIES)


@contextmanager
def claim(
    folder: Path, names: Sequence[str], count: int, share: float = 1.0
) -> Iterator[list[str]]:
    """Wait for a `share` of each of `count` named resources, such as GPUs, and yield their names.

    The locks are files in `folder`. Processes queue, and only the first in the queue collects
    locks, so none starves and no two hold half of what each needs.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        lock_files = {}
        for name in names:
            path = folder / f"{name.replace('/', '-')}.lock"
            lock_files[name] = held.enter_context(path.open("a"))
        with (folder / "queue").open("a+") as queue:
            fcntl.lockf(queue, fcntl.LOCK_EX)
            # The queue's file grows by a byte with each claim. Processes that share start at
            # the next resource each time, so that they spread evenly.
            earlier_claims = queue.tell()
            queue.write(".")
            first = earlier_claims % len(names) if share < 1 else 0
            in_turn = {name: lock_files[name] for name in [*names[first:], *names[:first]]}
            claimed = _wait_for(in_turn, count, slots=round(share * SLOTS))
        yield sorted(claimed)
