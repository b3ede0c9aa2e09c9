"""The settings of a loss from a study's own Python file. Planning only parses that file."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BeforeValidator, JsonValue, NonNegativeFloat, PositiveFloat

from pbdmt.errors import PbdmtError
from pbdmt.study.base import Ref, Source
from pbdmt.study.objectives.base import AUTOREGRESSIVE, Objective
from pbdmt.study.objectives.pbd import BidirectionalDistillation
from pbdmt.study.settings.own_code import planned_code

if TYPE_CHECKING:
    from pbdmt.study.specs.costs import FlopsPerToken
    from pbdmt.study.student import Student


def _path_as_source(value: Any) -> Any:
    return {"location": value} if isinstance(value, str) else value


class OwnObjective(Objective):
    """A further loss of a translator, from a Python file of the study's."""

    runs = "pbdmt.objectives.own:own_loss"
    loads = "pbdmt.objectives.own:load_function"
    further_for = AUTOREGRESSIVE
    unkeyed = ("data",)  # their content is under `imports`

    kind: Literal["python"] = "python"
    file: Annotated[Source, BeforeValidator(_path_as_source)]
    """Its path, from the study file. Its content is part of the model's key."""
    imports: dict[str, Source] = {}
    """The files of the user's that it imports, which count likewise. Planning fills it in."""
    data: tuple[str, ...] = ()
    """The files that it reads, which count likewise."""
    function: str = "loss"
    """The function in it."""
    arguments: dict[str, JsonValue] = {}
    """That function's keyword arguments."""
    weight: NonNegativeFloat = 1.0
    """The factor on this loss."""

    teacher: Ref | None = None
    """The name of a language model, or of its cache, whose distributions the function gets."""
    temperature: PositiveFloat = 1.0
    """The teacher's logits are divided by this."""
    teaching: BidirectionalDistillation | None = None
    """A PBD loss that asks the teacher in the same way. Planning fills it in."""

    def _as_pbd(self) -> BidirectionalDistillation | None:
        if self.teacher is None:
            return None
        return BidirectionalDistillation(
            stack="encoder", layer=1, teacher=self.teacher, temperature=self.temperature
        )

    def check(self, student: Student) -> None:
        if pbd := self._as_pbd():
            if student.model.network.right_to_left:
                raise PbdmtError("a teacher's distributions do not line up with reversed targets.")
            pbd.check(student)

    def completed(self, student: Student) -> Self:
        file, imports = planned_code(
            self.file.location, self.function, student.planning.folder, self.data
        )
        pbd = self._as_pbd()
        return self.with_changes(
            file=file, imports=imports, teaching=pbd and pbd.completed(student)
        )

    def flops(self, per_token: FlopsPerToken) -> float:
        return self.teaching.flops(per_token) if self.teaching else super().flops(per_token)
