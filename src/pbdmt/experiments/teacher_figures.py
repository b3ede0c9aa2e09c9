"""Figures 3 and 5 of the paper, which look inside one language model."""

from pbdmt.errors import PbdmtError, unknown
from pbdmt.experiments.data import Specs
from pbdmt.study.base import Ref
from pbdmt.study.specs import ModelSpec, ProbeSpec
from pbdmt.study.table_settings import TeacherFigure


def add_teacher_figure(specs: Specs, figure: str, settings: TeacherFigure) -> None:
    teachers = {
        name: spec
        for name, spec in specs.named.items()
        if isinstance(spec, ModelSpec) and not spec.translates and spec.network.self_distilling
    }
    if (model := teachers.get(settings.model)) is None:
        raise unknown("language model", settings.model, teachers)
    sentences = [tuple(sides.items()) for sides in settings.sentences]
    for language, text in (side for sides in sentences for side in sides):
        if language not in model.languages:
            raise unknown("language", language, model.languages)
        if not text.strip():
            raise PbdmtError("one of the sentences is empty.")
    fields = {"sentences": sentences, "data": () if sentences else model.dev}
    probe = ProbeSpec.parse({"figure": figure, "model": Ref(settings.model), **fields})
    specs.add(f"{figure}.probe", probe)
