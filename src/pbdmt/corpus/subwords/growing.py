"""A stored model as a parent: its copy in the store, and its vocabulary grown for new text.

New entries come last, so without trimming every row of the parent's embeddings keeps its number.
"""

import re
import shutil
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from pbdmt.corpus.subwords.public_segmenters import SentencePiecePair
from pbdmt.corpus.subwords.segmenters import Segmenter, SentencePiece
from pbdmt.corpus.subwords.trimming import trimmed
from pbdmt.corpus.subwords.vocabulary import Vocabulary, language_token, train_sentencepiece
from pbdmt.corpus.text import normalise, stored_lines, text_file
from pbdmt.errors import PbdmtError
from pbdmt.files.checksums import sha256
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import read_json
from pbdmt.study.specs.outside_models import OutsideModelSpec
from pbdmt.study.specs.public_models import PublicFolderSpec
from pbdmt.study.specs.vocabularies import GrownVocabularySpec

LINES_READ = 300_000
"""New entries come from this many of each language's first lines."""

_SPECIAL_PIECE = re.compile(r"<.+>")


def copy_model(spec: OutsideModelSpec | PublicFolderSpec, inputs: Inputs, out: Path) -> None:
    for name, source in spec.files.items():
        copy = out / name
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(source.location, copy)
        if sha256(copy) != source.sha256:
            raise PbdmtError(
                f"{source.location} changed after planning. Run the same command again."
            )


def _with_pieces(segmenter: SentencePiece, pieces: list[str]) -> SentencePiece:
    """Append pieces that score below all others, so they join only what the old ones left apart."""
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    model = ModelProto.FromString(segmenter.model)
    known = {entry.piece for entry in model.pieces}
    lowest_score = min(entry.score for entry in model.pieces)
    # BPE's scores are the order of its merges. A unigram model's are log-probabilities.
    is_bpe = model.trainer_spec.model_type == model.trainer_spec.BPE
    new_pieces = [piece for piece in dict.fromkeys(pieces) if piece not in known]
    for rank, piece in enumerate(new_pieces, 1):
        model.pieces.add(piece=piece, score=lowest_score - rank if is_bpe else lowest_score)
    return SentencePiece(model.SerializeToString())


def _pieces_to_add(spec: GrownVocabularySpec, texts: Mapping[str, list[str]]) -> list[str]:
    """Return subwords for the languages that are new to the parent, then every character."""
    subwords = []
    lines = [line for language in spec.new_languages for line in texts.get(language, ())]
    if lines:
        alphabet = set("".join(lines))
        learnt = train_sentencepiece(iter(lines), size=spec.entries // 2 + len(alphabet))
        subwords = [piece for piece in learnt.pieces if not _SPECIAL_PIECE.fullmatch(piece)]
    characters = set[str]()
    for line in chain.from_iterable(texts.values()):
        characters.update(line)
    return subwords + sorted(characters - {" "})


def _with_text(
    segmenter: Segmenter, spec: GrownVocabularySpec, texts: Mapping[str, list[str]]
) -> tuple[Segmenter, list[str]]:
    """Return a segmenter that suits the texts, and its new pieces."""
    match segmenter:
        case SentencePiece():
            grown = _with_pieces(segmenter, _pieces_to_add(spec, texts))
            return grown, grown.pieces[len(segmenter.pieces) :]
        case SentencePiecePair():
            models = {"source": segmenter.source, "target": segmenter.target}
            new_pieces = []
            for language, text in texts.items():
                side = "target" if language == segmenter.target_language else "source"
                old_size = len(models[side].pieces)
                models[side] = _with_pieces(models[side], _pieces_to_add(spec, {language: text}))
                new_pieces += models[side].pieces[old_size:]
            return replace(segmenter, source=models["source"], target=models["target"]), new_pieces
    return segmenter, []  # the others already cut any text into some pieces


def _parent_vocabulary(spec: GrownVocabularySpec, inputs: Inputs) -> Vocabulary:
    vocabulary_hash = read_json(inputs[spec.model] / "config.json")["vocabularies"][spec.side]
    parent = Vocabulary.load(inputs[spec.model] / f"vocabulary-{vocabulary_hash}")
    if isinstance(parent.segmenter, SentencePiecePair) and spec.target:
        segmenter = replace(parent.segmenter, target_language=spec.target)
        parent = Vocabulary(parent.tokens, segmenter, parent.origin)
    if not spec.trim:
        return parent
    lines = {code: stored_lines(text_file(inputs[spec.text], code)) for code in spec.languages}
    return trimmed(parent, lines)


def grow_vocabulary(spec: GrownVocabularySpec, inputs: Inputs, out: Path) -> None:
    parent = _parent_vocabulary(spec, inputs)
    texts = {}
    for language in spec.languages:
        lines = stored_lines(text_file(inputs[spec.text], language))
        texts[language] = list(islice(lines, LINES_READ))

    candidates = []
    if parent.languages:  # only a parent that has language tags gets more
        candidates += [language_token(language) for language in spec.languages]

    segmenter, new_pieces = _with_text(parent.segmenter, spec, texts)
    candidates += new_pieces

    piece_counts = Counter[str]()
    for language, text in texts.items():
        pieces = (segmenter.split(normalise(line), language) for line in text)
        piece_counts.update(chain.from_iterable(pieces))
    candidates += [piece for piece, _ in piece_counts.most_common()]

    new_tokens = [token for token in dict.fromkeys(candidates) if token not in parent.ids]
    Vocabulary([*parent.tokens, *new_tokens], segmenter, parent.origin).save(out)
