"""What a plan will cost, from its specs alone. FLOPs are those of matrix products."""

from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import NamedTuple

from pbdmt.study import objectives as kinds
from pbdmt.study.noises import Infilling
from pbdmt.study.parts import parameter_shapes
from pbdmt.study.plan import Plan
from pbdmt.study.recipes import Network
from pbdmt.study.specs import (
    CleanSpec,
    CorpusSpec,
    Dataset,
    GrownVocabularySpec,
    JoinedTextSpec,
    ModelSpec,
    Spec,
    TeacherCacheSpec,
    TokensSpec,
    TranslatedCorpusSpec,
    VocabularySpec,
)

ASSUMED_TFLOPS = 0.3 * 312
"""30% of an A100's peak. It is an aim, not a measurement."""
SENTENCE_TOKENS, SENTENCE_BYTES = 30, 140
FILL = 0.9
"""The share of a side's token budget that is text, not padding or unused."""
RELEASED_ENTRIES = 64_873
"""mRASP's vocabulary, with a mask and a blank."""


class Known(NamedTuple):
    """What an estimate needs of a plan that is not finished yet."""

    specs: Mapping[str, Spec]
    sentences: Mapping[str, int]


class Cost(NamedTuple):
    parameters: int = 0
    tokens: float = 0
    flops: float = 0
    disk_bytes: float = 0

    def gpu_hours(self, tflops: float = ASSUMED_TFLOPS) -> float:
        return self.flops / (tflops * 1e12) / 3600


def total(costs: Iterable[Cost]) -> Cost:
    return Cost(*(sum(values) for values in zip(*costs, strict=True)))


def _model(plan: Plan | Known, name: str) -> ModelSpec:
    spec = plan.specs[name]
    assert isinstance(spec, ModelSpec)
    return spec


def entries(plan: Plan | Known, name: str) -> int:
    vocabulary = plan.specs[name]
    return (
        vocabulary.size
        if isinstance(vocabulary, VocabularySpec | GrownVocabularySpec)
        else RELEASED_ENTRIES
    )


def parameters(plan: Plan | Known, model: ModelSpec) -> int:
    shapes = parameter_shapes(model).values()
    return sum(
        prod(entries(plan, n) if isinstance(n, str) else n for n in shape) for shape in shapes
    )


def is_small(plan: Plan | Known, model: ModelSpec) -> bool:
    """It leaves most of a GPU idle, and of its memory free."""
    training = model.training
    fits = parameters(plan, model) <= 10_000_000 and training.batch_tokens <= 4096
    return fits and training.micro_batches == 1


def _stack(net: Network, stack: str) -> float:
    """One token's forward pass. A decoder's counts the keys and values of one source token."""
    d, attentions = net.width, 1 if stack == "encoder" else 2
    layers = next((count for name, count in net.layers.items() if name == stack), 0)
    keys = SENTENCE_TOKENS * (1 if "decoder" in net.layers else 2)  # a language model reads pairs
    return layers * (
        attentions * (8 * d * d + 4 * d * keys) + 4 * d * (net.feed_forward + (net.adapters or 0))
    )


def flops_per_token(plan: Plan | Known, model: ModelSpec) -> float:
    """The mean for a source and a target token. A pass that learns costs three forward passes."""
    net, size = model.network, entries(plan, model.vocabularies["target"])
    encoder, decoder, output = (
        _stack(net, "encoder"),
        _stack(net, "decoder"),
        2 * net.width * size,
    )
    slots = net.upsampling if net.decoder_input == "upsampled" else 1
    flops, teachers = 3 * (encoder + slots * decoder) * model.translates, set[str]()

    def forward(name: str, *stacks: str) -> float:
        teacher = _model(plan, name).network
        return sum(_stack(teacher, stack) for stack in stacks)

    for loss in model.objectives.values():
        match loss:
            case kinds.SelfDistilledMasking():  # two heads learn, and one is also the target
                flops += 2 * (3 * encoder * (1 + loss.mask_ratio) + 7 * output * loss.mask_ratio)
            case kinds.BidirectionalDistillation():
                read = 1.0  # the share of examples that are taught
                if loss.monolingual == "none":
                    read -= _monolingual_examples(plan, model)
                share = read * (loss.mask_ratio or 1)
                flops += 3 * output * share
                if not isinstance(plan.specs[loss.teacher], TeacherCacheSpec):
                    teacher = _model(plan, loss.teacher).network
                    flops += 2 * teacher.width * size * share
                    if loss.teacher not in teachers:  # one pass serves both losses
                        appended_masks = (loss.mask_ratio or 0) if teacher.self_distilling else 0
                        flops += 2 * read * (1 + appended_masks) * _stack(teacher, "encoder")
                    teachers.add(loss.teacher)
            case kinds.Masking():
                flops += 2 * 3 * (encoder + output * loss.mask_ratio)
            case kinds.Contrastive():
                flops += 3 * encoder
            case kinds.MultiDistillation() if loss.teachers:
                taught = len(loss.teachers) / len(model.directions)
                flops += 3 * output + taught * (
                    output + forward(min(loss.teachers.values()), "encoder", "decoder")
                )
            case kinds.ConfidenceDistillation():
                flops += 4 * output + forward(loss.teacher, "encoder", "masked_decoder")
            case kinds.ConditionalMasking():
                flops += 3 * (_stack(net, "masked_decoder") + output / 2)
            case kinds.Ctc():
                flops += slots * (3 * output + (decoder + output) * bool(loss.glancing))
            case kinds.Reconstruction():  # half of the target is scored, and less of the source
                whole = all(isinstance(data.noise, Infilling) for data in model.data)
                flops += 3 * output * (1 if whole else 0.5 + 0.2 * bool(loss.encoder_weight))
            case kinds.RDrop():  # a second pass, two losses, and their divergence made twice
                flops += 3 * (encoder + decoder) + 14 * output
            case kinds.LengthPrediction():
                pass
            case _:
                flops += 3 * output
    return flops / 2


def _share_of(plan: Plan | Known, model: ModelSpec, monolingual: Sequence[Dataset]) -> float:
    """These datasets' share of the examples; a half if the study gives neither it nor the sizes."""
    if len(monolingual) in (0, len(model.data)):
        return float(bool(monolingual))
    if model.sampling.monolingual_share:
        return model.sampling.monolingual_share
    lines = {data.tokens: sentences(plan, data.tokens) for data in model.data}
    if not all(lines.values()):
        return 0.5
    return sum(lines[d.tokens] for d in monolingual) / sum(lines[d.tokens] for d in model.data)


def _monolingual_examples(plan: Plan | Known, model: ModelSpec) -> float:
    return _share_of(plan, model, [data for data in model.data if not data.parallel])


def model_cost(plan: Plan | Known, model: ModelSpec) -> Cost:
    """Its disk is the finished model's. While it trains, resume state takes seven times that."""
    training, count = model.training, parameters(plan, model)
    if model.adopts_trial:
        return Cost(count)
    sides = 2 - _share_of(plan, model, [data for data in model.data if len(data.languages) == 1])
    steps: float = model.own_steps
    if model.lengthen_for_monolingual:
        steps /= 1 - _monolingual_examples(plan, model)
    tokens = steps * training.micro_batches * training.batch_tokens * FILL * sides
    return Cost(count, tokens, tokens * flops_per_token(plan, model), 4 * count)


def sentences(plan: Plan | Known, name: str) -> float:
    """About how many lines a text has; 0 if the study does not say."""
    match spec := plan.specs[name]:
        case CorpusSpec():
            return plan.sentences[name]
        case CleanSpec():
            parts = (plan.specs[corpus] for corpus in spec.corpora)
            shares = [part.partitions if isinstance(part, CorpusSpec) else 1 for part in parts]
            return sum(sentences(plan, c) / n for c, n in zip(spec.corpora, shares, strict=True))
        case JoinedTextSpec():
            return sum(sentences(plan, shard) for shard in spec.shards)
        case TokensSpec():
            return spec.first or sentences(plan, spec.text)
        case TranslatedCorpusSpec():
            return (spec.first or sentences(plan, spec.text)) / spec.shards
    return 0


def cost(plan: Plan | Known, name: str) -> Cost:
    lines = sentences(plan, name)
    match spec := plan.specs[name]:
        case ModelSpec():
            return model_cost(plan, spec)
        case CorpusSpec():  # with its download, and what that unpacks to
            return Cost(disk_bytes=2 * lines * len(spec.files) * SENTENCE_BYTES)
        case CleanSpec():
            return Cost(disk_bytes=lines * len(spec.languages) * SENTENCE_BYTES)
        case TokensSpec():
            return Cost(disk_bytes=lines * len(spec.vocabularies) * (2 * SENTENCE_TOKENS + 8))
        case TranslatedCorpusSpec():
            forward = flops_per_token(plan, _model(plan, spec.hop.model)) / 3
            flops = lines * 2 * SENTENCE_TOKENS * forward * (1 + spec.decoding.beam) / 2
            return Cost(flops=flops, disk_bytes=2 * lines * SENTENCE_BYTES)
        case TeacherCacheSpec():
            teacher = _model(plan, spec.teacher)
            tokens = 2 * SENTENCE_TOKENS * sum(sentences(plan, data.tokens) for data in spec.data)
            forward = _stack(teacher.network, "encoder") + 2 * teacher.network.width * entries(
                plan, teacher.vocabularies["target"]
            )
            return Cost(flops=tokens * forward, disk_bytes=tokens * spec.cache.entries * 4)
    return Cost()
