"""What a model's spec must satisfy beyond its own fields, checked before the first job."""

from collections.abc import Mapping
from typing import TypeVar

from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.study.noises import DualMasking
from pbdmt.study.objectives import (
    BidirectionalDistillation,
    ConditionalMasking,
    ConfidenceDistillation,
    Contrastive,
    CrossEntropy,
    Ctc,
    LengthPrediction,
    Masking,
    MultiDistillation,
    Objective,
    OwnObjective,
    RDrop,
    RealTokens,
    Reconstruction,
    SelfDistilledMasking,
)
from pbdmt.study.parts import counterpart, matching, parameter_shapes
from pbdmt.study.specs import (
    GrownVocabularySpec,
    MappedEmbeddingSpec,
    ModelSpec,
    OutsideModelSpec,
    ReleasedVocabularySpec,
    Spec,
    TeacherCacheSpec,
    TokensSpec,
    Transfer,
    VocabularySpec,
)

S = TypeVar("S", bound=Spec)


def lookup(specs: Mapping[str, Spec], name: str, kind: type[S], what: str) -> S:
    if not isinstance(spec := specs.get(name), kind):
        raise unknown(what, str(name), (n for n, s in specs.items() if isinstance(s, kind)))
    return spec


def _longest(model: ModelSpec, specs: Mapping[str, Spec]) -> int:
    stores = (lookup(specs, d.tokens, TokensSpec, "token store") for d in model.data + model.dev)
    return max(store.max_tokens for store in stores) + model.language_tags


def _check_same_tokens(model: ModelSpec, teacher: ModelSpec, name: str) -> None:
    if set(teacher.vocabularies.values()) != set(model.vocabularies.values()):
        raise PbdmtError(f"{name} has another vocabulary than its student.")
    if teacher.network.right_to_left:
        raise PbdmtError(f"{name} writes right_to_left, and its student does not.")
    if teacher.language_tags != model.language_tags:
        raise PbdmtError(f"{name} and its student must agree on language_tags.")
    if teacher.network.max_positions < model.network.max_positions and model.language_tags:
        raise PbdmtError(f"{name} has a lower network.max_positions than its student.")


def _check_layer(model: ModelSpec, loss: BidirectionalDistillation | RealTokens) -> None:
    if loss.stack == "decoder" and model.network.decoder_input != "shifted":
        raise PbdmtError("the decoder loss needs a decoder whose input is shifted.")
    layers = model.network.layers[loss.stack]
    if not 1 <= abs(loss.layer) <= layers:
        raise PbdmtError(
            f"there is no layer {loss.layer} in the {layers}-layer {loss.stack}. "
            f"Set distillation.layer between 1 and {layers}."
        )


def _check_distillation(
    model: ModelSpec, loss: BidirectionalDistillation, specs: Mapping[str, Spec]
) -> None:
    _check_layer(model, loss)
    name = loss.teacher
    if isinstance(cache := specs.get(name), TeacherCacheSpec):
        if cache.data != model.data:
            raise PbdmtError(f"the cache {name} is of other data. Name {cache.teacher} instead.")
        if loss.mask_ratio or model.language_tags or any(data.switching for data in model.data):
            raise PbdmtError(
                f"a cache cannot follow masks, tags or substitution. Name {cache.teacher} instead."
            )
        name = cache.teacher
    teacher = lookup(specs, name, ModelSpec, "teacher")
    if (
        teacher.translates
        or not (teacher.network.self_distilling or teacher.network.language_embeddings)
        or not set(model.languages) <= set(teacher.languages)
    ):
        raise PbdmtError(f"{name} is not a language model of {' and '.join(model.languages)}.")
    _check_same_tokens(model, teacher, name)


def _check_noise(model: ModelSpec, loss: Reconstruction) -> None:
    network = model.network
    for data in model.data + model.dev:
        if not data.noise:
            raise PbdmtError("every dataset needs a noise, the development sets too.")
        needed = "masked" if isinstance(data.noise, DualMasking) else "shifted"
        if network.decoder_input != needed or network.right_to_left:
            raise PbdmtError(
                f"{data.noise.kind} needs network.decoder_input: {needed}, and no right_to_left."
            )
    if loss.encoder_weight and not network.encoder_head:
        raise PbdmtError("encoder_weight needs network.encoder_head.")


def _check_objective(model: ModelSpec, loss: Objective, specs: Mapping[str, Spec]) -> None:
    match loss:
        case BidirectionalDistillation():
            _check_distillation(model, loss, specs)
        case MultiDistillation():
            for direction, name in loss.teachers.items():
                teacher = lookup(specs, name, ModelSpec, "teacher")
                if (
                    direction not in teacher.directions
                    or teacher.network.decoder_input != "shifted"
                ):
                    raise PbdmtError(f"{name} does not translate {direction} from left to right.")
                _check_same_tokens(model, teacher, name)
        case ConfidenceDistillation():
            teacher = lookup(specs, loss.teacher, ModelSpec, "teacher")
            if "masked_decoder" not in teacher.network.layers:
                raise PbdmtError(f"{loss.teacher} has no masked_decoder to teach with.")
            _check_same_tokens(model, teacher, loss.teacher)
        case RealTokens():
            _check_layer(model, loss)
        case Reconstruction():
            _check_noise(model, loss)
        case Contrastive():
            if len(set(model.vocabularies.values())) > 1 or not model.network.share_embeddings:
                raise PbdmtError("the encoder reads targets too, so embeddings must be shared.")


_Kinds = tuple[type[Objective], ...]


def _suitable(model: ModelSpec) -> tuple[str, _Kinds, _Kinds]:
    """The network in words, what its first objective may be, and what else the others."""
    if not model.translates:
        return (
            "without a decoder",
            (SelfDistilledMasking if model.network.self_distilling else Masking,),
            (),
        )
    if any(data.noise for data in model.data):
        return "that learns from noise", (Reconstruction,), ()
    shared: _Kinds = (BidirectionalDistillation, RealTokens, Contrastive)
    if model.network.decoder_input == "masked":
        return "with a masked decoder", (ConditionalMasking,), (*shared, LengthPrediction)
    if model.network.decoder_input == "upsampled":
        return "with an upsampled decoder", (Ctc,), shared
    if "masked_decoder" in model.network.layers:
        shared += (ConditionalMasking,)
    if model.network.right_to_left:  # teachers read and write from the left
        return "that writes right_to_left", (CrossEntropy, RDrop), (OwnObjective,)
    main = CrossEntropy, RDrop, MultiDistillation, ConfidenceDistillation
    return "with a decoder", main, (*shared, OwnObjective)


def _check_kinds(model: ModelSpec) -> None:
    shape, main, further = _suitable(model)
    first, *others = model.objectives.values()
    if not isinstance(first, main) or not all(isinstance(o, main + further) for o in others):
        kinds = ", ".join(objective.kind for objective in model.objectives.values())
        raise PbdmtError(
            f"the objectives {kinds} do not suit a network {shape}, whose first must be "
            f"{main[0].model_fields['kind'].default}. See network.layers and decoder_input."
        )
    if main == (ConditionalMasking,) and not any(isinstance(o, LengthPrediction) for o in others):
        raise PbdmtError("a masked decoder cannot translate without an objective of kind length.")


def _check_fairseq(model: ModelSpec) -> None:
    training = model.training
    needs = {
        "training.optimiser: adamw": training.optimiser == "adamw",
        "training.select: last, and training.average: 1": (training.select, training.average)
        == ("last", 1),
        "training.precision: auto or fp32": training.precision in ("auto", "fp32"),
        "the translation objective alone": model.translates and len(model.objectives) == 1,
        "one training set and one development set": len(model.data) == len(model.dev) == 1,
        "a plain decoder, and no language tags": "masked_decoder" not in model.network.layers
        and isinstance(next(iter(model.objectives.values())), CrossEntropy)
        and not model.language_tags,
        "no adapters, encoder_head or right_to_left": not (
            model.network.adapters or model.network.encoder_head or model.network.right_to_left
        ),
        "no update_tokens or batch_sentences": not (
            training.update_tokens or training.batch_sentences
        ),
        "the whole schedule as its stage": training.stage == (0, 1),
        "no `initialise` or `freeze`": not model.initialise and not model.freeze,
    }
    if unmet := [need for need, met in needs.items() if not met]:
        raise PbdmtError(f"fairseq needs {'; '.join(unmet)}.")


def _as_model(name: str, specs: Mapping[str, Spec]) -> ModelSpec:
    if isinstance(mapped := specs.get(name), MappedEmbeddingSpec):
        return _as_model(mapped.model, specs).with_changes(
            {"vocabularies": {mapped.side: mapped.vocabulary}}
        )
    if isinstance(outside := specs.get(name), OutsideModelSpec):  # all that decides its shapes
        return ModelSpec.model_construct(network=outside.network, vocabularies=outside.vocabularies)
    return lookup(specs, name, ModelSpec, "model")


def _check_transfer(model: ModelSpec, transfer: Transfer, specs: Mapping[str, Spec]) -> None:
    parent = _as_model(transfer.model, specs)
    own, theirs = parameter_shapes(model), parameter_shapes(parent)
    for name in matching(own, transfer.parts):
        other = counterpart(name, theirs, parent.translates)
        fixed = slice(name.startswith("embeddings."), None)
        if other not in theirs or theirs[other][fixed] != own[name][fixed]:
            raise PbdmtError(
                f"it has no {other} of shape {list(own[name])}. Exclude it with '!{name}'."
            )
        if (
            fixed.start
            and transfer.rows == "same"
            and specs[str(own[name][0])] != specs.get(str(theirs[other][0]))
        ):
            raise PbdmtError(
                f"{name} is of {own[name][0]}, and its {other} is of {theirs[other][0]}. "
                f"Exclude it with '!{name}', or say how `rows` match."
            )


def check_model(model: ModelSpec, specs: Mapping[str, Spec]) -> None:
    for side in ("source", "target"):
        name = model.vocabularies.get(side, "")
        if not isinstance(specs.get(name), ReleasedVocabularySpec | GrownVocabularySpec):
            lookup(specs, name, VocabularySpec, f"{side} vocabulary")
    if (longest := _longest(model, specs)) > model.network.max_positions:
        raise PbdmtError(
            f"network.max_positions is {model.network.max_positions}, but sentences may have "
            f"{longest} tokens. Raise it, or lower cleaning.max_tokens."
        )
    _check_kinds(model)
    targets = {data.languages[-1] for data in model.data}
    if model.translates and len(targets) > 1 and not model.language_tags:
        raise PbdmtError("a model with several target languages needs language_tags.")
    if model.translates and any(len(d.languages) != 2 for d in model.data + model.dev):
        raise PbdmtError("a translation model needs data in two languages.")
    if model.training.select == "bleu" and not any(data.text for data in model.dev):
        raise PbdmtError("training.select is bleu, but this model has no BLEU. Use loss or last.")
    if not model.data and not model.initialise:
        raise PbdmtError("a model needs data, or parts to be put together from.")
    if model.training.average > model.training.validations:
        raise PbdmtError("training.average cannot exceed training.validations.")
    for name, objective in model.objectives.items():
        with at(f"objectives.{name}"):
            _check_objective(model, objective, specs)
    if model.toolkit == "fairseq":
        _check_fairseq(model)
    for transfer in model.initialise:
        with at(f"cannot initialise from {transfer.model}"):
            _check_transfer(model, transfer, specs)
    with at("freeze"):
        if len(matching(shapes := parameter_shapes(model), model.freeze)) == len(shapes):
            raise PbdmtError("every parameter is frozen, so there is nothing to train.")
