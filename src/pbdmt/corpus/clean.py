"""Cleaning training text: filters, removal of held-out sentences, and deduplication."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pbdmt.corpus.matching import hash64, matching_form
from pbdmt.corpus.text import (
    chunks,
    normalise,
    read_aligned,
    stored_lines,
    text_file,
    text_files,
    write_aligned,
)
from pbdmt.corpus.writing_systems import length_in_letters
from pbdmt.errors import PbdmtError
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import read_json, write_json
from pbdmt.files.writing import link_or_copy
from pbdmt.study.specs.text import CleanSpec, JoinedTextSpec, OverlapSpec

REASONS = ("empty", "too_long", "length_ratio", "held_out", "duplicate")
"""Why a row may be dropped. The first reason that applies counts."""
LENGTH_SMOOTHING = 10
"""This many letters are added to both lengths, since short pairs rightly have any ratio."""


def failed_filter(
    row: Sequence[str], matching_forms: Sequence[str], max_characters: int, max_ratio: float
) -> str | None:
    """Return the first filter that a normalised row fails, or None if it passes them all."""
    if not all(matching_forms):  # punctuation alone counts as empty
        return "empty"
    if max(map(len, row)) > max_characters:
        return "too_long"
    lengths = [length_in_letters(side) + LENGTH_SMOOTHING for side in row]
    if max(lengths) > max_ratio * min(lengths):
        return "length_ratio"
    return None


def _reason_to_drop(row: Sequence[str], spec: CleanSpec, held_out: set[str]) -> str | None:
    forms = [matching_form(side) for side in row]
    failed = failed_filter(row, forms, spec.max_characters, spec.max_ratio)
    if failed:
        return failed
    if not held_out.isdisjoint(forms):
        return "held_out"
    return None


def _matching_forms_in(folders: Iterable[Path]) -> Iterator[str]:
    """Yield the matching form of every line of these corpora, in all their languages."""
    for folder in folders:
        for path in text_files(folder):
            yield from map(matching_form, stored_lines(path))


def _language_files(folder: Path, spec: CleanSpec) -> list[Path]:
    return [text_file(folder, language) for language in spec.languages]


def _filtered_rows(spec: CleanSpec, inputs: Inputs, dropped: Counter[str]) -> Iterator[list[str]]:
    """Yield the normalised rows that pass the filters, and count the others in `dropped`."""
    # One set for all languages, so that a pair planted in the reverse direction is found too.
    held_out = set(_matching_forms_in(inputs[name] for name in spec.held_out))
    for corpus in spec.corpora:
        folder = inputs[corpus]
        if spec.partition is not None:
            folder /= str(spec.partition)
        for raw in read_aligned(_language_files(folder, spec)):
            row = [normalise(side) for side in raw]
            reason = _reason_to_drop(row, spec, held_out) if spec.filtered else None
            if reason:
                dropped[reason] += 1
            else:
                yield row


def _nothing_left(dropped: Mapping[str, int]) -> PbdmtError:
    counts = ", ".join(f"{dropped[reason]} {reason}" for reason in REASONS if dropped[reason])
    return PbdmtError(f"cleaning dropped every line ({counts}). See `cleaning` and `held_out`.")


def clean(spec: CleanSpec, inputs: Inputs, out: Path) -> None:
    dropped = Counter(dict.fromkeys(REASONS, 0))
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        filtered_files = _language_files(Path(scratch), spec)
        passed = write_aligned(filtered_files, _filtered_rows(spec, inputs, dropped))
        is_first = first_occurrences(read_aligned(filtered_files), passed, Path(scratch))
        unique_rows = compress(read_aligned(filtered_files), is_first)
        kept = write_aligned(_language_files(out, spec), unique_rows)
    dropped["duplicate"] = passed - kept
    if not kept and spec.partition is None:  # one shard of several may well be empty
        raise _nothing_left(dropped)
    write_json(out / "counts.json", {"read": kept + dropped.total(), **dropped, "kept": kept})


def join_text(spec: JoinedTextSpec, inputs: Inputs, out: Path) -> None:
    """Link cleaned shards into one text, in which each language is a folder of their files."""
    counts = Counter[str]()
    for number, shard in enumerate(spec.shards):
        counts.update(read_json(inputs[shard] / "counts.json"))
        for path in text_files(inputs[shard]):
            language_folder = out / path.name
            language_folder.mkdir(exist_ok=True)
            link_or_copy(path, language_folder / f"{number:05}")
    if not counts["kept"]:
        raise _nothing_left(counts)
    write_json(out / "counts.json", counts)


def measure_overlap(spec: OverlapSpec, inputs: Inputs, out: Path) -> None:
    """Find the test lines of which either side is in the training text. No score counts them."""
    test_rows: dict[str, list[set[str]]] = {}
    test_sentences = set[str]()
    for name, corpus in spec.test_sets.items():
        # The same text may have been read as training text first, which can do without a line.
        if read_json(inputs[corpus] / "counts.json").get("undecodable"):
            raise PbdmtError(
                f"{corpus} has bytes that are not text, and a test set must lose no line. "
                "`pbdmt corpus` names the first."
            )
        rows = read_aligned(text_files(inputs[corpus]))
        test_rows[name] = [set(map(matching_form, row)) for row in rows]
        test_sentences.update(*test_rows[name])
    test_sentences.discard("")

    # The training text streams past, so only the test sets are in memory.
    training_sentences = _matching_forms_in(inputs[name] for name in spec.texts)
    in_training = test_sentences.intersection(training_sentences)
    overlap = {}
    for name, forms_by_line in test_rows.items():
        leaked = [line for line, forms in enumerate(forms_by_line, 1) if forms & in_training]
        overlap[name] = {"lines": len(forms_by_line), "in_training": len(leaked), "leaked": leaked}
    write_json(out / "overlap.json", {"test_sets": overlap})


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
