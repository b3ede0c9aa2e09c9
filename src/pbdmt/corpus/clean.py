"""Cleaning training text: filters, removal of held-out sentences, and deduplication."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress, islice
from pathlib import Path
from statistics import median
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pbdmt.corpus.matching import (
    FEWEST_TELLING_LETTERS,
    Forms,
    HeldOut,
    Learned,
    dice,
    forms_of,
    hash64,
    leaked_rows,
    learned_hashes,
    matching_form,
)
from pbdmt.corpus.text import (
    Row,
    chunks,
    is_letter,
    normalise,
    read_aligned,
    stored_lines,
    text_file,
    text_files,
    write_aligned,
)
from pbdmt.corpus.writing_systems import length_in_letters
from pbdmt.errors import PbdmtError
from pbdmt.files.locations import LEARNED, Inputs
from pbdmt.files.versioned import read_json, write_json
from pbdmt.files.writing import link_or_copy
from pbdmt.study.specs.text import CleanSpec, JoinedTextSpec, OverlapSpec

REASONS = ("empty", "too_long", "length_ratio", "untranslated", "held_out", "duplicate")
"""Why a row may be dropped. The first reason that applies counts."""
LENGTH_SMOOTHING = 10
"""This many letters are added to both lengths, since short pairs rightly have any ratio."""
FEWEST_COMMON_WORDS = 3
"""A name has fewer words in lower case than this."""
ROWS_COMPARED = 500
CLOSE_LANGUAGES = 0.35
"""Two languages may rightly have one sentence if their pairs share so many letter triples."""


class Screened(NamedTuple):
    raw: Sequence[str]
    row: list[str]
    """As models see it."""
    forms: list[Forms]
    failed: str | None
    """The first filter that it fails."""


def _similarity(first: str, second: str) -> float:
    """Dice's coefficient of their letter triples."""
    a, b = ({form[i : i + 3] for i in range(len(form) - 2)} for form in (first, second))
    return dice(a, b)


def _may_have_copies(rows: Iterable[Sequence[str]]) -> bool:
    forms = [list(map(matching_form, row)) for row in rows if len(row) == 2]
    similarities = [_similarity(a, b) for a, b in forms if a and b and a != b]
    # A corpus of nothing but copies is meant so.
    return not similarities or median(similarities) >= CLOSE_LANGUAGES


def _needs_translating(text: str) -> bool:
    """Whether it is more than names, numbers and addresses."""
    if sum(word[0].islower() for word in text.split()) >= FEWEST_COMMON_WORDS:
        return True
    without_case = "".join(c for c in text if is_letter(c) and c.lower() == c.upper())
    return length_in_letters(without_case) >= FEWEST_TELLING_LETTERS


def screened(
    rows: Iterator[Sequence[str]], max_characters: int, max_ratio: float
) -> Iterator[Screened]:
    """Normalise each row, and put it through the filters that need no other corpus."""
    first_rows = list(islice(rows, ROWS_COMPARED))
    may_be_equal = _may_have_copies(first_rows)
    for raw in chain(first_rows, rows):
        row = list(map(normalise, raw))
        forms = list(map(forms_of, row))
        lengths = list(map(length_in_letters, row))
        first, last = forms[0].exact, forms[-1].exact
        is_copy = first == last and len(row) == 2
        failed = None
        if not first or not last:  # punctuation alone counts as empty
            failed = "empty"
        elif max(map(len, row)) > max_characters:
            failed = "too_long"
        elif max(lengths) + LENGTH_SMOOTHING > max_ratio * (min(lengths) + LENGTH_SMOOTHING):
            failed = "length_ratio"
        elif is_copy and not may_be_equal and _needs_translating(row[0]):
            failed = "untranslated"
        yield Screened(raw, row, forms, failed)


def _lines_in(folders: Iterable[Path]) -> Iterator[str]:
    """Yield every line of these corpora, in all their languages."""
    for folder in folders:
        for path in text_files(folder):
            yield from stored_lines(path)


def hashes_of_text(folder: Path) -> Iterator[bytes]:
    return map(learned_hashes, map(forms_of, _lines_in([folder])))


def _language_files(folder: Path, spec: CleanSpec) -> list[Path]:
    return [text_file(folder, language) for language in spec.languages]


def _filtered_rows(
    spec: CleanSpec, inputs: Inputs, dropped: Counter[str], hashes: IO[bytes]
) -> Iterator[list[str]]:
    """Yield the rows that pass the filters and write their hashes. Count the others."""
    # One set for all languages, so that a pair planted in the reverse direction is found too.
    held_out = HeldOut(_lines_in(inputs[name] for name in spec.held_out))
    for corpus in spec.corpora:
        folder = inputs[corpus]
        if spec.partition is not None:
            folder /= str(spec.partition)
        rows = read_aligned(_language_files(folder, spec))
        for _, row, forms, failed in screened(rows, spec.max_characters, spec.max_ratio):
            if spec.filtered and (failed or any(map(held_out.found_in, forms))):
                dropped[failed or "held_out"] += 1
                continue
            if spec.partition is None:  # sharded text is too large for a model to remember
                hashes.writelines(map(learned_hashes, forms))
            yield row


def _nothing_left(dropped: Mapping[str, int]) -> PbdmtError:
    counts = ", ".join(f"{dropped[reason]} {reason}" for reason in REASONS if dropped[reason])
    return PbdmtError(f"cleaning dropped every line ({counts}). See `cleaning` and `held_out`.")


def clean(spec: CleanSpec, inputs: Inputs, out: Path) -> None:
    dropped = Counter(dict.fromkeys(REASONS, 0))
    with tempfile.TemporaryDirectory(dir=out) as scratch, (out / LEARNED).open("wb") as hashes:
        filtered_files = _language_files(Path(scratch), spec)
        passed = write_aligned(filtered_files, _filtered_rows(spec, inputs, dropped, hashes))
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
    rows: list[Row] = []
    spans = {}
    for name, corpus in spec.test_sets.items():
        # The same text may have been read as training text first, which can do without a line.
        if read_json(inputs[corpus] / "counts.json").get("undecodable"):
            raise PbdmtError(
                f"{corpus} has bytes that are not text, and a test set must lose no line. "
                "`pbdmt corpus` names the first."
            )
        start = len(rows)
        rows += read_aligned(text_files(inputs[corpus]))
        spans[name] = range(start, len(rows))

    training_lines = _lines_in(inputs[name] for name in spec.texts)
    learned = Learned(Path(file.location) for file in spec.learned)
    leaked_indices = set(leaked_rows(rows, training_lines, learned))
    overlap = {}
    for name, span in spans.items():
        leaked = [line for line, index in enumerate(span, 1) if index in leaked_indices]
        overlap[name] = {"lines": len(span), "in_training": len(leaked), "leaked": leaked}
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
