"""Writing a vocabulary as the files of a tokenizer that transformers loads."""

import base64
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pbdmt.corpus.subwords.public_segmenters import SentencePiecePair, TokenizerFile
from pbdmt.corpus.subwords.segmenters import WORD_START, SentencePiece
from pbdmt.corpus.subwords.vocabulary import BOS, EOS, PAD, SPECIALS, UNK, Vocabulary
from pbdmt.corpus.text import INVISIBLE
from pbdmt.errors import PbdmtError
from pbdmt.files.writing import write_text
from pbdmt.interop.normaliser import with_normaliser
from pbdmt.interop.transformers.tokenizer_formats import Description, steps
from pbdmt.networks.stored import Model
from pbdmt.study.base import sides

NEVER_CHOSEN = -1e4
"""The unigram score of a token that is no piece of the SentencePiece model."""
_SPECIAL_TOKENS = {
    "pad_token": SPECIALS[PAD],
    "eos_token": SPECIALS[EOS],
    "unk_token": SPECIALS[UNK],
}
_METASPACE = {"type": "Metaspace", "replacement": WORD_START, "prepend_scheme": "always"}
_SINGLE_SPACES = (
    {"type": "Replace", "pattern": {"Regex": r"[\s\x{1c}-\x{1f}]+"}, "content": " "},
    {"type": "Strip", "strip_left": True, "strip_right": True},
)


def write_plain_json(path: Path, content: Any) -> None:
    """Write a file of transformers' format, which has no version of ours."""
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False) + "\n")


def _normalizer(own_steps: Sequence[Description]) -> Description:
    """Do what `text.normalise` does, and then what the segmenter itself does."""
    visible = {"type": "Replace", "pattern": {"Regex": INVISIBLE.pattern}, "content": ""}
    ours = [visible, {"type": "NFC"}, *_SINGLE_SPACES]
    if own_steps:
        ours += [*own_steps, *_SINGLE_SPACES]
    return {"type": "Sequence", "normalizers": ours}


def _merges(scores: dict[str, float]) -> list[tuple[str, str]]:
    """SentencePiece joins any two pieces that make a third, and the highest score goes first."""
    merges = []
    for piece in sorted(scores, key=scores.__getitem__, reverse=True):
        for cut in range(1, len(piece)):
            if piece[:cut] in scores and piece[cut:] in scores:
                merges.append((piece[:cut], piece[cut:]))
    return merges


def _added_token(vocabulary: Vocabulary, token: str, special: bool) -> Description:
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {"id": vocabulary.ids[token], "content": token, "special": special, **flags}


def _described_sentencepiece(segmenter: SentencePiece, vocabulary: Vocabulary) -> Description:
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    proto = ModelProto.FromString(segmenter.model)
    kind = proto.trainer_spec.model_type
    is_bpe = kind == proto.trainer_spec.BPE
    if proto.trainer_spec.byte_fallback or not (is_bpe or kind == proto.trainer_spec.UNIGRAM):
        raise PbdmtError("its SentencePiece model is neither plain BPE nor a plain unigram model.")
    entries = [entry for entry in proto.pieces if entry.piece in vocabulary.ids]
    scores = {entry.piece: entry.score for entry in entries if entry.type == entry.NORMAL}
    model: Description
    if is_bpe:
        model = {"type": "BPE", "vocab": vocabulary.ids, "merges": _merges(scores)}
        model |= {"unk_token": SPECIALS[UNK], "fuse_unk": True}
    else:
        pieces = [(token, scores.get(token, NEVER_CHOSEN)) for token in vocabulary.tokens]
        model = {"type": "Unigram", "vocab": pieces, "unk_id": UNK}
    own_steps = []
    if rules := proto.normalizer_spec.precompiled_charsmap:
        encoded = base64.b64encode(rules).decode()
        own_steps.append({"type": "Precompiled", "precompiled_charsmap": encoded})
    whole = [entry.piece for entry in entries if entry.type == entry.USER_DEFINED]
    return {
        "version": "1.0",
        "added_tokens": [_added_token(vocabulary, piece, special=False) for piece in whole],
        "normalizer": _normalizer(own_steps),
        "pre_tokenizer": _METASPACE,
        "decoder": _METASPACE,
        "model": model,
    }


def _renumbered(segmenter: TokenizerFile, vocabulary: Vocabulary) -> Description:
    """Return the segmenter's own description, with our ids and our name for the unknown token."""
    description = segmenter.description
    model = description["model"] | {"vocab": vocabulary.ids, "unk_token": SPECIALS[UNK]}
    whole = [added["content"] for added in description["added_tokens"]]
    whole = [piece for piece in whole if piece in vocabulary.ids]
    return description | {
        "added_tokens": [_added_token(vocabulary, piece, special=False) for piece in whole],
        "normalizer": _normalizer(list(steps(description["normalizer"], "normalizers"))),
        "model": model,
    }


def _template(model: Model, source_language: str) -> Description:
    """Say what `pack` puts around a source: the end mark, and any tag."""
    text = {"Sequence": {"id": "A", "type_id": 0}}
    specials = [SPECIALS[EOS]]
    if model.config.language_tags:
        specials.append(model.source.tokens[model.tag(model.source, source_language)])
    end_mark, *tag = [{"SpecialToken": {"id": token, "type_id": 0}} for token in specials]
    pattern = (
        [text, end_mark, *tag] if model.config.network.tags == "last" else [*tag, text, end_mark]
    )
    return {
        "type": "TemplateProcessing",
        "single": pattern,
        "pair": [*pattern, {"Sequence": {"id": "B", "type_id": 0}}, end_mark],
        "special_tokens": {
            token: {"id": token, "ids": [model.source.ids[token]], "tokens": [token]}
            for token in specials
        },
    }


def _settings(model: Model, tokenizer_class: str) -> Description:
    return {
        "tokenizer_class": tokenizer_class,
        "model_max_length": model.config.network.max_positions,
        "model_input_names": ["input_ids", "attention_mask"],
        "clean_up_tokenization_spaces": False,
        **_SPECIAL_TOKENS,
    }


def _no_counterpart(kind: str) -> PbdmtError:
    return PbdmtError(
        f"its segmenter, {kind}, has no counterpart in transformers. Export it with --format "
        "ctranslate2 or fairseq."
    )


def write_plain_tokenizer(model: Model, direction: str, folder: Path) -> None:
    """Write a `tokenizer.json`, whose ids are ours."""
    vocabulary = model.source
    match vocabulary.segmenter:
        case SentencePiece() as segmenter:
            description = _described_sentencepiece(segmenter, vocabulary)
        case TokenizerFile() as described:
            description = _renumbered(described, vocabulary)
        case other:
            raise _no_counterpart(other.kind)
    specials = [vocabulary.tokens[number] for number in sorted({EOS, UNK, *vocabulary.reserved})]
    added = [_added_token(vocabulary, token, special=True) for token in specials]
    description["added_tokens"] = sorted(
        added + description["added_tokens"], key=lambda token: token["id"]
    )
    description["post_processor"] = _template(model, sides(direction)[0])
    write_plain_json(folder / "tokenizer.json", description)
    settings = _settings(model, "PreTrainedTokenizerFast") | {"bos_token": SPECIALS[BOS]}
    write_plain_json(folder / "tokenizer_config.json", settings)


def marian_order(vocabulary: Vocabulary) -> list[int]:
    """Return our ids in Marian's order. CTranslate2's converter expects padding to come last."""
    return [*range(PAD), *range(PAD + 1, len(vocabulary)), PAD]


def write_marian_tokenizer(model: Model, direction: str, folder: Path) -> None:
    match model.source.segmenter, model.target.segmenter:
        case SentencePiecePair(source=source), SentencePiecePair(target=target):
            pass
        case SentencePiece() as source, SentencePiece() as target:
            pass
        case other, _:
            raise _no_counterpart(other.kind)
    (folder / "source.spm").write_bytes(with_normaliser(source))
    (folder / "target.spm").write_bytes(with_normaliser(target))
    vocabularies = {"vocab.json": model.source}
    is_separate = model.source.hash != model.target.hash
    if is_separate:
        vocabularies["target_vocab.json"] = model.target
    for name, vocabulary in vocabularies.items():
        tokens = [vocabulary.tokens[number] for number in marian_order(vocabulary)]
        write_plain_json(folder / name, {token: number for number, token in enumerate(tokens)})
    source_language, target_language = sides(direction)
    settings = _settings(model, "MarianTokenizer") | {
        "source_lang": source_language,
        "target_lang": target_language,
        "separate_vocabs": is_separate,
    }
    write_plain_json(folder / "tokenizer_config.json", settings)
