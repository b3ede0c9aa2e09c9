"""The settings of the PBD losses, and of their control without a teacher."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat

from pbdmt.errors import PbdmtError
from pbdmt.study.base import Direction, Ref
from pbdmt.study.model_settings import Network
from pbdmt.study.objectives.base import IN_READING_ORDER, LEARNING_PASSES, Objective
from pbdmt.study.teaching import check_teacher_learned, reads_alone

if TYPE_CHECKING:
    from pbdmt.study.specs.costs import FlopsPerToken
    from pbdmt.study.specs.models import Dataset
    from pbdmt.study.specs.teachers import AnyCacheSpec
    from pbdmt.study.student import Student


def _check_layer(network: Network, stack: Literal["encoder", "decoder"], layer: int) -> None:
    if stack == "decoder" and network.decoder_input != "shifted":
        raise PbdmtError("the decoder loss needs a decoder whose input is shifted.")
    layers = network.layers[stack]
    if not 1 <= abs(layer) <= layers:
        raise PbdmtError(
            f"there is no layer {layer} in the {layers}-layer {stack}. "
            f"Set distillation.layer between 1 and {layers}."
        )


class BidirectionalDistillation(Objective):
    """A PBD loss, equation 8 or 10 of the paper."""

    runs = "pbdmt.objectives.pbd:pbd_loss"
    loads = "pbdmt.objectives.pbd:load_teacher"
    first_defaults = {"switched_words": True}
    further_for = IN_READING_ORDER

    kind: Literal["pbd"] = "pbd"
    stack: Literal["encoder", "decoder"]
    """The student's stack."""
    teacher: Ref
    """The name of a language model, or of its cache."""
    layer: int = -3
    """The layer whose output is distilled: 1 is the first, -1 the last."""
    normalise: bool = False
    """Normalise the states, without parameters, before they meet the embeddings."""
    weight: NonNegativeFloat = 1.0
    """The factor on this loss."""
    temperature: PositiveFloat = 1.0
    """The teacher's logits are divided by this. Above 1, its distribution is flatter."""
    mask_ratio: float | None = Field(default=None, gt=0, le=1)
    """Partial distillation: the teacher masks this share of positions, and teaches only there."""
    monolingual: Literal["none", "decoder", "both"] = "none"
    """Which stacks are taught on monolingual examples. The teacher reads the clean sentence."""
    switched_words: bool = False
    """Teach the encoder at the words that a dictionary put in, too."""
    alone: tuple[Direction, ...] = ()
    """The datasets of which the teacher learned no pairs, and so reads single sentences. Planning
    fills it in."""

    def _check_cache(self, student: Student, cache: AnyCacheSpec) -> None:
        model = student.model
        language_model = student.language_model(self.teacher)
        remedy = f" Name {language_model} instead." if language_model else ""
        if cache.data != model.data:
            raise PbdmtError(f"the cache {self.teacher} is of other data.{remedy}")
        if self.mask_ratio or model.language_tags or student.switches_words:
            raise PbdmtError(f"a cache cannot follow masks, tags or substitution.{remedy}")
        if model.training.subword_dropout:
            raise PbdmtError(f"a cache cannot follow training.subword_dropout.{remedy}")
        if self.temperature != 1 and not cache.keeps_probabilities:
            raise PbdmtError(
                "a temperature needs the teacher's probabilities, and this cache has only a "
                "sample. Set distillation.cache.method to top_k, or use no cache."
            )

    def check(self, student: Student) -> None:
        model = student.model
        _check_layer(model.network, self.stack, self.layer)
        if cache := student.cache(self.teacher):
            self._check_cache(student, cache)
        name = student.language_model(self.teacher)
        if name is None:
            return
        teacher = student.teacher(name)
        tells_languages = teacher.network.self_distilling or teacher.network.language_embeddings
        knows_languages = set(model.languages) <= set(teacher.languages)
        if teacher.translates or not tells_languages or not knows_languages:
            raise PbdmtError(f"{name} is not a language model of {' and '.join(model.languages)}.")
        student.require_same_tokens(name)

    def _read_alone(self, student: Student) -> list[Dataset]:
        """The student's datasets whose sentences the teacher takes one at a time."""
        name = student.language_model(self.teacher)
        if name is None:
            return []  # a public teacher learns the very pairs that it teaches
        datasets = student.model.data
        teacher = student.teacher(name)
        alone = [data for data in datasets if reads_alone(teacher, data)]
        if alone and student.cache(self.teacher):
            raise PbdmtError(f"the cache {self.teacher} can hold only pairs that it learned.")
        for data in datasets:
            if data.parallel or self.monolingual != "none":
                check_teacher_learned(teacher, self.teacher, data)
        return alone

    def completed(self, student: Student) -> Self:
        alone = self._read_alone(student)
        # A setting that this data leaves without effect goes back to its first default, and so
        # stays out of the key.
        has_monolingual = not all(data.parallel for data in student.model.data)
        return self.with_changes(
            alone=tuple(sorted({"-".join(data.languages) for data in alone})),
            switched_words=self.switched_words if student.switches_words else True,
            monolingual=self.monolingual if has_monolingual else "none",
        )

    def flops(self, per_token: FlopsPerToken) -> float:
        examples_read = 1.0
        if self.monolingual == "none":
            examples_read -= per_token.monolingual_share
        tokens_taught = examples_read * (self.mask_ratio or 1)
        flops = LEARNING_PASSES * per_token.output * tokens_taught

        teacher = per_token.teacher(self.teacher)
        if teacher is None:  # its cache is read instead
            return flops
        flops += teacher.output * tokens_taught
        if per_token.is_first_use(self.teacher):  # one pass over both sides serves both losses
            appended_masks = 0.0
            if self.mask_ratio and teacher.model.network.self_distilling:
                appended_masks = self.mask_ratio
            flops += 2 * examples_read * (1 + appended_masks) * teacher.encoder
        return flops


class RealTokens(Objective):
    """A PBD loss whose target is the real token."""

    runs = "pbdmt.objectives.pbd:real_tokens_loss"
    further_for = IN_READING_ORDER

    kind: Literal["real_tokens"] = "real_tokens"
    stack: Literal["encoder", "decoder"]
    """The stack."""
    layer: int = -3
    """The layer whose output predicts: 1 is the first, -1 the last."""
    normalise: bool = False
    """Normalise the states, without parameters, before they meet the embeddings."""
    weight: NonNegativeFloat = 1.0
    """The factor on this loss."""

    def check(self, student: Student) -> None:
        _check_layer(student.model.network, self.stack, self.layer)
