"""A stored model as a parent: its copy in the store, and its vocabulary grown for new text.

New entries come last, so every row of the parent's embeddings keeps its number.
"""

import re
import shutil
from collections import Counter
from collections.abc import Mapping
from itertools import chain, islice
from pathlib import Path

from pbdmt.corpus.segmenters import SentencePiece
from pbdmt.corpus.text import normalise, stored_lines, text_file
from pbdmt.corpus.vocabulary import Vocabulary, language_token, train_sentencepiece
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
    if spec.new_languages:
        lines = [line for language in spec.new_languages for line in texts[language]]
        alphabet = set("".join(lines))
        learnt = train_sentencepiece(iter(lines), size=spec.entries // 2 + len(alphabet))
        subwords = [piece for piece in learnt.pieces if not _SPECIAL_PIECE.fullmatch(piece)]
    characters = set[str]()
    for line in chain.from_iterable(texts.values()):
        characters.update(line)
    return subwords + sorted(characters - {" "})


def grow_vocabulary(spec: GrownVocabularySpec, inputs: Inputs, out: Path) -> None:
    vocabulary_hash = read_json(inputs[spec.model] / "config.json")["vocabularies"][spec.side]
    parent = Vocabulary.load(inputs[spec.model] / f"vocabulary-{vocabulary_hash}")
    texts = {}
    for language in spec.languages:
        lines = stored_lines(text_file(inputs[spec.text], language))
        texts[language] = list(islice(lines, LINES_READ))

    candidates = []
    if parent.languages:  # only a parent that has language tags gets more
        candidates += [language_token(language) for language in spec.languages]

    # SentencePiece can take more pieces. Other segmenters already cut any text into some.
    segmenter = parent.segmenter
    if isinstance(segmenter, SentencePiece):
        old_size = len(segmenter.pieces)
        segmenter = _with_pieces(segmenter, _pieces_to_add(spec, texts))
        candidates += segmenter.pieces[old_size:]

    piece_counts = Counter[str]()
    for language, text in texts.items():
        pieces = (segmenter.split(normalise(line), language) for line in text)
        piece_counts.update(chain.from_iterable(pieces))
    candidates += [piece for piece, _ in piece_counts.most_common()]

    new_tokens = [token for token in dict.fromkeys(candidates) if token not in parent.ids]
    Vocabulary([*parent.tokens, *new_tokens], segmenter, parent.origin).save(out)
