"""The two models from which all systems are derived: the study's translator and its teacher."""

from collections.abc import Iterable

from pbdmt.errors import PbdmtError
from pbdmt.study.base import Ref
from pbdmt.study.objectives.language_models import SelfDistilledMasking
from pbdmt.study.objectives.translation import CrossEntropy
from pbdmt.study.settings import Study
from pbdmt.study.specs.models import Dataset, ModelSpec


def base_translator(
    study: Study,
    source_vocabulary: Ref,
    target_vocabulary: Ref,
    train: Iterable[Dataset],
    dev: Iterable[Dataset],
) -> ModelSpec:
    """Return a Transformer with the study's `translator` settings and the translation loss."""
    settings = study.translator
    return ModelSpec(
        network=settings.network,
        vocabularies={"source": source_vocabulary, "target": target_vocabulary},
        data=tuple(train),
        dev=tuple(dev),
        objectives={"translation": CrossEntropy(label_smoothing=settings.label_smoothing)},
        training=settings.training,
    )


def without_bleu(dev: Iterable[Dataset]) -> tuple[Dataset, ...]:
    """Drop the raw text of development sets, since a language model is validated by loss alone."""
    return tuple(dataset.with_changes(text=None) for dataset in dev)


def self_distilled_lm(
    study: Study, vocabulary: Ref, train: Iterable[Dataset], dev: Iterable[Dataset]
) -> ModelSpec:
    """Return the paper's teacher, with the study's `language_model` settings."""
    settings = study.language_model
    if settings is None:
        raise PbdmtError("the PBD rows need a teacher: add `language_model` to the study.")
    masking = SelfDistilledMasking(
        mask_ratio=settings.mask_ratio, self_distillation_weight=settings.self_distillation_weight
    )
    return ModelSpec(
        network=settings.network,
        vocabularies={"source": vocabulary, "target": vocabulary},
        data=tuple(train),
        dev=without_bleu(dev),
        objectives={"masking": masking},
        training=settings.training,
    )


def with_language_tags(model: ModelSpec) -> ModelSpec:
    """Give a model tags, and a position for them, so that it can read any untagged token store."""
    network = model.network.with_changes(max_positions=model.network.max_positions + 1)
    return model.with_changes(network=network, language_tags=True)
