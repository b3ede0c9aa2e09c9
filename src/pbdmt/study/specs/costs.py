"""What a model will cost, from its spec alone. FLOPs are those of matrix products."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import Self

from pbdmt.errors import PbdmtError
from pbdmt.study.base import Ref, inputs_in
from pbdmt.study.model_settings import Network
from pbdmt.study.objectives.base import LEARNING_PASSES
from pbdmt.study.specs.base import SENTENCE_TOKENS, Cost, Spec
from pbdmt.study.specs.models import Dataset, ModelSpec
from pbdmt.study.specs.parts import parameter_shapes
from pbdmt.study.specs.vocabularies import AnyVocabularySpec

PROCESS_BYTES = 450e6
"""Python, torch and the chunks of the output loss."""
FILL = 0.9
"""The share of a side's token budget that is text, and not padding or unused."""


def cost(spec: Spec) -> Cost:
    return _model_cost(spec) if isinstance(spec, ModelSpec) else spec.cost()


def total(costs: Iterable[Cost]) -> Cost:
    return Cost(*(sum(values) for values in zip(*costs, strict=True)))


def entries(vocabulary: Ref) -> int:
    return vocabulary.spec_as(AnyVocabularySpec, "vocabulary").expected_entries


def parameters(model: ModelSpec) -> int:
    count = 0
    for shape in parameter_shapes(model).values():
        # An embedding's first size is given as its vocabulary.
        count += prod(entries(size) if isinstance(size, Ref) else size for size in shape)
    return count


def is_small(model: ModelSpec) -> bool:
    """Whether training it leaves most of a GPU idle, and most of its memory free."""
    has_small_updates = model.training.batch_tokens <= 4096 and model.training.micro_batches == 1
    return has_small_updates and parameters(model) <= 10_000_000


def peak_bytes(model: ModelSpec) -> float:
    """Estimate the most memory that training takes on one device. A test checks it against runs."""
    network, training = model.network, model.training
    # Weights, gradients, the optimiser's two moments, and a copy for an update or a checkpoint.
    of_weights = 5 * 4 * parameters(model)
    teachers = {ref for ref in inputs_in(model.objectives) if isinstance(ref.spec, ModelSpec)}
    of_teachers = sum(4 * parameters(ref.spec_as(ModelSpec, "model")) for ref in teachers)

    def kept_by_a_layer(attentions: int) -> int:
        """The numbers of one token that the backward pass needs."""
        return (3 + 8 * attentions) * network.width + 2 * network.feed_forward

    slots = network.upsampling if network.decoder_input == "upsampled" else 1
    decoder_layers = sum(count for stack, count in network.layers.items() if stack != "encoder")
    numbers = network.layers["encoder"] * kept_by_a_layer(1) * (1 if model.translates else 2)
    numbers += decoder_layers * slots * kept_by_a_layer(2)
    return PROCESS_BYTES + of_weights + of_teachers + 4 * numbers * training.batch_tokens


def require_memory(jobs: Iterable[Ref], available: float, machine: str) -> None:
    for job in jobs:
        if isinstance(job.spec, ModelSpec) and (needed := peak_bytes(job.spec)) > available:
            raise PbdmtError(
                f"{job} needs about {needed / 1e9:.1f} GB, and {machine} has "
                f"{available / 1e9:.1f}. Take a smaller model, a lower training.batch_tokens, "
                "or a larger machine."
            )


def _share_of_examples(model: ModelSpec, monolingual: Sequence[Dataset]) -> float:
    """The share of the model's examples that come from these monolingual datasets."""
    if not monolingual:
        return 0.0
    if len(monolingual) == len(model.data):
        return 1.0
    if model.sampling.monolingual_share:
        return model.sampling.monolingual_share
    all_lines = [data.tokens.spec.expected_lines() for data in model.data]
    if not all(all_lines):
        return 0.5  # the study gives neither the share nor the corpora's sizes
    return sum(data.tokens.spec.expected_lines() for data in monolingual) / sum(all_lines)


def _monolingual_share(model: ModelSpec) -> float:
    return _share_of_examples(model, [data for data in model.data if not data.parallel])


def _layer_flops(network: Network, attentions: int) -> float:
    """One token's forward pass through a layer. A product with an m x n matrix takes 2mn."""
    width = network.width
    is_language_model = "decoder" not in network.layers
    keys = 2 * SENTENCE_TOKENS if is_language_model else SENTENCE_TOKENS  # it reads whole pairs
    projections = 4 * 2 * width * width  # q, k, v and the output
    attending = 2 * 2 * width * keys  # the scores, and the sum of values
    feed_forward = 2 * 2 * width * (network.feed_forward + (network.adapters or 0))
    return attentions * (projections + attending) + feed_forward


class FlopsPerToken:
    """One token's forward pass through each part of a model. Objectives cost themselves by it."""

    def __init__(self, model: ModelSpec) -> None:
        self.model = model
        network = model.network
        encoder_layer = _layer_flops(network, attentions=1)
        decoder_layer = _layer_flops(network, attentions=2)  # with one source token's k and v
        self.encoder = network.layers["encoder"] * encoder_layer
        self.decoder = network.layers.get("decoder", 0) * decoder_layer
        self.masked_decoder = network.layers.get("masked_decoder", 0) * decoder_layer
        self.output: float = 2 * network.width * entries(model.vocabularies["target"])
        self.slots = network.upsampling if network.decoder_input == "upsampled" else 1
        self._teachers_used: set[str] = set()

    @classmethod
    def of(cls, model: Ref) -> Self:
        return cls(model.spec_as(ModelSpec, "model"))

    @property
    def monolingual_share(self) -> float:
        return _monolingual_share(self.model)

    def teacher(self, teacher: Ref) -> Self | None:
        """The same for a teacher, or None for its cache."""
        return self.of(teacher) if teacher.spec.is_model else None

    def is_first_use(self, teacher: str) -> bool:
        """True once for each teacher, whose one pass serves all the losses that name it."""
        is_first = teacher not in self._teachers_used
        self._teachers_used.add(teacher)
        return is_first


def flops_per_token(model: ModelSpec) -> float:
    """The FLOPs of training, as the mean for a source and a target token."""
    per_token = FlopsPerToken(model)
    flops = sum(objective.flops(per_token) for objective in model.objectives.values())
    if model.translates:  # a language model's pass is counted by its objective
        flops += LEARNING_PASSES * (per_token.encoder + per_token.slots * per_token.decoder)
    return flops / 2


def _model_cost(model: ModelSpec) -> Cost:
    """Its disk is the finished model's. While it trains, resume state takes seven times that."""
    count = parameters(model)
    if model.adopts_trial:
        return Cost(parameters=count)
    steps: float = model.own_steps
    if model.lengthen_for_monolingual:
        steps /= 1 - _monolingual_share(model)
    without_target = [data for data in model.data if len(data.languages) == 1]
    sides = 2 - _share_of_examples(model, without_target)
    tokens = steps * model.training.micro_batches * model.training.batch_tokens * FILL * sides
    tokens *= 1 + model.training.subword_dropout  # subwords are cut after a batch is filled
    return Cost(
        parameters=count,
        tokens=tokens,
        flops=tokens * flops_per_token(model),
        disk_bytes=4 * count,  # fp32
    )
