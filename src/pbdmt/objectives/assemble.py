"""From a model spec's objectives to loss functions."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import assert_never

from torch import nn

from pbdmt.files import Inputs, read_json
from pbdmt.networks.stored import Model
from pbdmt.objectives.base import LossFunction
from pbdmt.objectives.conditional_masking import conditional_masking_loss, length_loss
from pbdmt.objectives.confidence_distillation import confidence_distillation_loss
from pbdmt.objectives.contrastive import contrastive_loss
from pbdmt.objectives.ctc import ctc_loss
from pbdmt.objectives.masking import masking_loss
from pbdmt.objectives.multi_distillation import BilingualTeacher, multi_distillation_loss
from pbdmt.objectives.own import own_loss
from pbdmt.objectives.pbd import pbd_loss
from pbdmt.objectives.r_drop import r_drop_loss
from pbdmt.objectives.real_tokens import real_tokens_loss
from pbdmt.objectives.reconstruction import reconstruction_loss
from pbdmt.objectives.self_distillation import self_distillation_loss
from pbdmt.objectives.teacher_input import Reading
from pbdmt.objectives.teachers import Teacher, load_teacher, open_teacher
from pbdmt.objectives.translation import translation_loss
from pbdmt.study import objectives as kinds


def loss_functions(
    objectives: Mapping[str, kinds.Objective],
    inputs: Inputs,
    model: Model,
    prepare: Callable[[nn.Module], object] = lambda network: None,
) -> dict[str, LossFunction]:
    """In the spec's order, so the first is the main objective. `prepare` gets each teacher."""
    opened = cache(partial(open_teacher, model, prepare))  # so that two losses share one pass

    def lm(loss: kinds.BidirectionalDistillation) -> Teacher:
        reading = Reading(loss.alone, loss.monolingual, loss.switched_words)
        return opened(inputs[loss.teacher], loss.mask_ratio, reading)

    def bilingual(name: str) -> BilingualTeacher:
        bleu = read_json(inputs[name] / "metrics.json")["dev"].get("bleu", float("inf"))
        return BilingualTeacher(load_teacher(inputs[name], model, prepare), bleu)

    def build(settings: kinds.Objective) -> LossFunction:
        match settings:
            case kinds.CrossEntropy():
                return partial(translation_loss, settings)
            case kinds.SelfDistilledMasking():
                return partial(self_distillation_loss, settings)
            case kinds.BidirectionalDistillation():
                return partial(pbd_loss, settings, lm(settings))
            case kinds.Masking():
                return partial(masking_loss, settings)
            case kinds.Contrastive():
                return partial(contrastive_loss, settings)
            case kinds.MultiDistillation():
                teachers = {d: bilingual(name) for d, name in settings.teachers.items()}
                return partial(multi_distillation_loss, settings, teachers)
            case kinds.ConfidenceDistillation():
                teacher = load_teacher(inputs[settings.teacher], model, prepare)
                return partial(confidence_distillation_loss, settings, teacher)
            case kinds.ConditionalMasking():
                return partial(conditional_masking_loss, settings)
            case kinds.LengthPrediction():
                return partial(length_loss, settings)
            case kinds.Ctc():
                return partial(ctc_loss, settings)
            case kinds.Reconstruction():
                return partial(reconstruction_loss, settings)
            case kinds.RealTokens():
                return partial(real_tokens_loss, settings)
            case kinds.RDrop():
                return partial(r_drop_loss, settings)
            case kinds.OwnObjective():
                return own_loss(settings)
            case _:
                assert_never(settings)

    return {name: build(settings) for name, settings in objectives.items()}
