"""A public model's tokenizer as one of our vocabularies, and the job that trims it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pbdmt.corpus.fetch.hub import origin_of
from pbdmt.corpus.subwords.segmenters import Segmenter
from pbdmt.corpus.subwords.trimming import trimmed
from pbdmt.corpus.subwords.vocabulary import BOS, EOS, MASK, PAD, SPECIALS, UNK, Vocabulary
from pbdmt.corpus.text import stored_lines, text_file
from pbdmt.errors import PbdmtError
from pbdmt.files.locations import Inputs
from pbdmt.interop.transformers.loading import load_tokenizer, require_masked_lm
from pbdmt.interop.transformers.tokenizer_formats import segmenter_of
from pbdmt.study.specs.public_models import TrimmedVocabularySpec

FEWEST_PIECES = 10
"""Where a tokenizer's files are missing, the library makes one with hardly any pieces."""


def special_tokens(tokenizer: Any) -> set[str]:
    added = tokenizer.added_tokens_decoder.values()
    return {*tokenizer.all_special_tokens, *(token.content for token in added if token.special)}


def _our_special_names(tokenizer: Any) -> dict[str, str]:
    """Say what we call the tokenizer's special tokens. BERT's `[SEP]` is our end mark."""
    names = {
        tokenizer.bos_token or tokenizer.cls_token: SPECIALS[BOS],
        tokenizer.pad_token: SPECIALS[PAD],
        tokenizer.eos_token or tokenizer.sep_token: SPECIALS[EOS],
        tokenizer.unk_token: SPECIALS[UNK],
        tokenizer.mask_token: MASK,
    }
    names.pop(None, None)
    return names


@dataclass(frozen=True)
class PublicTokens:
    """A public model's tokens, by the names that we give them."""

    rows: dict[str, int]
    """Each token's row in the public model's embeddings."""

    @classmethod
    def of(
        cls,
        tokenizer: Any,
        ids: Mapping[str, int] | None = None,
        tags: Mapping[str, str] | None = None,
        size: int = 0,
    ) -> "PublicTokens":
        """Name the tokenizer's tokens, or else these `ids`, and fill up to `size` rows.

        `tags` has our names for its language tags.
        """
        ids = ids or tokenizer.get_vocab()
        our_names = _our_special_names(tokenizer) | dict(tags or {})
        specials = special_tokens(tokenizer)
        if len(ids.keys() - specials) < FEWEST_PIECES:
            raise PbdmtError("its tokenizer has no pieces. The folder lacks the tokenizer's files.")
        tokens = {row: token for token, row in ids.items()}
        rows: dict[str, int] = {}
        unused_rows = 0
        for row in range(size or max(tokens) + 1):
            token = tokens.get(row)
            if token in our_names:
                rows[our_names[token]] = row
            elif token is None or token in specials or token in rows:
                rows[f"madeupword{unused_rows:04}"] = row  # a reserved name, as in fairseq
                unused_rows += 1
            else:
                rows[token] = row
        return cls(rows)

    @property
    def in_our_order(self) -> list[str]:
        """Our four special tokens come first, whether or not the model has them all."""
        return [*SPECIALS, *(token for token in self.rows if token not in SPECIALS)]

    def rows_of(self, vocabulary: Vocabulary) -> list[int]:
        """Return the row of each of a vocabulary's tokens, or else that of the unknown token."""
        unknown = self.rows[SPECIALS[UNK]]
        return [self.rows.get(token, unknown) for token in vocabulary.tokens]


def described_segmenter(tokenizer: Any) -> Segmenter:
    """Return the segmenter of a tokenizer that the library `tokenizers` runs."""
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise PbdmtError(f"its tokenizer, {type(tokenizer).__name__}, is not one that pbdmt reads.")
    description = json.loads(tokenizer.backend_tokenizer.to_str())
    return segmenter_of(description, special_tokens(tokenizer))


def masked_lm_vocabulary(folder: Path) -> Vocabulary:
    require_masked_lm(folder)
    tokenizer = load_tokenizer(folder)
    tokens = PublicTokens.of(tokenizer).in_our_order
    return Vocabulary(tokens, described_segmenter(tokenizer), origin_of(folder))


def trim_vocabulary(spec: TrimmedVocabularySpec, inputs: Inputs, out: Path) -> None:
    texts = {code: stored_lines(text_file(inputs[spec.text], code)) for code in spec.languages}
    trimmed(masked_lm_vocabulary(inputs[spec.files]), texts).save(out)
