"""From a model spec's objectives to loss functions."""

from collections.abc import Mapping
from functools import cache, partial
from typing import assert_never

from pbdmt.files import Inputs
from pbdmt.networks.stored import Model
from pbdmt.objectives.base import LossFunction
from pbdmt.objectives.pbd import pbd_loss
from pbdmt.objectives.self_distillation import self_distillation_loss
from pbdmt.objectives.teachers import open_teacher
from pbdmt.objectives.translation import translation_loss
from pbdmt.study.specs import (
    BidirectionalDistillation,
    CrossEntropy,
    Objective,
    SelfDistilledMasking,
)


def loss_functions(
    objectives: Mapping[str, Objective], inputs: Inputs, model: Model
) -> dict[str, LossFunction]:
    """In the spec's order, so the first is the main objective."""
    teacher = cache(lambda name: open_teacher(inputs[name], model))

    def build(settings: Objective) -> LossFunction:
        match settings:
            case CrossEntropy():
                return partial(translation_loss, settings)
            case SelfDistilledMasking():
                return partial(self_distillation_loss, settings)
            case BidirectionalDistillation():
                return partial(pbd_loss, settings, teacher(settings.teacher))
            case _:
                assert_never(settings)

    return {name: build(settings) for name, settings in objectives.items()}
