"""Cutting a vocabulary down to the pieces that a text needs.

The segmenter forgets the other pieces too. So the text is cut as before, and other text is cut
into the smaller pieces that remain, down to single characters.
"""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import replace
from itertools import pairwise

from pbdmt.corpus.subwords.public_segmenters import WORD_CONTINUES, SentencePiecePair, TokenizerFile
from pbdmt.corpus.subwords.segmenters import Segmenter, SentencePiece
from pbdmt.corpus.subwords.vocabulary import SPECIALS, Vocabulary
from pbdmt.corpus.text import normalise
from pbdmt.errors import PbdmtError

PAGE = 256
"""Unicode is taken in pages of so many characters. A script's letters lie on a few pages."""
COMMON_PAGES = {0x00, 0x01, 0x20}
"""Latin letters, digits, punctuation and currency signs. Byte-level BPE's bytes are there too."""

MergeRank = Callable[[str, str], float | None]
"""How early BPE joins two pieces, or None if it never does."""


def _merge_steps(piece: str, rank_of: MergeRank) -> Iterator[str]:
    """Yield the pieces that BPE builds on its way from characters to this one."""
    parts = list(piece)
    while True:
        ranks = [rank_of(left, right) for left, right in pairwise(parts)]
        merges = [(rank, place) for place, rank in enumerate(ranks) if rank is not None]
        if not merges:
            return
        _, place = min(merges)
        parts[place : place + 2] = [parts[place] + parts[place + 1]]
        yield parts[place]


def _pieces_to_keep(pieces: Iterable[str], used: Set[str], rank_of: MergeRank | None) -> set[str]:
    """Keep the pieces in use, BPE's steps towards them, and the characters of their scripts."""
    pages = COMMON_PAGES | {ord(character) // PAGE for character in "".join(used)}
    kept = set[str]()
    for piece in pieces:
        letters = piece.removeprefix(WORD_CONTINUES)
        if len(letters) == 1 and ord(letters) // PAGE in pages:
            kept.add(piece)
        if piece in used:
            kept.add(piece)
            if rank_of:
                kept.update(_merge_steps(piece, rank_of))
    return kept


def _trimmed_sentencepiece(segmenter: SentencePiece, used: Set[str]) -> SentencePiece:
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    model = ModelProto.FromString(segmenter.model)
    scores = {entry.piece: entry.score for entry in model.pieces if entry.type == entry.NORMAL}

    def rank_of(left: str, right: str) -> float | None:
        return -scores[left + right] if left + right in scores else None

    is_bpe = model.trainer_spec.model_type == model.trainer_spec.BPE
    kept = _pieces_to_keep(scores, used, rank_of if is_bpe else None)
    entries = [entry for entry in model.pieces if entry.piece in kept or entry.piece not in scores]
    smaller = ModelProto(
        pieces=entries, trainer_spec=model.trainer_spec, normalizer_spec=model.normalizer_spec
    )
    return SentencePiece(smaller.SerializeToString())


def _trimmed_tokenizer(segmenter: TokenizerFile, used: Set[str]) -> TokenizerFile:
    description = copy.deepcopy(segmenter.description)
    model = description["model"]
    ranks = {tuple(merge): rank for rank, merge in enumerate(model.get("merges", ()))}

    def rank_of(left: str, right: str) -> float | None:
        return ranks.get((left, right))

    kept = _pieces_to_keep(model["vocab"], used, rank_of) | {model.get("unk_token")}
    pieces = [piece for piece in model["vocab"] if piece in kept]
    model["vocab"] = {piece: number for number, piece in enumerate(pieces)}
    if ranks:
        model["merges"] = [merge for merge in ranks if {*merge, "".join(merge)} <= kept]
    return TokenizerFile(description)


def _trimmed_segmenter(segmenter: Segmenter, used: Set[str]) -> tuple[Segmenter, Iterable[str]]:
    """Return a segmenter with fewer pieces, and those pieces."""
    match segmenter:
        case SentencePiece():
            single = _trimmed_sentencepiece(segmenter, used)
            return single, single.pieces
        case SentencePiecePair():
            source = _trimmed_sentencepiece(segmenter.source, used)
            target = _trimmed_sentencepiece(segmenter.target, used)
            pair = replace(segmenter, source=source, target=target)
            return pair, source.pieces + target.pieces
        case TokenizerFile():
            tokenizer = _trimmed_tokenizer(segmenter, used)
            return tokenizer, tokenizer.description["model"]["vocab"]
    raise PbdmtError(f"a vocabulary of the kind {segmenter.kind} cannot be trimmed.")


def trimmed(vocabulary: Vocabulary, texts: Mapping[str, Iterable[str]]) -> Vocabulary:
    """Return the vocabulary that these lines need, which are given by language."""
    used = set[str]()
    for language, lines in texts.items():
        for line in lines:
            used.update(vocabulary.segmenter.split(normalise(line), language))
    segmenter, pieces = _trimmed_segmenter(vocabulary.segmenter, used)
    reserved = [vocabulary.tokens[number] for number in vocabulary.reserved]
    kept = {*SPECIALS, *reserved, *used, *pieces}
    tokens = [token for token in vocabulary.tokens if token in kept]
    return Vocabulary(tokens, segmenter, vocabulary.origin)
