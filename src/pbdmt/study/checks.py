"""What a model's spec must satisfy beyond its own fields, checked before the first job."""

from collections.abc import Mapping
from typing import TypeVar

from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.study.specs import (
    BidirectionalDistillation,
    CrossEntropy,
    ModelSpec,
    SelfDistilledMasking,
    Spec,
    TeacherCacheSpec,
    TokensSpec,
    VocabularySpec,
)

S = TypeVar("S", bound=Spec)


def lookup(specs: Mapping[str, Spec], name: str, kind: type[S], what: str) -> S:
    if not isinstance(spec := specs.get(name), kind):
        raise unknown(what, str(name), (n for n, s in specs.items() if isinstance(s, kind)))
    return spec


def _longest(model: ModelSpec, specs: Mapping[str, Spec]) -> int:
    stores = (lookup(specs, d.tokens, TokensSpec, "token store") for d in model.data + model.dev)
    return max(store.max_tokens for store in stores)


def _check_distillation(
    model: ModelSpec, loss: BidirectionalDistillation, specs: Mapping[str, Spec]
) -> None:
    layers = model.network.layers[loss.stack]
    if not 1 <= abs(loss.layer) <= layers:
        raise PbdmtError(
            f"there is no layer {loss.layer} in the {layers}-layer {loss.stack}. "
            f"Set distillation.layer between 1 and {layers}."
        )
    name = loss.teacher
    if isinstance(cache := specs.get(name), TeacherCacheSpec):
        if cache.data != model.data:
            raise PbdmtError(f"the cache {name} is of other data. Name {cache.teacher} instead.")
        name = cache.teacher
    teacher = lookup(specs, name, ModelSpec, "teacher")
    if teacher.translates or not set(model.languages) <= set(teacher.languages):
        raise PbdmtError(f"{name} is not a language model of {' and '.join(model.languages)}.")
    if set(teacher.vocabularies.values()) != set(model.vocabularies.values()):
        raise PbdmtError(f"{name} has another vocabulary than its student.")


def _check_fairseq(model: ModelSpec) -> None:
    training = model.training
    needs = {
        "training.optimiser: adamw": training.optimiser == "adamw",
        "training.select: last, and training.average: 1": (training.select, training.average)
        == ("last", 1),
        "training.precision: auto or fp32": training.precision != "bf16",  # there it means a TPU
        "the translation objective alone": model.translates and len(model.objectives) == 1,
        "one training set and one development set": len(model.data) == len(model.dev) == 1,
        "no `initialise` or `freeze`": not model.initialise and not model.freeze,
    }
    if unmet := [need for need, met in needs.items() if not met]:
        raise PbdmtError(f"fairseq needs {'; '.join(unmet)}.")


def check_model(model: ModelSpec, specs: Mapping[str, Spec]) -> None:
    for side in ("source", "target"):
        lookup(specs, model.vocabularies.get(side, ""), VocabularySpec, f"{side} vocabulary")
    if (longest := _longest(model, specs)) > model.network.max_positions:
        raise PbdmtError(
            f"network.max_positions is {model.network.max_positions}, but sentences may have "
            f"{longest} tokens. Raise it, or lower cleaning.max_tokens."
        )
    main = CrossEntropy if model.translates else SelfDistilledMasking
    first, *others = model.objectives.values()
    allowed = (main, BidirectionalDistillation) if model.translates else main
    if not isinstance(first, main) or not all(isinstance(other, allowed) for other in others):
        kinds = ", ".join(objective.kind for objective in model.objectives.values())
        shape = "with a decoder" if model.translates else "without a decoder"
        raise PbdmtError(
            f"the objectives {kinds} do not suit a network {shape}, whose first must be "
            f"{main().kind}. See network.layers."
        )
    if model.translates and any(len(d.languages) != 2 for d in model.data + model.dev):
        raise PbdmtError("a translation model needs data in two languages.")
    if model.training.select == "bleu" and not any(data.text for data in model.dev):
        raise PbdmtError("training.select is bleu, but this model has no BLEU. Use loss or last.")
    if model.training.average > model.training.validations:
        raise PbdmtError("training.average cannot exceed training.validations.")
    for name, objective in model.objectives.items():
        if isinstance(objective, BidirectionalDistillation):
            with at(f"objectives.{name}"):
                _check_distillation(model, objective, specs)
    if model.toolkit == "fairseq":
        _check_fairseq(model)
    for transfer in model.initialise:
        lookup(specs, transfer.model, ModelSpec, "model to initialise from")
