"""Cleaning training text: filters, removal of held-out sentences, and deduplication."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pbdmt.corpus.text import (
    chunks,
    content,
    digest,
    normalise,
    read_aligned,
    stored_lines,
    text_file,
    text_files,
    write_aligned,
)
from pbdmt.corpus.writing_systems import length
from pbdmt.errors import PbdmtError
from pbdmt.files import Inputs, link_or_copy, read_json, write_json
from pbdmt.study.specs import CleanSpec, JoinedTextSpec, OverlapSpec

REASONS = ("empty", "too_long", "length_ratio", "held_out", "duplicate")
PARTITIONS = 64


def fault_of(
    row: Sequence[str], contents: Sequence[str], max_characters: int, max_ratio: float
) -> str | None:
    """Why a line is of no use, if it is. The first reason that applies counts."""
    if not all(contents):
        return "empty"
    if max(map(len, row)) > max_characters:
        return "too_long"
    sizes = [length(side) + 10 for side in row]  # the constant spares short pairs
    return "length_ratio" if max(sizes) > max_ratio * min(sizes) else None


def _reason(row: Sequence[str], spec: CleanSpec, held_out: set[str]) -> str | None:
    contents = [content(side) for side in row]
    fault = fault_of(row, contents, spec.max_characters, spec.max_ratio)
    return fault or (None if held_out.isdisjoint(contents) else "held_out")


def _first_occurrences(
    rows: Iterable[Sequence[str]], lines: int, scratch: Path
) -> NDArray[np.bool_]:
    """Mark each row that is no repeat, holding one partition of the hashes at a time."""
    for number, chunk in enumerate(chunks(rows, size := 100_000)):
        hashes = np.array([digest("\n".join(row)) for row in chunk], dtype=np.uint64)
        records = np.stack([hashes, np.arange(len(chunk), dtype=np.uint64) + number * size], 1)
        for partition in range(PARTITIONS):
            with (scratch / f"{partition}.hashes").open("ab") as file:
                file.write(records[hashes % PARTITIONS == partition].tobytes())
    first = np.zeros(lines, dtype=bool)
    for path in scratch.glob("*.hashes"):
        records = np.fromfile(path, dtype=np.uint64).reshape(-1, 2)
        first[records[np.unique(records[:, 0], return_index=True)[1], 1]] = True
    return first


def _contents(folders: Iterable[Path]) -> Iterator[str]:
    for folder in folders:
        for path in text_files(folder):
            yield from map(content, stored_lines(path))


def clean(spec: CleanSpec, inputs: Inputs, out: Path) -> None:
    # One set for all languages, so that a pair planted in the reverse direction is found too.
    held_out = set(_contents(inputs[name] for name in spec.held_out))
    dropped = Counter(dict.fromkeys(REASONS, 0))

    def files(folder: Path) -> list[Path]:
        return [text_file(folder, language) for language in spec.languages]

    def filtered() -> Iterator[list[str]]:
        for corpus in spec.corpora:
            for raw in read_aligned(
                files(inputs[corpus] / ("" if spec.partition is None else str(spec.partition)))
            ):
                row = [normalise(side) for side in raw]
                if spec.filtered and (reason := _reason(row, spec, held_out)):
                    dropped[reason] += 1
                else:
                    yield row

    with tempfile.TemporaryDirectory(dir=out) as scratch:
        draft = files(Path(scratch))
        passed = write_aligned(draft, filtered())
        first = _first_occurrences(read_aligned(draft), passed, Path(scratch))
        kept = write_aligned(files(out), compress(read_aligned(draft), first))
    dropped["duplicate"] = passed - kept
    if not kept and spec.partition is None:
        raise _nothing_left(dropped)
    write_json(out / "counts.json", {"read": kept + dropped.total(), **dropped, "kept": kept})


def _nothing_left(dropped: Mapping[str, int]) -> PbdmtError:
    counts = ", ".join(f"{dropped[reason]} {reason}" for reason in REASONS if dropped[reason])
    return PbdmtError(f"cleaning dropped every line ({counts}). See `cleaning` and `held_out`.")


def join_text(spec: JoinedTextSpec, inputs: Inputs, out: Path) -> None:
    counts = Counter[str]()
    for number, shard in enumerate(spec.shards):
        counts.update(read_json(inputs[shard] / "counts.json"))
        for path in text_files(inputs[shard]):
            (out / path.name).mkdir(exist_ok=True)
            link_or_copy(path, out / path.name / f"{number:05}")
    if not counts["kept"]:
        raise _nothing_left(counts)
    write_json(out / "counts.json", counts)


def measure_overlap(spec: OverlapSpec, inputs: Inputs, out: Path) -> None:
    """Find the test lines of which either side is in the training text. No score counts them."""
    tests = {
        name: [set(map(content, row)) for row in read_aligned(text_files(inputs[corpus]))]
        for name, corpus in spec.test_sets.items()
    }
    wanted = {side for rows in tests.values() for row in rows for side in row if side}
    seen = wanted.intersection(_contents(inputs[name] for name in spec.texts))
    counts = {}
    for name, rows in tests.items():
        leaked = [line for line, row in enumerate(rows, 1) if not seen.isdisjoint(row)]
        counts[name] = {"lines": len(rows), "in_training": len(leaked), "leaked": leaked}
    write_json(out / "overlap.json", {"test_sets": counts})
