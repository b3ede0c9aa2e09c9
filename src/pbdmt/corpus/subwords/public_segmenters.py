"""The segmenters of public models that have no single SentencePiece model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pbdmt.corpus.subwords.segmenters import WORD_START, SentencePiece, detokenize
from pbdmt.errors import missing_extra
from pbdmt.files.versioned import read_json, write_json

WORD_CONTINUES = "##"
"""WordPiece puts this before a piece that does not start its word."""
BYTE_LEVEL_SPACE = "Ġ"
"""Byte-level BPE writes a space so."""


@dataclass
class SentencePiecePair:
    """Marian's: a SentencePiece model for each side, whose pieces share one list of tokens."""

    kind = "sentencepiece_pair"
    FILE = "pair.json"

    source: SentencePiece
    target: SentencePiece
    target_language: str
    request: str | None = None
    """In a model with several targets, a token such as `>>deu<<` that starts each source."""

    def split(self, text: str, language: str) -> list[str]:
        if language == self.target_language:
            return self.target.split(text, language)
        pieces = self.source.split(text, language)
        if pieces and self.request:
            return [self.request, *pieces]
        return pieces

    def join(self, pieces: Sequence[str], language: str) -> str:
        # A piece may be one that only the other side's model knows.
        return " ".join("".join(pieces).replace(WORD_START, " ").split())

    def opens_word(self, piece: str) -> bool:
        return self.source.opens_word(piece)

    def closes_word(self, piece: str) -> bool:
        return False

    def save(self, folder: Path) -> None:
        (folder / "source.model").write_bytes(self.source.model)
        (folder / "target.model").write_bytes(self.target.model)
        about = {"target_language": self.target_language, "request": self.request}
        write_json(folder / self.FILE, about)

    @classmethod
    def load(cls, folder: Path) -> "SentencePiecePair":
        source = SentencePiece((folder / "source.model").read_bytes())
        target = SentencePiece((folder / "target.model").read_bytes())
        return cls(source, target, **read_json(folder / cls.FILE))


class TokenizerFile:
    """BART's byte-level BPE or BERT's WordPiece, as the library `tokenizers` describes them."""

    kind = "tokenizers"
    FILE = "segmenter.json"

    def __init__(self, description: dict[str, Any]) -> None:
        try:
            from tokenizers import Tokenizer
        except ImportError:
            raise missing_extra("transformers") from None
        self.description = description
        self.is_wordpiece = description["model"]["type"] == "WordPiece"
        self._tokenizer = Tokenizer.from_str(json.dumps(description))

    def split(self, text: str, language: str) -> list[str]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).tokens)

    def join(self, pieces: Sequence[str], language: str) -> str:
        if not self.is_wordpiece:
            return " ".join(self._tokenizer.decoder.decode(list(pieces)).split())
        # WordPiece keeps no record of the spaces around punctuation, so Moses guesses them.
        words = " ".join(pieces).replace(f" {WORD_CONTINUES}", "").removeprefix(WORD_CONTINUES)
        words = words.replace(" - ", " @-@ ")  # most hyphens join words, which Moses marks so
        return detokenize(words.split(), language)

    def opens_word(self, piece: str) -> bool:
        if self.is_wordpiece:
            return not piece.startswith(WORD_CONTINUES)
        return piece.startswith(BYTE_LEVEL_SPACE)

    def closes_word(self, piece: str) -> bool:
        return False

    def save(self, folder: Path) -> None:
        write_json(folder / self.FILE, {"tokenizer": self.description})

    @classmethod
    def load(cls, folder: Path) -> "TokenizerFile":
        return cls(read_json(folder / cls.FILE)["tokenizer"])
