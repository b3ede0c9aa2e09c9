"""Starting a command or a job quickly."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def long_lived() -> Iterator[None]:
    """For making what lasts as long as the process, such as imports and the plan.

    Collecting garbage among those would take a third of its start, and find none.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
