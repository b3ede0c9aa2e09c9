"""fairseq's dictionaries and binarised corpora, read without fairseq."""

import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from pbdmt.corpus.subwords.segmenters import BPE_CONTINUES, WORD_START, without_bpe
from pbdmt.corpus.subwords.vocabulary import EOS, SPECIALS
from pbdmt.corpus.text import read_lines, write_lines
from pbdmt.errors import PbdmtError

_OVERWRITE = "#fairseq:overwrite"
"""A dictionary may repeat a token only on a line that ends with this."""

# An index has a header, then each sentence's length, then each sentence's offset in bytes.
_HEADER = struct.Struct("<9sQBQ")  # magic, version, type of the ids, number of sentences
_MAGIC = b"MMIDIDX\0\0"
_LENGTH = np.dtype("<i4")
_OFFSET = np.dtype("<i8")
_ID_TYPES = {1: "u1", 2: "i1", 3: "<i2", 4: "<i4", 5: "<i8", 8: "<u2", 9: "<u4", 10: "<u8"}


def read_dictionary(path: Path) -> list[str]:
    """Return the tokens by id. The file has `token count` lines, without the special tokens."""
    tokens = list(SPECIALS)
    seen = set(SPECIALS)
    for number, line in enumerate(read_lines(path), 1):
        entry = line.rstrip(" \t").removesuffix(f" {_OVERWRITE}")
        separator = max(entry.rfind(" "), entry.rfind("\t"))  # mRASP's language tokens have a tab
        token = entry[:separator]
        count = entry[separator + 1 :]
        if separator < 1 or not count.removeprefix("-").isdigit():
            raise PbdmtError(
                f"{path}, line {number}: a fairseq dictionary has `token count` lines."
            )
        if token in seen and _OVERWRITE not in line:
            raise PbdmtError(
                f"{path}, line {number} repeats {token!r}. Use the model's own dict.txt."
            )
        tokens.append(token)
        seen.add(token)
    return tokens


def write_dictionary(path: Path, tokens: Sequence[str]) -> None:
    """Write tokens so that fairseq gives them the same ids. We keep no counts, so each is 1."""
    seen = set(SPECIALS)
    lines = []
    for token in tokens[len(SPECIALS) :]:
        lines.append(f"{token} 1 {_OVERWRITE}" if token in seen else f"{token} 1")
        seen.add(token)
    write_lines(path, lines)


def read_binarised(data: Path) -> Iterator[list[int]]:
    """Yield the ids of each sentence in `NAME.bin`, whose index is `NAME.idx`."""
    index = data.with_suffix(".idx")
    with index.open("rb") as file:
        header = file.read(_HEADER.size).ljust(_HEADER.size)  # a short file fails the next check
    magic, version, type_code, count = _HEADER.unpack(header)
    if magic != _MAGIC or version != 1 or type_code not in _ID_TYPES:
        raise PbdmtError(
            f"{index} is not in fairseq's mmap format. Binarise with --dataset-impl mmap."
        )
    offsets_start = _HEADER.size + count * _LENGTH.itemsize
    if index.stat().st_size != offsets_start + count * _OFFSET.itemsize:
        raise PbdmtError(
            f"{index} does not hold the {count} sentences it announces. Fetch it again."
        )
    if not count:
        return

    id_type = np.dtype(_ID_TYPES[type_code])
    lengths = np.memmap(index, _LENGTH, mode="r", offset=_HEADER.size, shape=count)
    offsets = np.memmap(index, _OFFSET, mode="r", offset=offsets_start, shape=count)
    if data.stat().st_size != offsets[-1] + int(lengths[-1]) * id_type.itemsize:
        raise PbdmtError(f"{data} is not the size that {index} expects. Fetch both again.")
    ids = np.asarray(np.memmap(data, id_type, mode="r"))
    for offset, length in zip(offsets, lengths, strict=True):
        start = offset // id_type.itemsize
        yield ids[start : start + length].tolist()


def _is_sentencepiece(tokens: Sequence[str]) -> bool:
    """Tell SentencePiece's tokens from subword-nmt's, by whose mark is the commoner."""
    word_starts = [token for token in tokens if token.startswith(WORD_START)]
    continued = [token for token in tokens if token.endswith(BPE_CONTINUES)]
    return len(word_starts) > len(continued)


def binarised_lines(data: Path, dictionary: Path) -> Iterator[str]:
    """Yield the sentences with their subwords joined. Any word tokenization stays."""
    tokens = read_dictionary(dictionary)
    is_sentencepiece = _is_sentencepiece(tokens)
    for ids in read_binarised(data):
        if max(ids, default=0) >= len(tokens):
            raise PbdmtError(
                f"{data} has ids beyond {dictionary}. Give the dictionary that made it."
            )
        pieces = [tokens[i] for i in ids if i != EOS]
        if is_sentencepiece:
            yield "".join(pieces).replace(WORD_START, " ").strip()
        else:
            yield without_bpe(pieces)
