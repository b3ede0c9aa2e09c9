"""fairseq's dictionaries and binarised corpora, read without fairseq."""

import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from pbdmt.corpus.segmenters import without_bpe
from pbdmt.corpus.text import read_lines, write_lines
from pbdmt.corpus.vocabulary import EOS, SPECIALS
from pbdmt.errors import PbdmtError

_HEADER = struct.Struct("<9sQBQ")  # magic, version, type of the ids, sentences
_TYPES = {1: "u1", 2: "i1", 3: "<i2", 4: "<i4", 5: "<i8", 8: "<u2", 9: "<u4", 10: "<u8"}


def read_dictionary(path: Path) -> list[str]:
    """Tokens by id. The file has `token count` lines, and leaves out the four special tokens."""
    tokens, seen = list(SPECIALS), set(SPECIALS)
    for number, line in enumerate(read_lines(path), 1):
        entry = line.rstrip(" \t").removesuffix(" #fairseq:overwrite")
        cut = max(entry.rfind(" "), entry.rfind("\t"))  # mRASP's language tokens have a tab
        token, count = entry[:cut], entry[cut + 1 :]
        if cut < 1 or not count.removeprefix("-").isdigit():
            raise PbdmtError(
                f"{path}, line {number}: a fairseq dictionary has `token count` lines."
            )
        if token in seen and "#fairseq:overwrite" not in line:
            raise PbdmtError(
                f"{path}, line {number} repeats {token!r}. Use the model's own dict.txt."
            )
        tokens.append(token)
        seen.add(token)
    return tokens


def write_dictionary(path: Path, tokens: Sequence[str]) -> None:
    seen, lines = set(SPECIALS), []
    for token in tokens[len(SPECIALS) :]:
        lines.append(f"{token} 1" + " #fairseq:overwrite" * (token in seen))
        seen.add(token)
    write_lines(path, lines)


def read_binarised(data: Path) -> Iterator[list[int]]:
    """The ids of each sentence in `NAME.bin`, whose index is `NAME.idx`. Both are memory-mapped."""
    index = data.with_suffix(".idx")
    with index.open("rb") as file:
        magic, version, code, count = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size))
    if (magic, version) != (b"MMIDIDX\0\0", 1) or code not in _TYPES:
        raise PbdmtError(
            f"{index} is not in fairseq's mmap format. Binarise with --dataset-impl mmap."
        )
    if index.stat().st_size != _HEADER.size + 12 * count:
        raise PbdmtError(
            f"{index} does not hold the {count} sentences it announces. Fetch it again."
        )
    if not count:
        return
    kind = np.dtype(_TYPES[code])
    lengths = np.memmap(index, "<i4", "r", _HEADER.size, count)
    starts = np.memmap(index, "<i8", "r", _HEADER.size + 4 * count, count)  # in bytes
    if data.stat().st_size != starts[-1] + int(lengths[-1]) * kind.itemsize:
        raise PbdmtError(f"{data} is not the size that {index} expects. Fetch both again.")
    ids = np.asarray(np.memmap(data, kind, "r"))
    for start, length in zip(starts, lengths, strict=True):
        first = start // kind.itemsize
        yield ids[first : first + length].tolist()


def binarised_lines(data: Path, dictionary: Path) -> Iterator[str]:
    """The sentences with their subwords joined. Any word tokenization stays."""
    tokens = read_dictionary(dictionary)
    marks_starts = sum(t.startswith("▁") for t in tokens) > sum(t.endswith("@@") for t in tokens)
    for ids in read_binarised(data):
        if max(ids, default=0) >= len(tokens):
            raise PbdmtError(
                f"{data} has ids beyond {dictionary}. Give the dictionary that made it."
            )
        pieces = [tokens[i] for i in ids if i != EOS]
        yield "".join(pieces).replace("▁", " ").strip() if marks_starts else without_bpe(pieces)
