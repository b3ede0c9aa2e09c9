"""From the description in a `tokenizer.json` to one of our segmenters."""

import base64
from collections.abc import Collection, Iterator
from typing import Any

from pbdmt.corpus.subwords.public_segmenters import TokenizerFile
from pbdmt.corpus.subwords.segmenters import Segmenter, SentencePiece
from pbdmt.corpus.subwords.vocabulary import SPECIALS, UNK
from pbdmt.errors import PbdmtError

Description = dict[str, Any]


def steps(component: Description | None, key: str) -> Iterator[Description]:
    """Yield the steps of a normalizer or a pre-tokenizer, which may be a sequence of them."""
    if component is None:
        return
    if component["type"] != "Sequence":
        yield component
        return
    for step in component[key]:
        yield from steps(step, key)


def _scores(model: Description) -> dict[str, float]:
    """Return each piece's score. To SentencePiece, BPE's scores are the order of its merges."""
    if model["type"] == "Unigram":
        return dict(model["vocab"])
    scores: dict[str, float] = {}
    for left, right in model["merges"]:
        scores.setdefault(left + right, -len(scores))
    for character in model["vocab"]:
        if len(character) == 1:
            scores.setdefault(character, -len(scores))
    return scores


def _as_sentencepiece(description: Description, specials: Collection[str]) -> SentencePiece:
    """Make the SentencePiece model that the description was once converted from."""
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    model = ModelProto()
    kinds = model.SentencePiece
    if description["model"]["type"] == "BPE":
        model.trainer_spec.model_type = model.trainer_spec.BPE
    model.normalizer_spec.name = "identity"
    for step in steps(description["normalizer"], "normalizers"):
        if step["type"] == "Precompiled":
            model.normalizer_spec.name = "user_defined"
            rules = base64.b64decode(step["precompiled_charsmap"])
            model.normalizer_spec.precompiled_charsmap = rules

    for special in SPECIALS:
        kind = kinds.UNKNOWN if special == SPECIALS[UNK] else kinds.CONTROL
        model.pieces.add(piece=special, type=kind)
    scores = _scores(description["model"])
    for piece, score in scores.items():
        if piece not in specials and piece not in SPECIALS:
            model.pieces.add(piece=piece, score=score)
    for added in description["added_tokens"]:
        if added["content"] not in specials and added["content"] not in scores:
            model.pieces.add(piece=added["content"], type=kinds.USER_DEFINED)
    return SentencePiece(model.SerializeToString())


def segmenter_of(description: Description, specials: Collection[str]) -> Segmenter:
    """Return a segmenter that cuts as described, but takes special tokens for plain text."""
    model = description["model"]
    cuts = {step["type"] for step in steps(description["pre_tokenizer"], "pretokenizers")}
    has_scores_or_merges = model["type"] in ("Unigram", "BPE")
    if has_scores_or_merges and "Metaspace" in cuts and not model.get("byte_fallback"):
        return _as_sentencepiece(description, specials)
    is_byte_level = model["type"] == "BPE" and "ByteLevel" in cuts
    if not is_byte_level and model["type"] != "WordPiece":
        raise PbdmtError("its tokenizer is none of SentencePiece, byte-level BPE and WordPiece.")
    added = [token for token in description["added_tokens"] if token["content"] not in specials]
    unused = dict.fromkeys(("truncation", "padding", "post_processor"))
    return TokenizerFile(description | unused | {"added_tokens": added})
