"""Between text and subword pieces. Our models use SentencePiece; imported ones may not."""

import io
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import sentencepiece

from pbdmt.errors import PbdmtError, at, unknown

SEGMENTED = "␞"
"""Starts a line that is in a release's subwords already. Cleaning takes it for punctuation."""


class Segmenter(Protocol):
    kind: str

    def split(self, text: str, language: str) -> list[str]: ...
    def join(self, pieces: Sequence[str], language: str) -> str: ...
    def opens_word(self, piece: str) -> bool: ...
    def closes_word(self, piece: str) -> bool: ...
    def save(self, folder: Path) -> None: ...


class SentencePiece:
    kind = "sentencepiece"
    FILE = "sentencepiece.model"

    def __init__(self, model: bytes) -> None:
        self.model = model
        self.processor = sentencepiece.SentencePieceProcessor()
        try:
            self.processor.load_from_serialized_proto(model)
        except RuntimeError:
            raise PbdmtError("this is not a SentencePiece model.") from None

    @property
    def pieces(self) -> list[str]:
        return list(self.processor.id_to_piece(list(range(self.processor.get_piece_size()))))

    def split(self, text: str, language: str) -> list[str]:
        return list(self.processor.encode(text, out_type=str))

    def join(self, pieces: Sequence[str], language: str) -> str:
        return " ".join(self.processor.decode_pieces(list(pieces)).split()) if pieces else ""

    def opens_word(self, piece: str) -> bool:
        return piece.startswith("▁")

    def closes_word(self, piece: str) -> bool:
        return False

    def save(self, folder: Path) -> None:
        (folder / self.FILE).write_bytes(self.model)


class Spaces:
    """For text that its user segments and joins."""

    kind = "spaces"

    def split(self, text: str, language: str) -> list[str]:
        return text.split()

    def join(self, pieces: Sequence[str], language: str) -> str:
        return " ".join(pieces)

    def opens_word(self, piece: str) -> bool:
        return False

    def closes_word(self, piece: str) -> bool:
        return not piece.endswith("@@")

    def save(self, folder: Path) -> None:
        """It has no state."""


@cache
def _moses(language: str) -> tuple[Any, Any]:
    from sacremoses import MosesDetokenizer, MosesTokenizer  # slow to import

    code = language.partition("_")[0]  # pt_BR is tokenized as pt
    return MosesTokenizer(code), MosesDetokenizer(code)


def _chinese_words(text: str) -> list[str]:
    import jieba  # slow to import

    jieba.setLogLevel("WARNING")
    return list(jieba.cut(text))


def without_bpe(pieces: Sequence[str]) -> str:
    return f"{' '.join(pieces)} ".replace("@@ ", "").strip()


class MosesBpe(Spaces):
    """The Moses tokenizer, then subword-nmt's BPE, as in most of fairseq's recipes."""

    kind = "moses_bpe"
    FILE = "bpe.codes"

    def __init__(self, codes: bytes, tokens: Sequence[str]) -> None:
        from subword_nmt.apply_bpe import BPE

        self.codes = codes
        lines = codes.rstrip(b"\r\n").split(b"\n")
        if not all(len(line.split()) == 2 for line in lines):
            raise PbdmtError("these are not subword-nmt's codes, which have two symbols a line.")
        self._bpe = BPE(io.StringIO(codes.decode(errors="replace")))
        self._tagged = "<lang:zh>" in tokens
        # The dictionary shows which of the tokenizer's options the model was trained with.
        self._options = {
            "aggressive_dash_splits": "@-@" in tokens,
            "escape": any(token.startswith(("&apos;", "&quot;", "&amp;")) for token in tokens),
        }

    def split(self, text: str, language: str) -> list[str]:
        if text.startswith(SEGMENTED):
            return text.split()[1:]
        if language == "zh" and self._tagged:  # as mRASP does
            return list(self._bpe.segment_tokens(" ".join(_chinese_words(text)).split()))
        return list(self._bpe.segment_tokens(_moses(language)[0].tokenize(text, **self._options)))

    def join(self, pieces: Sequence[str], language: str) -> str:
        return str(_moses(language)[1].detokenize(without_bpe(pieces).split()))

    def save(self, folder: Path) -> None:
        (folder / self.FILE).write_bytes(self.codes)


def load_segmenter(kind: str, folder: Path, tokens: Sequence[str]) -> Segmenter:
    with at(folder):
        match kind:
            case SentencePiece.kind:
                return SentencePiece((folder / SentencePiece.FILE).read_bytes())
            case MosesBpe.kind:
                return MosesBpe((folder / MosesBpe.FILE).read_bytes(), tokens)
            case Spaces.kind:
                return Spaces()
        raise unknown("segmenter", kind, [SentencePiece.kind, MosesBpe.kind, Spaces.kind])
