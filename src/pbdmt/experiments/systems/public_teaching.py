"""Students of a public masked LM, which take its pieces, its embeddings and its predictions."""

from dataclasses import replace

from pbdmt.experiments.data.bilingual import Bitext
from pbdmt.experiments.data.training_text import token_store
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.base import pbd_losses
from pbdmt.experiments.systems.public import TRIMMED_TO_OWN_SIZE, public_files
from pbdmt.study.base import Ref
from pbdmt.study.specs.models import ModelSpec, Transfer
from pbdmt.study.specs.public_models import (
    PublicEmbeddingsSpec,
    PublicTeacherSpec,
    PublicTeaching,
    TrimmedVocabularySpec,
)


def _in_public_pieces(specs: Specs, data: Bitext, files: Ref) -> Bitext:
    """Return the same text, cut into those of the public model's pieces that it needs."""
    languages = data.train.languages
    spec = TrimmedVocabularySpec(
        files=files,
        text=data.text,
        languages=tuple(sorted(languages)),
        size=TRIMMED_TO_OWN_SIZE * specs.study.vocabulary.size,
    )
    vocabulary = specs.add(f"{files.removesuffix('.files')}.vocabulary", spec)
    vocabularies = dict.fromkeys(languages, vocabulary)
    assert data.dev.text
    return replace(
        data,
        vocabulary=vocabulary,
        train=data.train.with_changes(tokens=token_store(specs, data.text, vocabularies)),
        dev=data.dev.with_changes(tokens=token_store(specs, data.dev.text, vocabularies)),
    )


def public_students(
    specs: Specs,
    data: Bitext,
    transformer: ModelSpec,
    masked_lm: str,
    teaching: PublicTeaching,
    temperature: float,
) -> tuple[ModelSpec, ModelSpec, ModelSpec]:
    """Return the Transformer with the pieces, with the embeddings too, and with all three."""
    files = public_files(specs, masked_lm)
    stem = files.removesuffix(".files")
    data = _in_public_pieces(specs, data, files)
    with_pieces = transformer.with_changes(
        {"training": {"subword_dropout": 0.0}},  # the teacher's cache is of whole pieces
        vocabularies={"source": data.vocabulary, "target": data.vocabulary},
        data=(data.train,),
        dev=(data.dev,),
    )

    width = with_pieces.network.width
    embeddings = PublicEmbeddingsSpec(files=files, vocabulary=data.vocabulary, width=width)
    start = Transfer(model=specs.add(f"{stem}.embeddings", embeddings), parts=("embeddings.*",))
    with_embeddings = with_pieces.with_changes(initialise=(start,))

    cache = PublicTeacherSpec(
        files=files, vocabulary=data.vocabulary, data=(data.train,), teaching=teaching
    )
    objectives = dict(with_embeddings.objectives)
    for loss_name, loss in pbd_losses(specs.study, specs.add(f"{stem}.cache", cache)).items():
        objectives[loss_name] = loss.with_changes(temperature=temperature)
    return with_pieces, with_embeddings, with_embeddings.with_changes(objectives=objectives)
