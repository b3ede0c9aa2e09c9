"""A model in its plan, as its objectives see it when they check and complete their settings."""

from dataclasses import dataclass

from pbdmt.errors import PbdmtError, at
from pbdmt.study.objectives.base import Objective
from pbdmt.study.specs.base import Planning, lookup
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.public_models import PublicTeacherSpec
from pbdmt.study.specs.teachers import AnyCacheSpec, TeacherCacheSpec


@dataclass(frozen=True)
class Student:
    model: ModelSpec
    planning: Planning

    @property
    def switches_words(self) -> bool:
        return any(data.switching for data in self.model.data)

    def teacher(self, name: str) -> ModelSpec:
        return lookup(self.planning.specs, name, ModelSpec, "teacher")

    def cache(self, name: str) -> AnyCacheSpec | None:
        """The teacher's cache of this name, or None if the name is not a cache's."""
        spec = self.planning.specs.get(name)
        return spec if isinstance(spec, AnyCacheSpec) else None

    def language_model(self, name: str) -> str | None:
        """The model that teaches under this name, itself or by its cache. None if it is public."""
        spec = self.planning.specs.get(name)
        if isinstance(spec, PublicTeacherSpec):
            return None
        return spec.teacher if isinstance(spec, TeacherCacheSpec) else name

    def require_same_tokens(self, name: str) -> None:
        """A teacher's distributions mean something only if it reads the student's very tokens."""
        teacher = self.teacher(name)
        student = self.model
        if set(teacher.vocabularies.values()) != set(student.vocabularies.values()):
            raise PbdmtError(f"{name} has another vocabulary than its student.")
        if teacher.network.right_to_left:
            raise PbdmtError(f"{name} writes right_to_left, and its student does not.")
        if (teacher.language_tags, teacher.network.tags) != (
            student.language_tags,
            student.network.tags,
        ):
            raise PbdmtError(f"{name} and its student must agree on language_tags.")
        if student.language_tags and teacher.network.max_positions < student.network.max_positions:
            raise PbdmtError(f"{name} has a lower network.max_positions than its student.")

    def check_objectives(self) -> None:
        for name, objective in self.model.objectives.items():
            with at(f"objectives.{name}"):
                objective.check(self)

    def completed_objectives(self) -> dict[str, Objective]:
        completed: dict[str, Objective] = {}
        for name, objective in self.model.objectives.items():
            with at(f"objectives.{name}"):
                completed[name] = objective.completed(self)
        return completed
