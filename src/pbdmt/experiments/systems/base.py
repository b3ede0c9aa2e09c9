"""What all systems are derived from: the study's translator, its teacher and its losses."""

from collections.abc import Iterable
from typing import Literal

from pbdmt.errors import PbdmtError
from pbdmt.study.base import Ref
from pbdmt.study.objectives.language_models import SelfDistilledMasking
from pbdmt.study.objectives.pbd import BidirectionalDistillation
from pbdmt.study.objectives.translation import CrossEntropy, RDrop
from pbdmt.study.settings.study import Study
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


R_DROP = "R-Drop"


def pbd_loss(
    study: Study, teacher: Ref, stack: Literal["encoder", "decoder"]
) -> BidirectionalDistillation:
    """Return the PBD loss of one stack: equation 8 or 10 of the paper."""
    settings = study.distillation.model_dump(exclude={"cache"})
    return BidirectionalDistillation(stack=stack, teacher=teacher, **settings)


def pbd_losses(
    study: Study, teacher: Ref, mask_ratio: float | None = None
) -> dict[str, BidirectionalDistillation]:
    """Return both PBD losses. With a `mask_ratio`, the teacher teaches only at its masks."""
    return {
        "encoder_pbd": pbd_loss(study, teacher, "encoder").with_changes(mask_ratio=mask_ratio),
        "decoder_pbd": pbd_loss(study, teacher, "decoder").with_changes(mask_ratio=mask_ratio),
    }


def label_smoothing_of(model: ModelSpec) -> float:
    """Return the smoothing of a model's translation loss, for a loss that takes its place.

    It need not be the study's, since a table or a section may have changed it.
    """
    return getattr(model.objectives.get("translation"), "label_smoothing", 0.0)


def with_r_drop(model: ModelSpec) -> ModelSpec:
    loss = RDrop(label_smoothing=label_smoothing_of(model))
    return model.with_changes(objectives=model.objectives | {"translation": loss})
