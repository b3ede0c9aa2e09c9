"""Finding repeated rows in a corpus whose hashes do not fit in memory."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pbdmt.corpus.matching import hash64
from pbdmt.corpus.text import chunks

PARTITIONS = 64
CHUNK_ROWS = 100_000


def first_occurrences(
    rows: Iterable[Sequence[str]], row_count: int, scratch: Path
) -> NDArray[np.bool_]:
    """Mark each row that repeats no earlier one.

    Equal rows have equal hashes, and so fall into one partition. The partitions are files in
    `scratch`, and only one is in memory at a time.
    """
    rows_done = 0
    for chunk in chunks(rows, CHUNK_ROWS):
        hashes = np.array([hash64("\n".join(row)) for row in chunk], dtype=np.uint64)
        indices = np.arange(rows_done, rows_done + len(chunk), dtype=np.uint64)
        records = np.stack([hashes, indices], axis=1)  # [rows, 2]
        partitions = hashes % PARTITIONS
        for partition in range(PARTITIONS):
            with (scratch / f"{partition}.hashes").open("ab") as file:
                file.write(records[partitions == partition].tobytes())
        rows_done += len(chunk)

    is_first = np.zeros(row_count, dtype=bool)
    for path in scratch.glob("*.hashes"):
        hashes, indices = np.fromfile(path, dtype=np.uint64).reshape(-1, 2).T
        _, first_of_each_hash = np.unique(hashes, return_index=True)
        is_first[indices[first_of_each_hash]] = True
    return is_first
