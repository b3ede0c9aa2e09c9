"""What a model's spec must satisfy beyond its own fields, checked before the first job."""

from pbdmt.errors import PbdmtError, at
from pbdmt.study.base import Ref
from pbdmt.study.specs.base import Planning
from pbdmt.study.specs.models import ModelSpec, Transfer
from pbdmt.study.specs.outside_models import MappedEmbeddingSpec, OutsideModelSpec
from pbdmt.study.specs.parts import counterpart, matching, parameter_shapes
from pbdmt.study.specs.public_models import ImportedModelSpec, PublicEmbeddingsSpec
from pbdmt.study.specs.vocabularies import AnyVocabularySpec, TokensSpec
from pbdmt.study.student import Student


def _check_sentences_fit(model: ModelSpec) -> None:
    datasets = model.data + model.dev
    stores = [data.tokens.spec_as(TokensSpec, "token store") for data in datasets]
    longest = max(store.max_tokens for store in stores)
    if model.language_tags:
        longest += 1
    if longest > model.network.max_positions:
        raise PbdmtError(
            f"network.max_positions is {model.network.max_positions}, but sentences may have "
            f"{longest} tokens. Raise it, or lower cleaning.max_tokens."
        )


def _check_objectives_suit(model: ModelSpec) -> None:
    architecture = model.architecture
    first, *others = model.objectives.values()
    first_suits = architecture in first.main_for
    others_suit = all(architecture in other.main_for + other.further_for for other in others)
    if not (first_suits and others_suit):
        kinds = ", ".join(objective.kind for objective in model.objectives.values())
        raise PbdmtError(
            f"the objectives {kinds} do not suit a network {architecture.description}, whose first "
            f"must be {architecture.usual_objective}. See network.layers and decoder_input."
        )


def _check_data_and_schedule(model: ModelSpec) -> None:
    if model.translates:
        target_languages = {data.languages[-1] for data in model.data}
        if len(target_languages) > 1 and not model.language_tags:
            raise PbdmtError("a model with several target languages needs language_tags.")
        if any(len(data.languages) != 2 for data in model.data + model.dev):
            raise PbdmtError("a translation model needs data in two languages.")
    select = model.training.select
    if select in ("bleu", "chrf") and not any(data.text for data in model.dev):
        raise PbdmtError(
            f"training.select is {select}, but this model has no such score. Use loss or last."
        )
    if not model.data and not model.initialise:
        raise PbdmtError("a model needs data, or parts to be put together from.")
    if model.training.average > model.training.validations:
        raise PbdmtError("training.average cannot exceed training.validations.")


def _check_fairseq_can_train(model: ModelSpec) -> None:
    training = model.training
    network = model.network
    main_objective = next(iter(model.objectives.values()))
    keeps_last_weights = training.select == "last" and training.average == 1
    has_plain_decoder = (
        "masked_decoder" not in network.layers
        and main_objective.kind == "cross_entropy"
        and not model.language_tags
    )
    has_extra_parts = network.adapters or network.encoder_head or network.right_to_left
    has_other_batches = training.update_tokens or training.batch_sentences
    needs = {
        "training.optimiser: adamw": training.optimiser == "adamw",
        "training.select: last, and training.average: 1": keeps_last_weights,
        "training.precision: auto or fp32": training.precision in ("auto", "fp32"),
        "the translation objective alone": model.translates and len(model.objectives) == 1,
        "no schedule of that objective": not main_objective.schedule,
        "one training set and one development set": len(model.data) == len(model.dev) == 1,
        "a plain decoder, and no language tags": has_plain_decoder,
        "no adapters, encoder_head or right_to_left": not has_extra_parts,
        "network.position_scale: 1": network.position_scale == 1,
        "no part of Marian, mBART or BART": not network.has_public_conventions,
        "no update_tokens or batch_sentences": not has_other_batches,
        "the whole schedule as its stage": training.stage == (0, 1),
        "no training.patience or subword_dropout": not training.patience
        and not training.subword_dropout,
        "no `initialise` or `freeze`": not model.initialise and not model.freeze,
    }
    if unmet := [need for need, is_met in needs.items() if not is_met]:
        raise PbdmtError(f"fairseq needs {'; '.join(unmet)}.")


def _parent(model: Ref) -> ModelSpec:
    """Return a model's spec, or as much of one as decides its parameters' shapes."""
    spec = model.spec
    if isinstance(spec, MappedEmbeddingSpec):
        original = _parent(spec.model)
        return original.with_changes({"vocabularies": {spec.side: spec.vocabulary}})
    if isinstance(spec, OutsideModelSpec | ImportedModelSpec):
        return ModelSpec.model_construct(network=spec.network, vocabularies=spec.vocabularies)
    if isinstance(spec, PublicEmbeddingsSpec):
        vocabularies = {"source": spec.vocabulary, "target": spec.vocabulary}
        return ModelSpec.model_construct(network=spec.network, vocabularies=vocabularies)
    return model.spec_as(ModelSpec, "model")


def _check_transfer(child: ModelSpec, transfer: Transfer) -> None:
    parent = _parent(transfer.model)
    child_shapes = parameter_shapes(child)
    parent_shapes = parameter_shapes(parent)
    for name in matching(child_shapes, transfer.parts):
        parent_name = counterpart(name, parent_shapes, parent.translates)
        shape = child_shapes[name]
        parent_shape = parent_shapes.get(parent_name, ())
        # An embedding's shape is its vocabulary's name and its width. `rows` may bridge the former.
        is_embedding = name.startswith("embeddings.")
        fits = parent_shape[1:] == shape[1:] if is_embedding else parent_shape == shape
        if not fits:
            raise PbdmtError(
                f"it has no {parent_name} of shape {list(shape)}. Exclude it with '!{name}'."
            )
        if is_embedding and transfer.rows == "same":
            vocabulary = shape[0]
            parent_vocabulary = parent_shape[0]
            # The vocabulary of a model from outside is no spec, and has no key.
            if getattr(vocabulary, "key", "") != getattr(parent_vocabulary, "key", None):
                raise PbdmtError(
                    f"{name} is of {vocabulary}, and its {parent_name} is of {parent_vocabulary}. "
                    f"Exclude it with '!{name}', or say how `rows` match."
                )


def _check_something_learns(model: ModelSpec) -> None:
    parameters = parameter_shapes(model)
    if len(matching(parameters, model.freeze)) == len(parameters):
        raise PbdmtError("every parameter is frozen, so there is nothing to train.")


def checked_model(model: ModelSpec, planning: Planning) -> ModelSpec:
    """Return the model as it will run: cut to the budget, and with its objectives completed."""
    for side in ("source", "target"):
        if side not in model.vocabularies:
            raise PbdmtError(f"it has no {side} vocabulary.")
        model.vocabularies[side].spec_as(AnyVocabularySpec, "vocabulary")
    _check_sentences_fit(model)
    _check_objectives_suit(model)
    _check_data_and_schedule(model)
    student = Student(model, planning)
    objectives = {}
    for name, objective in model.objectives.items():
        with at(f"objectives.{name}"):
            objective.check(student)
            objectives[name] = objective.completed(student)
    if model.toolkit == "fairseq":
        _check_fairseq_can_train(model)
    for transfer in model.initialise:
        with at(f"cannot initialise from {transfer.model}"):
            _check_transfer(model, transfer)
    with at("freeze"):
        _check_something_learns(model)
    return model.with_changes(
        objectives=objectives,
        training=model.training.scaled(planning.budget),
        trials=tuple(trial.with_changes(settings=trial.model.spec) for trial in model.trials),
    )
