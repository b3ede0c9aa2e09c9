"""A model in its plan, as its objectives see it when they check and complete their settings."""

from dataclasses import dataclass

from pbdmt.errors import PbdmtError
from pbdmt.study.base import Ref
from pbdmt.study.specs.base import Planning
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

    def teacher(self, teacher: Ref) -> ModelSpec:
        return teacher.spec_as(ModelSpec, "model that can teach")

    def cache(self, teacher: Ref) -> AnyCacheSpec | None:
        """The teacher's cache, or None if this is no cache."""
        return teacher.spec if isinstance(teacher.spec, AnyCacheSpec) else None

    def language_model(self, teacher: Ref) -> Ref | None:
        """The model that teaches, itself or by this cache. None if it is public."""
        if isinstance(teacher.spec, PublicTeacherSpec):
            return None
        return teacher.spec.teacher if isinstance(teacher.spec, TeacherCacheSpec) else teacher

    def require_same_tokens(self, name: Ref) -> None:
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
