"""The jobs that translate: a row's test sets, and shards of a training text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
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
from pbdmt.decoding.search import LINES_SORTED_TOGETHER
from pbdmt.decoding.translator import Translator
from pbdmt.files.locations import DECODING, Inputs
from pbdmt.files.versioned import read_json, write_json
from pbdmt.hardware import best_device, describe_run, stopwatch_for
from pbdmt.study.base import sides
from pbdmt.study.model_settings import AsScored, Decoding
from pbdmt.study.specs.translations import Hop, TranslatedCorpusSpec, TranslationSpec

TIMED_ALONE = 100
"""About so many evenly spaced sentences are translated one at a time, to measure latency."""


def _source_lines(corpus: Path, direction: str) -> list[str]:
    source, _ = sides(direction)
    return list(read_lines(text_file(corpus, source)))


def _translate_and_time(
    translate: Callable[[Sequence[str]], list[str]], lines: Sequence[str]
) -> tuple[list[str], dict[str, float]]:
    """Return the translations, and the compute that a sentence takes alone and in full batches."""
    sample = lines[:: max(1, len(lines) // TIMED_ALONE)]
    translate(sample[:1])  # the first call sets up kernels

    watch = stopwatch_for(best_device())
    for line in sample:
        translate([line])
    seconds_alone = watch.seconds / len(sample)

    watch = stopwatch_for(best_device())
    translations = translate(lines)
    seconds_batched = watch.seconds / len(lines)

    latencies = {"latency_ms": 1e3 * seconds_alone, "batched_latency_ms": 1e3 * seconds_batched}
    return translations, latencies


def translate_test_sets(spec: TranslationSpec, inputs: Inputs, out: Path) -> None:
    """Translate each test set with one model, or with a chain of them through a pivot language."""
    load = cache(Translator.load)

    def translate(chain: Sequence[Hop], settings: Decoding, lines: Sequence[str]) -> list[str]:
        for hop in chain:
            translator = load(*(inputs[model] for model in hop.models))
            lines = translator.translate_segments(lines, *sides(hop.direction), settings)
        return list(lines)

    latencies = {}
    for chain_key, chain in spec.chains.items():
        direction = chain[0].direction
        settings = spec.decoding
        if chain_key in spec.searches:
            settings = AsScored.parse(
                read_json(inputs[spec.searches[chain_key]] / DECODING)
            ).decoding
        by_chain = partial(translate, chain, settings)
        for name, corpus in spec.test_sets[chain_key].items():
            lines = _source_lines(inputs[corpus], direction)
            if spec.timed:
                output, latencies[name] = _translate_and_time(by_chain, lines)
            else:
                output = by_chain(lines)
            path = out / spec.file(chain_key, name)
            path.parent.mkdir(exist_ok=True)
            write_lines(path, output)
    if spec.timed:
        run = describe_run(best_device(), torch.float32, seconds=0)
        machine = {fact: run[fact] for fact in ("hardware", "device", "threads")}
        timings = {**machine, "direction": direction, "test_sets": latencies}
        write_json(out / "latency.json", timings)


def translate_corpus(spec: TranslatedCorpusSpec, inputs: Inputs, out: Path) -> None:
    """Make a parallel corpus of one shard of a text and its translations."""
    device = best_device()
    watch = stopwatch_for(device)
    translator = Translator.load(inputs[spec.hop.model])
    source, target = sides(spec.hop.direction)
    lines = stored_lines(text_file(inputs[spec.text], source))
    shard = islice(lines, spec.shard, spec.first, spec.shards)  # shards take lines in turn

    def pairs(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
        for chunk in chunks(lines, LINES_SORTED_TOGETHER):
            translations = translator.translate_segments(chunk, source, target, spec.decoding)
            yield from zip(chunk, translations, strict=True)

    dtype = torch.float16 if device.type == "cuda" else torch.float32
    write_aligned([text_file(out, source), text_file(out, target)], pairs(shard))
    write_json(out / "provenance.json", describe_run(device, dtype, watch.seconds))
