"""What the paper's figures show of a trained language model, as `probe.json`."""

import math
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import torch

from pbdmt.batching.examples import Examples, pack
from pbdmt.batching.order import every_batch
from pbdmt.errors import PbdmtError
from pbdmt.files import Inputs, write_json
from pbdmt.hardware import autocast, best_device, describe_run, matmul_type
from pbdmt.networks.masked_lm import MaskedLM, Text
from pbdmt.networks.stored import Model
from pbdmt.objectives.output_loss import logit_chunks
from pbdmt.objectives.self_distillation import choose_targets
from pbdmt.provenance import Stopwatch
from pbdmt.study.specs import ProbeSpec

SENTENCES, TIMED_BATCHES, ROUNDS = 4, 4, 3
DRAWN_MASK_RATIO = 0.2


def _written(model: Model, sides: Sequence[tuple[str, str]]) -> Text:
    ids = [np.array(model.source.encode(line, code)) for code, line in sides]
    if max(map(len, ids)) + model.config.language_tags > model.config.network.max_positions:
        raise PbdmtError("one of the figure's sentences is over network.max_positions. Shorten it.")
    codes = [sides[0][0], sides[-1][0]]
    x, y = (
        pack(model, side, tokens, np.array([len(tokens)]), [codes[side]])
        for side, tokens in enumerate([*ids, ids[0][:0]][:2])
    )
    languages = [[model.config.languages.index(code) for code in codes]]
    return Text.of(x, y, torch.tensor(languages, device=model.device))


def _texts(spec: ProbeSpec, inputs: Inputs, model: Model) -> list[Text]:
    """The study's sentences, or else evenly spaced ones. A matrix takes the shortest of those."""
    if spec.sentences:
        return [_written(model, sides) for sides in spec.sentences]
    examples = Examples(spec.data, inputs, model)
    count = min(len(examples), 200 if spec.figure == "mask_matrix" else SENTENCES)
    numbers = np.linspace(0, len(examples) - 1, count, dtype=np.int64)
    if spec.figure == "mask_matrix":
        numbers = numbers[[examples.lengths(numbers).sum(1).argmin()]]
    return [examples.batch(np.array([n])).as_text(model.config.languages) for n in numbers]


def _mask_matrix(model: Model, lm: MaskedLM, text: Text) -> dict[str, Any]:
    is_target = choose_targets(torch.ones(len(text.tokens), dtype=torch.bool), DRAWN_MASK_RATIO)
    longer, visible, _ = lm.with_masks(text, is_target)
    parts = ["target" if chosen else "context" for chosen in is_target.tolist()]
    return {
        "tokens": [model.source.tokens[i] for i in longer.tokens.tolist()],
        "parts": parts + ["mask"] * int(is_target.sum()),
        "visible": visible[0, 0].int().tolist(),
    }


def _token_probabilities(model: Model, lm: MaskedLM, text: Text) -> list[dict[str, Any]]:
    logits = lm.one_pass(text) @ lm.embedding.T
    own = logits.gather(1, text.tokens[:, None])[:, 0]
    measures = {"sigmoid": own.sigmoid(), "softmax": (own - logits.logsumexp(1)).exp()}
    segmenter, sides = model.source.segmenter, []
    for side in (text.in_source, ~text.in_source):
        if places := side.nonzero()[model.config.language_tags : -1, 0].tolist():
            pieces = [model.source.tokens[i] for i in text.tokens[places].tolist()]
            after = [False, *map(segmenter.closes_word, pieces[:-1])]
            sides.append(
                {
                    "language": model.config.languages[int(text.languages[places[0]])],
                    "first": side is text.in_source,
                    "tokens": [piece.lstrip("▁").removesuffix("@@") for piece in pieces],
                    "spaced": [
                        a or segmenter.opens_word(p) for a, p in zip(after, pieces, strict=True)
                    ],
                    **{
                        name: p[places].double().round(decimals=4).tolist()
                        for name, p in measures.items()
                    },
                }
            )
    return sides


def _speeds(spec: ProbeSpec, inputs: Inputs, model: Model, lm: MaskedLM) -> dict[str, Any]:
    """The time to give every token a distribution. Masked passes share the positions out."""
    batches = list(every_batch(Examples(spec.data, inputs, model), 2048))
    spread = islice(batches, 0, None, math.ceil(len(batches) / TIMED_BATCHES))
    texts, device = [batch.as_text(model.config.languages) for batch in spread], model.device
    dtype = matmul_type("auto", device)

    def seconds(passes: int | None) -> float:
        watch = Stopwatch(device.type != "cpu")
        with autocast(device, dtype):
            for text in texts:
                turns = torch.randperm(len(text.tokens)) % (passes or 1)
                for turn in range(passes or 1):
                    h = lm.masked_pass(text, turns == turn)[0] if passes else lm.one_pass(text)
                    for logits in logit_chunks(h, lm.embedding):
                        logits.softmax(1)
        torch.get_device_module(device).synchronize()
        return watch.seconds

    counts = [None, *(math.ceil(1 / ratio) for ratio in spec.mask_ratios)]
    rounds = [[seconds(passes) for passes in counts] for _ in range(ROUNDS)]
    once, *masked = map(median, zip(*rounds, strict=True))
    return {
        **describe_run(device, dtype, sum(map(sum, rounds))),
        "tokens": sum(len(text.tokens) for text in texts),
        "one_pass_seconds": once,
        "masked": [
            {"ratio": ratio, "passes": passes, "seconds": time}
            for ratio, passes, time in zip(spec.mask_ratios, counts[1:], masked, strict=True)
        ],
    }


@torch.no_grad()
def probe_teacher(spec: ProbeSpec, inputs: Inputs, out: Path) -> None:
    model = Model.load(inputs[spec.model], best_device())
    lm = model.network
    assert isinstance(lm, MaskedLM)
    torch.manual_seed(0)
    if spec.figure == "global_distillation":
        found = _speeds(spec, inputs, model, lm)
    elif spec.figure == "mask_matrix":
        found = _mask_matrix(model, lm, _texts(spec, inputs, model)[0])
    else:
        texts = _texts(spec, inputs, model)
        found = {"sides": [s for text in texts for s in _token_probabilities(model, lm, text)]}
    write_json(out / "probe.json", {"model": spec.model, **found})
