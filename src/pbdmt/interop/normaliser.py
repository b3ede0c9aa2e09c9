"""An exported SentencePiece model, which must itself do what `text.normalise` does for ours."""

import json
import sys
import tempfile
import unicodedata
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path

import sentencepiece

from pbdmt.corpus.subwords.public_segmenters import TokenizerFile
from pbdmt.corpus.subwords.segmenters import Segmenter, SentencePiece
from pbdmt.corpus.text import normalise
from pbdmt.files.writing import write_text


def _spellings(character: str) -> Iterator[str]:
    """The character, and its decompositions: whole or partial, with its marks in any order."""
    yield character
    base, *marks = list(unicodedata.normalize("NFD", character))
    for order in permutations(marks):
        for joined in range(len(order)):
            start = unicodedata.normalize("NFC", base + "".join(order[:joined]))
            yield start + "".join(order[joined:])


def _rules() -> Iterator[tuple[str, str]]:
    """Every spelling that `normalise` changes, and what it becomes."""
    for character in map(chr, range(1, sys.maxunicode + 1)):
        if unicodedata.category(character) in ("Cn", "Cs", "Co"):  # unassigned, surrogate, private
            continue
        for written in set(_spellings(character)):
            normal = normalise(f"|{written}|")[1:-1]  # the bars keep a space from being stripped
            if normal != written:
                yield written, normal


def _in_hex(text: str) -> str:
    return " ".join(f"{ord(character):X}" for character in text)


def with_normaliser(segmenter: SentencePiece) -> bytes:
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    model = ModelProto.FromString(segmenter.model)
    if not model.normalizer_spec.precompiled_charsmap:  # an imported model keeps its own rules
        with tempfile.NamedTemporaryFile("w") as table:
            table.writelines(f"{_in_hex(a)}\t{_in_hex(b)}\n" for a, b in dict(_rules()).items())
            table.flush()
            sentencepiece.set_min_log_level(2)
            compiled = sentencepiece.SentencePieceNormalizer(rule_tsv=table.name)
        rules = ModelProto.FromString(compiled.serialized_model_proto()).normalizer_spec
        model.normalizer_spec.name = "user_defined"
        model.normalizer_spec.precompiled_charsmap = rules.precompiled_charsmap
    return bytes(model.SerializeToString())


def save_for_export(segmenter: Segmenter, folder: Path) -> None:
    """Write the file that the segmenter's own library reads."""
    match segmenter:
        case SentencePiece():
            (folder / SentencePiece.FILE).write_bytes(with_normaliser(segmenter))
        case TokenizerFile():
            write_text(folder / "tokenizer.json", json.dumps(segmenter.description))
        case _:
            segmenter.save(folder)
