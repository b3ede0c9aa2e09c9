"""The job that makes a row's model of a released multilingual checkpoint."""

from dataclasses import replace
from pathlib import Path

from pbdmt.corpus.download import local_file, origin
from pbdmt.corpus.release import APPENDED
from pbdmt.corpus.vocabulary import Vocabulary
from pbdmt.errors import at
from pbdmt.files.locations import Inputs
from pbdmt.interop.fairseq_import import import_fairseq
from pbdmt.study.specs.outside_models import ReleasedModelSpec


def import_model(spec: ReleasedModelSpec, inputs: Inputs, out: Path) -> None:
    extended = Vocabulary.load(inputs[spec.vocabulary])
    # The checkpoint has no rows for the tokens that we append to a released vocabulary.
    vocabulary = Vocabulary(extended.tokens[: -len(APPENDED)], extended.segmenter)
    with at(origin(spec.checkpoint, inputs)):
        path = local_file(spec.checkpoint, inputs)
        model = import_fairseq(path, vocabulary, vocabulary, spec.directions[0])
    tagged = {
        "language_tags": True,
        "directions": spec.directions,
        "languages": vocabulary.languages,
    }
    replace(model, config=model.config.with_changes(tagged)).save(out)
