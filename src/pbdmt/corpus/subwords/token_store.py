"""Encoded text on disk, memory-mapped.

For each language, `<language>.tokens` holds the ids of all sentences, each with its end mark,
and `<language>.offsets` where each starts (int64, one more entry than there are sentences).
"""

import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pbdmt.corpus.subwords.vocabulary import UNK, Vocabulary
from pbdmt.corpus.text import chunks, stored_rows
from pbdmt.errors import PbdmtError
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import read_json, write_json
from pbdmt.study.specs.text import MarkedTextSpec
from pbdmt.study.specs.vocabularies import TokensSpec

Integers = NDArray[np.int64]
_Row = dict[str, list[int]]
"""One line's ids, by language."""

CHUNK_LINES = 10_000
COPY_BYTES = 2**23
_OFFSET = np.dtype("<i8")


def id_type(vocabulary_size: int) -> str:
    """Return NumPy's name for the smaller of two types that holds a vocabulary's ids."""
    return "<u2" if vocabulary_size <= 2**16 else "<u4"


def spans(starts: Integers, lengths: Integers) -> Integers:
    """Concatenate the ranges [start, start + length): [5, 0] and [2, 3] give [5, 6, 0, 1, 2]."""
    starts_in_result = lengths.cumsum() - lengths
    shifts: Integers = np.repeat(starts - starts_in_result, lengths)
    return shifts + np.arange(len(shifts))


def _tokens_file(folder: Path, language: str) -> Path:
    return folder / f"{language}.tokens"


def _offsets_file(folder: Path, language: str) -> Path:
    return folder / f"{language}.offsets"


def _description(folder: Path, language: str) -> dict[str, Any]:
    """Return what `tokens.json` says of one language, if both of its files are whole."""
    description = dict(read_json(folder / "tokens.json")["languages"][language])
    token_bytes = description["tokens"] * np.dtype(description["type"]).itemsize
    offsets = _offsets_file(folder, language)
    last_place = max(0, offsets.stat().st_size - _OFFSET.itemsize)
    last_offset = np.fromfile(offsets, _OFFSET, offset=last_place).tolist()
    has_all_tokens = _tokens_file(folder, language).stat().st_size == token_bytes
    if not has_all_tokens or last_offset != [description["tokens"]]:
        raise PbdmtError(
            f"{folder} is damaged: its files for {language} do not have the size they were "
            "written with. Delete that folder of the store, and the next run makes it again."
        )
    return description


@dataclass(frozen=True)
class Sentences:
    """One language of a token store."""

    tokens: NDArray[Any]
    offsets: Integers
    vocabulary_hash: str
    known_longest: int | None = None
    """The longest sentence's length, which older stores do not state."""

    @classmethod
    def open(cls, folder: Path, language: str) -> "Sentences":
        description = _description(folder, language)
        tokens = np.memmap(_tokens_file(folder, language), dtype=description["type"], mode="r")
        offsets = np.memmap(_offsets_file(folder, language), dtype=_OFFSET, mode="r")
        return cls(
            tokens=np.asarray(tokens),  # a plain array on the same memory is quicker to index
            offsets=np.asarray(offsets),
            vocabulary_hash=description["vocabulary"],
            known_longest=description.get("longest"),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, line: int) -> list[int]:
        return list(self.tokens[self.offsets[line] : self.offsets[line + 1]].tolist())

    @property
    def longest(self) -> int:
        return self.known_longest or int(np.diff(self.offsets).max())

    def lengths(self, lines: Integers) -> Integers:
        return self.offsets[lines + 1] - self.offsets[lines]


class _Writer:
    """Appends to the two files of one language. `stack` closes them."""

    def __init__(self, folder: Path, language: str, stack: ExitStack) -> None:
        self._tokens = stack.enter_context(_tokens_file(folder, language).open("wb"))
        self._offsets = stack.enter_context(_offsets_file(folder, language).open("wb"))
        self._offsets.write(bytes(_OFFSET.itemsize))  # the first sentence starts at 0
        self._language = language
        self.token_count = 0
        self.longest = 0

    def _write_ends(self, ends: Integers) -> None:
        """Write where the next sentences end, given counting from the first of them."""
        self._offsets.write((self.token_count + ends).astype(_OFFSET).tobytes())

    def add_sentences(self, sentences: Sequence[list[int]], dtype: str) -> None:
        lengths = [len(ids) for ids in sentences]
        self._tokens.write(np.fromiter(chain.from_iterable(sentences), dtype).tobytes())
        self._write_ends(np.cumsum(lengths))
        self.token_count += sum(lengths)
        self.longest = max([self.longest, *lengths])

    def add_store(self, folder: Path) -> None:
        with _tokens_file(folder, self._language).open("rb") as tokens:
            shutil.copyfileobj(tokens, self._tokens)
        with _offsets_file(folder, self._language).open("rb") as offsets:
            offsets.seek(_OFFSET.itemsize)  # past its own leading 0
            while block := offsets.read(COPY_BYTES):
                self._write_ends(np.frombuffer(block, _OFFSET))
        description = _description(folder, self._language)
        self.token_count += description["tokens"]
        self.longest = max(self.longest, description["longest"])


def _encode_row(row: Sequence[str], vocabularies: Mapping[str, Vocabulary]) -> _Row:
    sides = zip(row, vocabularies.items(), strict=True)
    return {language: vocabulary.encode(line, language) for line, (language, vocabulary) in sides}


def _kept_rows(rows: list[_Row], spec: TokensSpec, counts: Counter[str]) -> list[_Row]:
    """Drop the rows that the spec does not want, and count them by their reason."""
    fitting = [row for row in rows if max(map(len, row.values())) <= spec.max_tokens]
    counts.update(read=len(rows), too_many_tokens=len(rows) - len(fitting))
    kept = fitting
    if spec.writable_in:
        kept = [row for row in fitting if UNK not in row[spec.writable_in]]
        counts.update(unknown_characters=len(fitting) - len(kept))
    counts.update(kept=len(kept))
    return kept


def _check_counts(spec: TokensSpec, counts: Counter[str]) -> None:
    read = counts["read"]
    if spec.first and read < spec.first:
        raise PbdmtError(f"{spec.text} has {read} lines, not the {spec.first} that were asked for.")
    if counts["kept"] or not read:  # a shard may be empty
        return
    if counts["unknown_characters"]:
        raise PbdmtError(
            f"every line of {spec.text} has a character that the training pairs lack. Write both "
            "texts in the same script and spelling."
        )
    raise PbdmtError(f"every line is over {spec.max_tokens} tokens. Raise cleaning.max_tokens.")


def encode(spec: TokensSpec, inputs: Inputs, out: Path) -> None:
    """Encode a text, dropping and counting the lines with a side over `max_tokens`."""
    vocabularies = {
        language: Vocabulary.load(inputs[name]) for language, name in spec.vocabularies.items()
    }
    rows = islice(stored_rows(inputs[spec.text], vocabularies), spec.first)
    counts = Counter(read=0, too_many_tokens=0, kept=0)
    with ExitStack() as stack:
        writers = {language: _Writer(out, language, stack) for language in vocabularies}
        for chunk in chunks(rows, CHUNK_LINES):
            kept = _kept_rows([_encode_row(row, vocabularies) for row in chunk], spec, counts)
            for language, vocabulary in vocabularies.items():
                sentences = [row[language] for row in kept]
                writers[language].add_sentences(sentences, id_type(len(vocabulary)))
    _check_counts(spec, counts)
    if isinstance(spec.text.spec, MarkedTextSpec):
        counts["marked"] = read_json(inputs[spec.text] / "counts.json")["marked"]

    descriptions = {}
    for language, vocabulary in vocabularies.items():
        descriptions[language] = {
            "type": id_type(len(vocabulary)),
            "vocabulary": vocabulary.hash,
            "tokens": writers[language].token_count,
            "longest": writers[language].longest,
        }
    write_json(out / "tokens.json", {"languages": descriptions})
    write_json(out / "counts.json", counts)


def join_tokens(spec: TokensSpec, inputs: Inputs, out: Path) -> None:
    """Join the shards' stores into one, so that a trainer maps two files for each language."""
    shards = [inputs[name] for name in spec.shards]
    descriptions = {}
    for language in spec.vocabularies:
        with ExitStack() as stack:
            writer = _Writer(out, language, stack)
            for shard in shards:
                writer.add_store(shard)
        totals = {"tokens": writer.token_count, "longest": writer.longest}
        descriptions[language] = _description(shards[-1], language) | totals
    counts = Counter[str]()
    for shard in shards:
        counts.update(read_json(shard / "counts.json"))
    write_json(out / "tokens.json", {"languages": descriptions})
    write_json(out / "counts.json", counts)
