"""The systems of one direction: a Transformer, and the language model that teaches it."""

from collections.abc import Mapping, Sequence

from pbdmt.experiments.data.bilingual import Bitext
from pbdmt.experiments.data.training_text import cleaned_text, token_store
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.base import base_translator, self_distilled_lm
from pbdmt.study.base import Ref
from pbdmt.study.objectives.base import Objective
from pbdmt.study.settings.study import Study
from pbdmt.study.specs.models import Dataset, ModelSpec
from pbdmt.study.specs.teachers import TeacherCacheSpec
from pbdmt.study.tables import Row, row_by_directions

TRANSFORMER = "Transformer"


def transformer(study: Study, data: Bitext, **objectives: Objective) -> ModelSpec:
    """Return the study's translator on this data, with any further objectives."""
    model = base_translator(study, data.vocabulary, data.vocabulary, [data.train], [data.dev])
    return model.with_changes(objectives=model.objectives | objectives)


def bilingual_lm(specs: Specs, data: Bitext, monolingual: Mapping[str, Sequence[str]]) -> ModelSpec:
    """Return a self-distilled LM of the training pairs, and of either language's further text."""
    datasets = [data.train]
    for language in data.train.languages:
        if language in monolingual:
            text = cleaned_text(specs, monolingual[language], [language])
            tokens = token_store(specs, text, {language: data.vocabulary})
            datasets.append(Dataset(tokens=tokens, languages=(language,)))
    return self_distilled_lm(specs.study, data.vocabulary, datasets, [data.dev])


def bilingual_teacher(specs: Specs, data: Bitext) -> Ref:
    """Add the direction's teacher, which also reads the study's `language_model.monolingual`."""
    settings = specs.study.language_model
    monolingual = settings.monolingual if settings else {}
    return specs.add(f"lm-{data.direction}", bilingual_lm(specs, data, monolingual))


def cached_if_asked(specs: Specs, teacher: Ref, data: Bitext) -> Ref:
    """Return a cache of the teacher's outputs if the study asks for one, or else the teacher."""
    settings = specs.study.distillation.cache
    if settings is None:
        return teacher
    cache = TeacherCacheSpec(teacher=teacher, data=(data.train,), cache=settings)
    return specs.add(f"{teacher}.cache", cache)


def bilingual_row(specs: Specs, data: Bitext, system: str, name: str, model: ModelSpec) -> Row:
    """Add a model as `<name>-<direction>`, and return its row, which is labelled `system`."""
    reference = specs.add(f"{name}-{data.direction}", model)
    return row_by_directions(system, {data.direction: reference})
