"""The jobs that translate: a row's test sets, and shards of a training text."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import torch

from pbdmt.corpus.text import (
    chunks,
    read_lines,
    stored_lines,
    text_file,
    write_aligned,
    write_lines,
)
from pbdmt.decoding.translator import LINES_SORTED_TOGETHER, Translator
from pbdmt.files import Inputs, write_json
from pbdmt.hardware import best_device, describe_run
from pbdmt.provenance import Stopwatch
from pbdmt.study.base import sides
from pbdmt.study.recipes import Decoding
from pbdmt.study.specs import MultiwayTranslationSpec, TranslatedCorpusSpec, TranslationSpec

TIMED_ALONE = 100
"""Evenly spaced sentences that are translated one at a time."""

_Translate = Callable[[Iterable[str]], list[str]]


def _bound(translator: Translator, direction: str, decoding: Decoding) -> _Translate:
    source, target = sides(direction)
    return partial(translator.translate_segments, source=source, target=target, settings=decoding)


def _sources(test_sets: Mapping[str, str], direction: str, inputs: Inputs) -> dict[str, list[str]]:
    paths = {
        name: text_file(inputs[corpus], sides(direction)[0]) for name, corpus in test_sets.items()
    }
    return {name: list(read_lines(path)) for name, path in paths.items()}


def _timed(translate: _Translate, lines: Sequence[str]) -> tuple[list[str], dict[str, float]]:
    """The translations, and milliseconds of compute a sentence: alone, and in full batches."""
    on_gpu, sample = best_device().type != "cpu", lines[:: max(1, len(lines) // TIMED_ALONE)]
    translate(sample[:1])  # the first call sets up kernels
    watch = Stopwatch(on_gpu)
    for line in sample:
        translate([line])
    alone, watch = watch.seconds / len(sample), Stopwatch(on_gpu)
    output = translate(lines)
    return output, {
        "latency_ms": 1e3 * alone,
        "batched_latency_ms": 1e3 * watch.seconds / len(lines),
    }


def translate_test_sets(spec: TranslationSpec, inputs: Inputs, out: Path) -> None:
    hops = [
        _bound(Translator.load(inputs[h.model]), h.direction, spec.decoding) for h in spec.chain
    ]

    def translate(lines: Iterable[str]) -> list[str]:
        for hop in hops:
            lines = hop(lines)
        return list(lines)

    direction, latencies = spec.chain[0].direction, {}
    for name, lines in _sources(spec.test_sets, direction, inputs).items():
        output, latencies[name] = _timed(translate, lines) if spec.timed else (translate(lines), {})
        write_lines(out / f"{name}.txt", output)
    if spec.timed:
        machine = describe_run(best_device(), torch.float32, 0)
        where = {fact: machine[fact] for fact in ("hardware", "device", "threads")}
        write_json(out / "latency.json", {**where, "direction": direction, "test_sets": latencies})


def translate_multiway(spec: MultiwayTranslationSpec, inputs: Inputs, out: Path) -> None:
    translator = Translator.load(inputs[spec.model])
    for direction, test_sets in spec.test_sets.items():
        (out / direction).mkdir()
        for name, lines in _sources(test_sets, direction, inputs).items():
            write_lines(
                out / direction / f"{name}.txt", _bound(translator, direction, spec.decoding)(lines)
            )


def translate_corpus(spec: TranslatedCorpusSpec, inputs: Inputs, out: Path) -> None:
    device, languages = best_device(), sides(spec.hop.direction)
    watch = Stopwatch(device.type != "cpu")
    translate = _bound(Translator.load(inputs[spec.hop.model]), spec.hop.direction, spec.decoding)
    lines = islice(
        stored_lines(text_file(inputs[spec.text], languages[0])),
        spec.shard,
        spec.first,
        spec.shards,
    )
    pairs = (
        pair
        for chunk in chunks(lines, LINES_SORTED_TOGETHER)
        for pair in zip(chunk, translate(chunk), strict=True)
    )
    write_aligned([text_file(out, code) for code in languages], pairs)
    write_json(out / "provenance.json", describe_run(device, torch.float32, watch.seconds))
