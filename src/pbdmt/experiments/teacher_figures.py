"""Figures 3 and 5 of the paper, which look inside one language model."""

from pbdmt.errors import PbdmtError, unknown
from pbdmt.experiments.named_specs import Specs
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.teachers import ProbeSpec
from pbdmt.study.table_settings import TeacherFigure


def _self_distilled_lms(specs: Specs) -> dict[str, ModelSpec]:
    return {
        name: spec
        for name, ref in specs.named.items()
        if isinstance(spec := ref.spec, ModelSpec)
        and not spec.translates
        and spec.network.self_distilling
    }


def add_teacher_figure(specs: Specs, figure: str, settings: TeacherFigure) -> None:
    """Add the probe that measures what the figure shows, of a teacher that some table has."""
    teachers = _self_distilled_lms(specs)
    if settings.model not in teachers:
        raise unknown("language model", settings.model, teachers)
    teacher = teachers[settings.model]
    for example in settings.sentences:
        for language, text in example.items():
            if language not in teacher.languages:
                raise unknown("language", language, teacher.languages)
            if not text.strip():
                raise PbdmtError("one of the sentences is empty.")
    probe = ProbeSpec.parse(
        {
            "figure": figure,
            "model": specs.named[settings.model],
            "sentences": [tuple(example.items()) for example in settings.sentences],
            "data": () if settings.sentences else teacher.dev,
        }
    )
    specs.add(f"{figure}.probe", probe)
