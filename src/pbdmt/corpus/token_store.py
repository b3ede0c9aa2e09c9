"""Encoded text on disk, memory-mapped.

For each language, `<language>.tokens` holds the ids of all sentences, each with its end mark,
and `<language>.offsets` where each starts (int64, one more entry than there are sentences).
"""

import shutil
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pbdmt.corpus.text import chunks, stored_rows
from pbdmt.corpus.vocabulary import Vocabulary
from pbdmt.errors import PbdmtError
from pbdmt.files import Inputs, read_json, write_json
from pbdmt.study.specs import TokensSpec

Integers = NDArray[np.int64]


def id_type(vocabulary_size: int) -> str:
    return "<u2" if vocabulary_size <= 2**16 else "<u4"


def spans(starts: Integers, lengths: Integers) -> Integers:
    """The ranges [start, start + length), one after another."""
    shifts: Integers = np.repeat(starts - lengths.cumsum() + lengths, lengths)
    return shifts + np.arange(len(shifts))


@dataclass(frozen=True)
class Sentences:
    """One language of a token store."""

    tokens: NDArray[Any]
    offsets: Integers
    vocabulary_hash: str
    known_longest: int | None = None

    @classmethod
    def open(cls, folder: Path, language: str) -> "Sentences":
        side = read_json(folder / "tokens.json")["languages"][language]
        tokens = np.memmap(folder / f"{language}.tokens", dtype=side["type"], mode="r")
        offsets = np.memmap(folder / f"{language}.offsets", dtype="<i8", mode="r")
        return cls(np.asarray(tokens), np.asarray(offsets), side["vocabulary"], side.get("longest"))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, line: int) -> list[int]:
        return list(self.tokens[self.offsets[line] : self.offsets[line + 1]].tolist())

    @property
    def longest(self) -> int:
        return self.known_longest or int(np.diff(self.offsets).max())

    def lengths(self, lines: Integers) -> Integers:
        return self.offsets[lines + 1] - self.offsets[lines]


def encode(spec: TokensSpec, inputs: Inputs, out: Path) -> None:
    """Encode a text, dropping and counting the lines with a side over `max_tokens`."""
    vocabularies = {code: Vocabulary.load(inputs[name]) for code, name in spec.vocabularies.items()}
    totals, read, kept = dict.fromkeys(vocabularies, 0), 0, 0
    longest = dict.fromkeys(vocabularies, 0)
    with ExitStack() as stack:
        files = {
            (code, kind): stack.enter_context((out / f"{code}.{kind}").open("wb"))
            for code in vocabularies
            for kind in ("tokens", "offsets")
        }
        for code in vocabularies:
            files[code, "offsets"].write(bytes(8))
        rows = stored_rows(inputs[spec.text], vocabularies)
        for chunk in chunks(islice(rows, spec.first), 10_000):
            encoded = [
                list(map(Vocabulary.encode, vocabularies.values(), row, vocabularies))
                for row in chunk
            ]
            fitting = [row for row in encoded if max(map(len, row)) <= spec.max_tokens]
            read, kept = read + len(chunk), kept + len(fitting)
            for side, (code, vocabulary) in enumerate(vocabularies.items()):
                ids = np.array([i for row in fitting for i in row[side]], id_type(len(vocabulary)))
                lengths = [len(row[side]) for row in fitting]
                ends, longest[code] = (
                    totals[code] + np.cumsum(lengths),
                    max([longest[code], *lengths]),
                )
                files[code, "tokens"].write(ids.tobytes())
                files[code, "offsets"].write(ends.astype("<i8").tobytes())
                totals[code] += len(ids)
    if spec.first and read < spec.first:
        raise PbdmtError(f"{spec.text} has {read} lines, not the {spec.first} that were asked for.")
    if read and not kept:  # a shard may be empty
        raise PbdmtError(f"every line is over {spec.max_tokens} tokens. Raise cleaning.max_tokens.")
    languages = {
        code: {
            "type": id_type(len(v)),
            "vocabulary": v.hash,
            "tokens": totals[code],
            "longest": longest[code],
        }
        for code, v in vocabularies.items()
    }
    write_json(out / "tokens.json", {"languages": languages})
    write_json(out / "counts.json", {"read": read, "too_many_tokens": read - kept, "kept": kept})


def join_tokens(spec: TokensSpec, inputs: Inputs, out: Path) -> None:
    """One store from the shards' stores, so that a trainer maps two files for each language."""
    folders, languages, counts = [inputs[name] for name in spec.shards], {}, Counter[str]()
    for code in spec.vocabularies:
        total = longest = 0
        with (
            (out / f"{code}.tokens").open("wb") as tokens,
            (out / f"{code}.offsets").open("wb") as offsets,
        ):
            offsets.write(bytes(8))
            for folder in folders:
                with (folder / f"{code}.tokens").open("rb") as part:
                    shutil.copyfileobj(part, tokens)
                with (folder / f"{code}.offsets").open("rb") as part:
                    part.seek(8)
                    while block := part.read(2**23):
                        offsets.write((np.frombuffer(block, "<i8") + total).astype("<i8").tobytes())
                side = read_json(folder / "tokens.json")["languages"][code]
                total, longest = total + side["tokens"], max(longest, side["longest"])
                languages[code] = {**side, "tokens": total, "longest": longest}
    for folder in folders:
        counts.update(read_json(folder / "counts.json"))
    write_json(out / "tokens.json", {"languages": languages})
    write_json(out / "counts.json", counts)
