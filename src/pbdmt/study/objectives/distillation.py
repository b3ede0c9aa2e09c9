"""The settings of the baselines that distil another translator: Multi-Distillation and CBBGCA."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import PositiveInt

from pbdmt.errors import PbdmtError
from pbdmt.study.base import Direction, Ref, Share
from pbdmt.study.objectives.base import FROM_THE_LEFT, LEARNING_PASSES, Objective

if TYPE_CHECKING:
    from pbdmt.study.specs.costs import FlopsPerToken
    from pbdmt.study.student import Student


class MultiDistillation(Objective):
    """The translation loss, mixed with a bilingual teacher's distribution (Tan et al. 2019)."""

    runs = "pbdmt.objectives.multi_distillation:multi_distillation_loss"
    loads = "pbdmt.objectives.multi_distillation:load_teachers"
    main_for = FROM_THE_LEFT

    kind: Literal["multi_distillation"] = "multi_distillation"
    teachers: dict[Direction, Ref]
    """The name of each direction's teacher. Other directions get the plain loss."""
    label_smoothing: Share = 0.1
    """Label smoothing of the plain part."""
    weight: Share = 0.5
    """The teacher's share of the target."""
    entries: PositiveInt = 8
    """The teacher's likeliest tokens that are kept, and renormalised."""
    margin: float | None = 1.0
    """A teacher rests while its student leads it by this much development BLEU."""

    def check(self, student: Student) -> None:
        for direction, name in self.teachers.items():
            teacher = student.teacher(name)
            if direction not in teacher.directions or teacher.network.decoder_input != "shifted":
                raise PbdmtError(f"{name} does not translate {direction} from left to right.")
            student.require_same_tokens(name)

    def flops(self, per_token: FlopsPerToken) -> float:
        flops = LEARNING_PASSES * per_token.output
        if self.teachers:
            teacher = per_token.of(min(self.teachers.values()))  # all are alike
            share_taught = len(self.teachers) / len(per_token.model.directions)
            flops += share_taught * (teacher.encoder + teacher.decoder + per_token.output)
        return flops


class ConfidenceDistillation(Objective):
    """The translation loss, with a masked decoder's help on unsure tokens (Zhou et al. 2022)."""

    runs = "pbdmt.objectives.confidence_distillation:confidence_distillation_loss"
    loads = "pbdmt.objectives.confidence_distillation:load_teacher"
    main_for = FROM_THE_LEFT

    kind: Literal["confidence_distillation"] = "confidence_distillation"
    teacher: Ref
    """The name of a model with a `masked_decoder`."""
    label_smoothing: Share = 0.1
    """Label smoothing of the plain part."""
    threshold: Share = 0.2
    """A token is unsure if the student gives it at most this probability."""

    def check(self, student: Student) -> None:
        if "masked_decoder" not in student.teacher(self.teacher).network.layers:
            raise PbdmtError(f"{self.teacher} has no masked_decoder to teach with.")
        student.require_same_tokens(self.teacher)

    def flops(self, per_token: FlopsPerToken) -> float:
        teacher = per_token.of(self.teacher)
        softmaxes = LEARNING_PASSES + 1  # a first look at the logits finds the unsure tokens
        return softmaxes * per_token.output + teacher.encoder + teacher.masked_decoder
