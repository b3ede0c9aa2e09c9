"""Decoding speed on the development set: beam 5, one thread, the same weights and batch size."""

import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import ctranslate2
import torch

from benchmarks.bench import DEV, TRANSFORMER, Figures, fairseq, in_turns, ratio, spread, trained
from pbdmt.corpus.text import normalise, read_lines, text_file
from pbdmt.decoding.translator import BATCH_TOKENS, Translator
from pbdmt.evaluation.metrics import Metric
from pbdmt.interop.ctranslate2_export import export_ctranslate2
from pbdmt.interop.fairseq_checkpoint import export_fairseq
from pbdmt.interop.fairseq_tools import generate
from pbdmt.networks.stored import Model
from pbdmt.study.recipes import Decoding

SEARCH = Decoding(beam=5)
SOURCE_TOKENS = BATCH_TOKENS // SEARCH.beam


def _timed(
    translate: Callable[[list[str]], list[str]], lines: list[str]
) -> tuple[list[str], float]:
    start = time.perf_counter()
    return translate(lines), time.perf_counter() - start


def _with_ctranslate2(engine: ctranslate2.Translator, model: Model, lines: list[str]) -> list[str]:
    pieces = [model.source.segmenter.split(normalise(line), "en") for line in lines]
    found = engine.translate_batch(
        pieces, beam_size=SEARCH.beam, max_batch_size=SOURCE_TOKENS, batch_type="tokens"
    )
    return [model.target.segmenter.join(result.hypotheses[0], "de") for result in found]


@cache
def _race() -> dict[str, Figures]:
    """Ours are timed from text to text. fairseq's own timer covers its search alone."""
    torch.set_num_threads(1)
    project, outputs = trained(TRANSFORMER), {}
    model = Model.load(project.store[TRANSFORMER])
    source, reference = (
        list(read_lines(text_file(project.store[DEV], code))) for code in ("en", "de")
    )

    def speed(name: str, run: Callable[[], tuple[list[str], float]]) -> float:
        outputs[name], seconds = run()
        return len(source) / seconds

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        export_fairseq(model, folder)
        export_ctranslate2(model, folder, "int8")
        engine = ctranslate2.Translator(scratch, intra_threads=1)
        peer = partial(
            generate, fairseq(project, 1), model, folder / "model.pt", source, SEARCH, folder
        )
        runs: dict[str, Callable[[], tuple[list[str], float]]] = {
            "pbdmt": partial(_timed, Translator(model).translate, source),
            "ctranslate2": partial(_timed, partial(_with_ctranslate2, engine, model), source),
            "fairseq": partial(peer, max_tokens=SOURCE_TOKENS),
        }
        found = in_turns({name: partial(speed, name, run) for name, run in runs.items()})
    bleu = Metric("bleu", "de", [reference])
    return {
        ours: {
            **ratio(found[ours], found["fairseq"]),
            "sentences_per_second": {name: spread(found[name]) for name in (ours, "fairseq")},
            "bleu": {name: bleu.score(outputs[name]) for name in (ours, "fairseq")},
            "identical_lines": sum(map(str.__eq__, outputs[ours], outputs["fairseq"])),
            "lines": len(source),
            "training_budget": project.plan.budget,
            "threads": 1,
        }
        for ours in ("pbdmt", "ctranslate2")
    }


def decode() -> Figures:
    return _race()["pbdmt"]


def decode_ctranslate2() -> Figures:
    return _race()["ctranslate2"]
