"""Decoding speed: beam 5, one thread, the same weights and batch size.

`python -m benchmarks.decoding ENGLISH GERMAN` times the lines of other files.
"""

import json
import operator
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import ctranslate2
import torch

from benchmarks.bench import (
    TRANSFORMER,
    Figures,
    dev_set,
    fairseq,
    in_turns,
    ratio,
    spread,
    trained,
)
from pbdmt.corpus.subwords.vocabulary import Vocabulary
from pbdmt.corpus.text import normalise, read_lines
from pbdmt.decoding.search import BATCH_TOKENS, MAX_LENGTH_MARGIN, MAX_LENGTH_RATIO
from pbdmt.decoding.translator import Translator
from pbdmt.evaluation.metrics import Metric
from pbdmt.hardware import tune_process
from pbdmt.interop.ctranslate2 import export_ctranslate2
from pbdmt.interop.fairseq.exporting import export_fairseq
from pbdmt.interop.fairseq.tools import generate
from pbdmt.networks.stored import Model
from pbdmt.study.model_settings import Decoding
from pbdmt.workflow.project import Project

SEARCH = Decoding(beam=5)
SOURCE_TOKENS = BATCH_TOKENS // SEARCH.beam
"""The size of our batches, which the others are given too."""

BASE = {"layers": {"encoder": 6, "decoder": 6}, "width": 512, "feed_forward": 2048, "heads": 8}
BASE_ENTRIES = 32_000
BASE_LINES = 20
BASE_TOKENS = 12

_Run = Callable[[], tuple[list[str], float]]
"""It translates the lines, and returns the translations and the seconds they took."""


def _timed(
    translate: Callable[[list[str]], list[str]], lines: list[str]
) -> tuple[list[str], float]:
    start = time.perf_counter()
    translations = translate(lines)
    return translations, time.perf_counter() - start


def _with_ctranslate2(engine: ctranslate2.Translator, model: Model, lines: list[str]) -> list[str]:
    pieces = [model.source.segmenter.split(normalise(line), "en") for line in lines]
    results = engine.translate_batch(
        pieces,
        beam_size=SEARCH.beam,
        max_batch_size=SOURCE_TOKENS,
        batch_type="tokens",
        max_decoding_length=MAX_LENGTH_RATIO * (max(map(len, pieces)) + 1) + MAX_LENGTH_MARGIN,
    )
    return [model.target.segmenter.join(result.hypotheses[0], "de") for result in results]


def _contestants(
    project: Project, model: Model, lines: list[str], scratch: Path
) -> dict[str, _Run]:
    """Ours are timed from text to text. fairseq's own timer covers its search alone."""
    export_fairseq(model, scratch)
    export_ctranslate2(model, scratch, "int8")
    engine = ctranslate2.Translator(str(scratch), intra_threads=1)

    def with_fairseq() -> tuple[list[str], float]:
        peer = fairseq(project, threads=1)
        checkpoint = scratch / "model.pt"
        return generate(peer, model, checkpoint, lines, SEARCH, scratch, max_tokens=SOURCE_TOKENS)

    return {
        "pbdmt": partial(_timed, Translator(model).translate, lines),
        "exact": partial(_timed, partial(Translator(model).translate, as_is=True), lines),
        "ctranslate2": partial(_timed, partial(_with_ctranslate2, engine, model), lines),
        "fairseq": with_fairseq,
    }


def _race(model: Model, lines: list[str], references: list[str]) -> dict[str, Figures]:
    """Return the figures of our two searches and of our export, each against fairseq."""
    torch.set_num_threads(1)
    project = trained(TRANSFORMER)
    outputs = {}

    def speed(name: str, run: _Run) -> float:
        outputs[name], seconds = run()
        return len(lines) / seconds

    with tempfile.TemporaryDirectory() as scratch:
        runs = _contestants(project, model, lines, Path(scratch))
        speeds = in_turns({name: partial(speed, name, run) for name, run in runs.items()})
    bleu = Metric("bleu", "de", [references])

    def against_fairseq(ours: str) -> Figures:
        return {
            **ratio(speeds[ours], speeds["fairseq"]),
            "sentences_per_second": {name: spread(speeds[name]) for name in (ours, "fairseq")},
            "bleu": {name: bleu.score(outputs[name]) for name in (ours, "fairseq")},
            "identical_lines": sum(map(operator.eq, outputs[ours], outputs["fairseq"])),
            "lines": len(lines),
            "threads": 1,
        }

    return {ours: against_fairseq(ours) for ours in ("pbdmt", "exact", "ctranslate2")}


def _multi30k_model() -> Model:
    return Model.load(trained(TRANSFORMER).store[TRANSFORMER])


@cache
def _on_multi30k() -> dict[str, Figures]:
    project = trained(TRANSFORMER)
    figures = _race(_multi30k_model(), *dev_set(project))
    return {name: each | {"training_budget": project.plan.budget} for name, each in figures.items()}


def decode() -> Figures:
    return _on_multi30k()["pbdmt"]


def decode_exact() -> Figures:
    return _on_multi30k()["exact"]


def decode_ctranslate2() -> Figures:
    return _on_multi30k()["ctranslate2"]


def decode_base() -> Figures:
    """Transformer-base with random weights, which always writes until the limit.

    All lines have one length, so that each toolkit has the same limit.
    """
    small = _multi30k_model()
    spare = (f"▁w{number}" for number in range(len(small.source), BASE_ENTRIES))
    vocabulary = Vocabulary([*small.source.tokens, *spare], small.source.segmenter)
    torch.manual_seed(0)
    model = Model.new(small.config.with_changes({"network": BASE}), vocabulary, vocabulary)
    model.network.eval()
    english, _ = dev_set(trained(TRANSFORMER))
    lines = [line for line in english if len(vocabulary.encode(line, "en")) == BASE_TOKENS]
    figures = _race(model, lines[:BASE_LINES], lines[:BASE_LINES])
    return {name: figures[name] for name in ("exact", "ctranslate2")}  # pruning needs a real model


if __name__ == "__main__":
    tune_process()
    english, german = (list(read_lines(Path(name))) for name in sys.argv[1:])
    print(json.dumps(_race(_multi30k_model(), english, german), indent=1))
