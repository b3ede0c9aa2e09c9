"""Between text and subword pieces. Our models use SentencePiece; imported ones may not."""

import io
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import sentencepiece

from pbdmt.corpus.text import SEGMENTED
from pbdmt.errors import PbdmtError

WORD_START = "▁"
"""SentencePiece puts this before a piece that follows a space."""
BPE_CONTINUES = "@@"
"""subword-nmt puts this after a piece that does not end its word."""


class Segmenter(Protocol):
    kind: str
    """The name under which `vocabulary.json` records it."""

    def split(self, text: str, language: str) -> list[str]:
        """Cut a sentence into pieces."""

    def join(self, pieces: Sequence[str], language: str) -> str:
        """Put pieces together as a sentence."""

    def opens_word(self, piece: str) -> bool:
        """Tell whether a space always precedes this piece."""

    def closes_word(self, piece: str) -> bool:
        """Tell whether a space always follows this piece."""

    def save(self, folder: Path) -> None:
        """Write what `load_segmenter` needs."""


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
        ids = list(range(self.processor.get_piece_size()))
        return list(self.processor.id_to_piece(ids))

    def split(self, text: str, language: str) -> list[str]:
        return list(self.processor.encode(text, out_type=str))

    def join(self, pieces: Sequence[str], language: str) -> str:
        if not pieces:
            return ""
        text = self.processor.decode_pieces(list(pieces))
        return " ".join(text.split())  # a model may write several word starts in a row

    def opens_word(self, piece: str) -> bool:
        return piece.startswith(WORD_START)

    def closes_word(self, piece: str) -> bool:
        return False

    def save(self, folder: Path) -> None:
        (folder / self.FILE).write_bytes(self.model)


class Spaces:
    """Cuts at spaces, for text that the user has segmented and will join again."""

    kind = "spaces"

    def split(self, text: str, language: str) -> list[str]:
        return text.split()

    def join(self, pieces: Sequence[str], language: str) -> str:
        return " ".join(pieces)

    def opens_word(self, piece: str) -> bool:
        return False

    def closes_word(self, piece: str) -> bool:
        return not piece.endswith(BPE_CONTINUES)

    def save(self, folder: Path) -> None:
        """Write nothing, since there is no state."""


class _Moses(NamedTuple):
    punctuation: Any
    tokenizer: Any
    detokenizer: Any


@cache
def _moses(language: str) -> _Moses:
    from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer  # slow to import

    code = language.partition("_")[0]  # pt_BR is tokenized as pt
    punctuation = MosesPunctNormalizer(code, perl_parity=True)
    return _Moses(punctuation, MosesTokenizer(code), MosesDetokenizer(code))


def detokenize(words: Sequence[str], language: str) -> str:
    """Join words and punctuation by Moses' rules for where spaces go."""
    return str(_moses(language).detokenizer.detokenize(list(words)))


def _chinese_words(text: str) -> list[str]:
    import jieba  # slow to import

    jieba.setLogLevel("WARNING")
    return " ".join(jieba.cut(text)).split()  # jieba gives spaces as words too


def without_bpe(pieces: Sequence[str]) -> str:
    """Join subword-nmt's pieces into words."""
    spaced = " ".join(pieces) + " "  # the last piece too may have the mark
    return spaced.replace(f"{BPE_CONTINUES} ", "").strip()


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
        # mRASP normalises punctuation, and cuts Chinese with jieba. A tag for Chinese shows that
        # the model is of its kind.
        self._is_mrasps = "<lang:zh>" in tokens
        # The dictionary shows which of the tokenizer's options the model was trained with.
        self._options = {
            "aggressive_dash_splits": "@-@" in tokens,
            "escape": any(token.startswith(("&apos;", "&quot;", "&amp;")) for token in tokens),
        }

    def split(self, text: str, language: str) -> list[str]:
        if text.startswith(SEGMENTED):
            return text.split()[1:]
        if self._is_mrasps:
            text = _moses(language).punctuation.normalize(text)
        if self._is_mrasps and language == "zh":
            words = _chinese_words(text)
        else:
            words = _moses(language).tokenizer.tokenize(text, **self._options)
        return list(self._bpe.segment_tokens(words))

    def join(self, pieces: Sequence[str], language: str) -> str:
        words = without_bpe(pieces).split()
        return str(_moses(language).detokenizer.detokenize(words))

    def save(self, folder: Path) -> None:
        (folder / self.FILE).write_bytes(self.codes)
