"""A stored model as a parent: its copy in the store, and its vocabulary grown for new text.

New entries come last, so every row of the parent's embeddings keeps its number.
"""

import re
import shutil
from collections import Counter
from itertools import islice
from pathlib import Path

from pbdmt.corpus.segmenters import SentencePiece
from pbdmt.corpus.text import normalise, stored_lines, text_file
from pbdmt.corpus.vocabulary import Vocabulary, train_sentencepiece
from pbdmt.errors import PbdmtError
from pbdmt.files import Inputs, read_json, sha256
from pbdmt.study.specs import GrownVocabularySpec, OutsideModelSpec

LINES_READ = 300_000


def copy_model(spec: OutsideModelSpec, inputs: Inputs, out: Path) -> None:
    for name, source in spec.files.items():
        (out / name).parent.mkdir(exist_ok=True)
        if sha256(shutil.copyfile(source.location, out / name)) != source.sha256:
            raise PbdmtError(
                f"{source.location} changed after planning. Run the same command again."
            )


def _with_pieces(segmenter: SentencePiece, pieces: list[str]) -> SentencePiece:
    """They score below all others, so they join only what the old ones have left apart."""
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    model = ModelProto.FromString(segmenter.model)
    known, lowest = {p.piece for p in model.pieces}, min(p.score for p in model.pieces)
    step = 1 if model.trainer_spec.model_type == model.trainer_spec.BPE else 0  # else log-odds
    for rank, piece in enumerate((p for p in dict.fromkeys(pieces) if p not in known), 1):
        model.pieces.add(piece=piece, score=lowest - step * rank)
    return SentencePiece(model.SerializeToString())


def grow_vocabulary(spec: GrownVocabularySpec, inputs: Inputs, out: Path) -> None:
    digest = read_json(inputs[spec.model] / "config.json")["vocabularies"][spec.side]
    old = Vocabulary.load(inputs[spec.model] / f"vocabulary-{digest}")
    texts = {
        c: list(islice(stored_lines(text_file(inputs[spec.text], c)), LINES_READ))
        for c in spec.languages
    }
    segmenter, added = old.segmenter, []
    if isinstance(segmenter, SentencePiece):
        pieces = []
        if spec.new_languages:
            lines = [line for code in spec.new_languages for line in texts[code]]
            learnt = train_sentencepiece(iter(lines), spec.entries // 2 + len(set("".join(lines))))
            pieces = [piece for piece in learnt.pieces if not re.fullmatch(r"<.+>", piece)]
        characters = sorted({c for lines in texts.values() for line in lines for c in line} - {" "})
        count, segmenter = len(segmenter.pieces), _with_pieces(segmenter, [*pieces, *characters])
        added = segmenter.pieces[count:]
    used = Counter(
        p
        for c, lines in texts.items()
        for line in lines
        for p in segmenter.split(normalise(line), c)
    )
    tags = [f"<lang:{code}>" for code in spec.languages] if old.languages else []
    new = [*tags, *added, *(piece for piece, _ in used.most_common())]
    Vocabulary([*old.tokens, *(t for t in dict.fromkeys(new) if t not in old.ids)], segmenter).save(
        out
    )
