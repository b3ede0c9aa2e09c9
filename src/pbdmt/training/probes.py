"""What the paper's figures show of a trained language model, as `probe.json`."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pbdmt.batching.examples import Examples, pack
from pbdmt.batching.order import every_batch
from pbdmt.errors import PbdmtError
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import write_json
from pbdmt.hardware import autocast, best_device, describe_run, matmul_type, stopwatch_for
from pbdmt.networks.masked_lm import MaskedLM, Text
from pbdmt.networks.stored import Model
from pbdmt.objectives.output_loss import logit_chunks
from pbdmt.objectives.self_distillation import choose_targets
from pbdmt.study.specs.teachers import ProbeSpec

SHOWN_EXAMPLES = 4
MATRIX_CANDIDATES = 200
"""The mask matrix shows the shortest of so many examples."""
MATRIX_MASK_RATIO = 0.2
TIMED_BATCHES = 4
TIMED_BATCH_TOKENS = 2048
TIMED_ROUNDS = 3


# The examples that a figure shows


def _encode_example(model: Model, sides: Sequence[tuple[str, str]]) -> Text:
    """Encode a sentence or a pair that the study spells out, as (language, line) for each side."""
    languages = [language for language, _ in sides]
    ids = [np.array(model.source.encode(line, language)) for language, line in sides]
    tags = 1 if model.config.language_tags else 0
    if max(map(len, ids)) + tags > model.config.network.max_positions:
        raise PbdmtError("one of the figure's sentences is over network.max_positions. Shorten it.")
    if len(sides) == 1:  # a single sentence has an empty target in its own language
        languages.append(languages[0])
        ids.append(np.array([], dtype=np.int64))
    source = pack(model, 0, ids[0], np.array([len(ids[0])]), [languages[0]])
    target = pack(model, 1, ids[1], np.array([len(ids[1])]), [languages[1]])
    language_ids = [model.config.languages.index(language) for language in languages]
    return Text.of(source, target, torch.tensor([language_ids], device=model.device))


def _shown_examples(spec: ProbeSpec, inputs: Inputs, model: Model) -> list[Text]:
    """Return the study's own sentences, or else evenly spaced ones from its data."""
    if spec.sentences:
        return [_encode_example(model, sides) for sides in spec.sentences]
    examples = Examples(spec.data, inputs, model)
    wanted = MATRIX_CANDIDATES if spec.figure == "mask_matrix" else SHOWN_EXAMPLES
    numbers = np.linspace(0, len(examples) - 1, min(len(examples), wanted), dtype=np.int64)
    if spec.figure == "mask_matrix":
        shortest = examples.lengths(numbers).sum(1).argmin()
        numbers = numbers[[shortest]]
    return [examples.batch(np.array([n])).as_text(model.config.languages) for n in numbers]


# mask_matrix: which token sees which in pretraining


def _mask_matrix(model: Model, lm: MaskedLM, text: Text) -> dict[str, Any]:
    every_token = torch.ones(len(text.tokens), dtype=torch.bool)
    is_target = choose_targets(every_token, MATRIX_MASK_RATIO)
    longer, visible, _ = lm.with_masks(text, is_target)
    parts = ["target" if chosen else "context" for chosen in is_target.tolist()]
    parts += ["mask"] * parts.count("target")
    return {
        "tokens": [model.source.tokens[index] for index in longer.tokens.tolist()],
        "parts": parts,
        "visible": visible[0, 0].int().tolist(),
    }


# token_probabilities: what one pass gives each real token


def _starts_word(model: Model, pieces: Sequence[str]) -> list[bool]:
    """Say of each subword whether a space goes before it."""
    segmenter = model.source.segmenter
    starts = [segmenter.opens_word(piece) for piece in pieces]
    for index, previous in enumerate(pieces[:-1], start=1):
        if segmenter.closes_word(previous):
            starts[index] = True
    return starts


def _rounded(probabilities: Tensor) -> list[float]:
    return probabilities.double().round(decimals=4).tolist()


def _token_probabilities(model: Model, lm: MaskedLM, text: Text) -> Iterator[dict[str, Any]]:
    """Yield the figure's data for the source, and for the target if there is one."""
    logits = lm.one_pass(text) @ lm.embedding.T  # [N, V]
    real_token_logits = logits.gather(1, text.tokens[:, None])[:, 0]
    sigmoid = real_token_logits.sigmoid()
    softmax = (real_token_logits - logits.logsumexp(1)).exp()
    first_word = 1 if model.config.language_tags else 0
    for is_source in (True, False):
        side_rows = (text.in_source == is_source).nonzero()[:, 0].tolist()
        rows = side_rows[first_word:-1]  # without the tag and the end mark
        if not rows:
            continue
        pieces = [model.source.tokens[index] for index in text.tokens[rows].tolist()]
        yield {
            "language": model.config.languages[int(text.languages[rows[0]])],
            "first": is_source,
            "tokens": [piece.lstrip("▁").removesuffix("@@") for piece in pieces],
            "spaced": _starts_word(model, pieces),
            "sigmoid": _rounded(sigmoid[rows]),
            "softmax": _rounded(softmax[rows]),
        }


# global_distillation: the time that it takes to give every token a distribution


def _compute_distributions(lm: MaskedLM, h: Tensor) -> None:
    for logits in logit_chunks(h, lm.embedding):
        logits.softmax(1)


def _in_one_pass(lm: MaskedLM, text: Text) -> None:
    _compute_distributions(lm, lm.one_pass(text))


def _in_masked_passes(passes: int, lm: MaskedLM, text: Text) -> None:
    """Share the positions out at random, so that each is masked in one of the passes."""
    pass_of_token = torch.randperm(len(text.tokens)) % passes
    for number in range(passes):
        h_theta, _ = lm.masked_pass(text, pass_of_token == number)
        _compute_distributions(lm, h_theta)


def _speeds(spec: ProbeSpec, inputs: Inputs, model: Model, lm: MaskedLM) -> dict[str, Any]:
    device = model.device
    dtype = matmul_type("auto", device)
    batches = list(every_batch(Examples(spec.data, inputs, model), TIMED_BATCH_TOKENS))
    evenly_spaced = batches[:: math.ceil(len(batches) / TIMED_BATCHES)]
    texts = [batch.as_text(model.config.languages) for batch in evenly_spaced]

    def seconds_of(method: Callable[[MaskedLM, Text], None]) -> float:
        watch = stopwatch_for(device)
        with autocast(device, dtype):
            for text in texts:
                method(lm, text)
        torch.get_device_module(device).synchronize()
        return watch.seconds

    pass_counts = [math.ceil(1 / ratio) for ratio in spec.mask_ratios]
    methods: list[Callable[[MaskedLM, Text], None]] = [_in_one_pass]
    methods += [partial(_in_masked_passes, passes) for passes in pass_counts]
    # The methods take turns, so that a slow spell of the machine hits them all.
    rounds = [list(map(seconds_of, methods)) for _ in range(TIMED_ROUNDS)]
    one_pass_seconds, *masked_seconds = map(median, zip(*rounds, strict=True))
    masked = zip(spec.mask_ratios, pass_counts, masked_seconds, strict=True)
    return {
        **describe_run(device, dtype, seconds=sum(map(sum, rounds))),
        "tokens": sum(len(text.tokens) for text in texts),
        "one_pass_seconds": one_pass_seconds,
        "masked": [
            {"ratio": ratio, "passes": passes, "seconds": seconds}
            for ratio, passes, seconds in masked
        ],
    }


@torch.no_grad()
def probe_teacher(spec: ProbeSpec, inputs: Inputs, out: Path) -> None:
    model = Model.load(inputs[spec.model], best_device())
    lm = model.network
    assert isinstance(lm, MaskedLM)
    torch.manual_seed(0)
    if spec.figure == "global_distillation":
        measured = _speeds(spec, inputs, model, lm)
    elif spec.figure == "mask_matrix":
        measured = _mask_matrix(model, lm, _shown_examples(spec, inputs, model)[0])
    else:
        measured = {"sides": []}
        for text in _shown_examples(spec, inputs, model):
            measured["sides"] += _token_probabilities(model, lm, text)
    write_json(out / "probe.json", {"model": spec.model, **measured})
