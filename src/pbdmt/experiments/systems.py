"""The bilingual systems that tables share, as specs."""

from collections.abc import Mapping, Sequence
from typing import Literal

from pbdmt.errors import PbdmtError
from pbdmt.experiments.data import Bitext, Specs
from pbdmt.study.base import Ref
from pbdmt.study.objectives import (
    BidirectionalDistillation,
    CrossEntropy,
    Objective,
    SelfDistilledMasking,
)
from pbdmt.study.settings import Study
from pbdmt.study.specs import Dataset, Hop, ModelSpec, TeacherCacheSpec
from pbdmt.study.tables import Row


def transformer(study: Study, data: Bitext, **further: Objective) -> ModelSpec:
    settings = study.translator
    return ModelSpec(
        network=settings.network,
        vocabularies={"source": data.vocabulary, "target": data.vocabulary},
        data=(data.train,),
        dev=(data.dev,),
        objectives={
            "translation": CrossEntropy(label_smoothing=settings.label_smoothing),
            **further,
        },
        training=settings.training,
    )


def language_model(
    study: Study, vocabulary: Ref, data: Sequence[Dataset], dev: Sequence[Dataset]
) -> ModelSpec:
    if (settings := study.language_model) is None:
        raise PbdmtError("the PBD rows need a teacher: add `language_model` to the study.")
    masking = SelfDistilledMasking(
        mask_ratio=settings.mask_ratio, self_distillation_weight=settings.self_distillation_weight
    )
    return ModelSpec(
        network=settings.network,
        vocabularies={"source": vocabulary, "target": vocabulary},
        data=tuple(data),
        dev=tuple(pairs.with_changes({"text": None}) for pairs in dev),
        objectives={"masking": masking},
        training=settings.training,
    )


def plain_lm(specs: Specs, data: Bitext, monolingual: Mapping[str, Sequence[str]]) -> ModelSpec:
    """A self-distilled LM of the students' own training pairs, and of any further text."""
    texts = {c: specs.clean(monolingual[c], [c]) for c in data.train.languages if c in monolingual}
    sentences = [
        Dataset(tokens=specs.tokens(text, {c: data.vocabulary}), languages=(c,))
        for c, text in texts.items()
    ]
    return language_model(specs.study, data.vocabulary, [data.train, *sentences], [data.dev])


def bilingual_lm(specs: Specs, data: Bitext) -> Ref:
    texts = specs.study.language_model.monolingual if specs.study.language_model else {}
    return specs.add(f"lm-{data.direction}", plain_lm(specs, data, texts))


def cached(specs: Specs, lm: Ref, data: Bitext) -> Ref:
    """The LM itself, if the study has no cache."""
    if (cache := specs.study.distillation.cache) is None:
        return lm
    return specs.add(f"{lm}.cache", TeacherCacheSpec(teacher=lm, data=(data.train,), cache=cache))


def bilingual_teacher(specs: Specs, data: Bitext) -> Ref:
    return cached(specs, bilingual_lm(specs, data), data)


def pbd(
    study: Study, teacher: Ref, stack: Literal["encoder", "decoder"]
) -> BidirectionalDistillation:
    settings = study.distillation.model_dump(exclude={"cache"})
    return BidirectionalDistillation(stack=stack, teacher=teacher, **settings)


def both_pbd(study: Study, teacher: Ref) -> dict[str, BidirectionalDistillation]:
    return {
        "encoder_pbd": pbd(study, teacher, "encoder"),
        "decoder_pbd": pbd(study, teacher, "decoder"),
    }


def bilingual_row(specs: Specs, data: Bitext, system: str, name: str, model: ModelSpec) -> Row:
    hop = Hop(model=specs.add(f"{name}-{data.direction}", model), direction=data.direction)
    return Row(system=system, chains={data.direction: (hop,)})
