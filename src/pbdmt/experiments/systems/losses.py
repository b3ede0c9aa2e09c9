"""The objectives that systems of several kinds have, with the study's settings filled in."""

from typing import Literal

from pbdmt.study.base import Ref
from pbdmt.study.objectives.pbd import BidirectionalDistillation
from pbdmt.study.objectives.translation import RDrop
from pbdmt.study.settings import Study
from pbdmt.study.specs.models import ModelSpec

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
