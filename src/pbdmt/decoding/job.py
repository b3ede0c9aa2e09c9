"""The jobs that translate: a row's test sets, and shards of a training text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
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
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import write_json
from pbdmt.hardware import best_device, describe_run, stopwatch_for
from pbdmt.study.base import sides
from pbdmt.study.specs.translations import (
    MultiwayTranslationSpec,
    TranslatedCorpusSpec,
    TranslationSpec,
)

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
    translators = [Translator.load(inputs[hop.model]) for hop in spec.chain]

    def translate(lines: Sequence[str]) -> list[str]:
        for translator, hop in zip(translators, spec.chain, strict=True):
            lines = translator.translate_segments(lines, *sides(hop.direction), spec.decoding)
        return list(lines)

    direction = spec.chain[0].direction
    latencies = {}
    for name, corpus in spec.test_sets.items():
        lines = _source_lines(inputs[corpus], direction)
        if spec.timed:
            translations, latencies[name] = _translate_and_time(translate, lines)
        else:
            translations = translate(lines)
        write_lines(out / f"{name}.txt", translations)
    if spec.timed:
        run = describe_run(best_device(), torch.float32, seconds=0)
        machine = {fact: run[fact] for fact in ("hardware", "device", "threads")}
        timings = {**machine, "direction": direction, "test_sets": latencies}
        write_json(out / "latency.json", timings)


def translate_multiway(spec: MultiwayTranslationSpec, inputs: Inputs, out: Path) -> None:
    """Translate the test sets of many directions with one model, into a folder for each."""
    translator = Translator.load(inputs[spec.model])
    for direction, test_sets in spec.test_sets.items():
        (out / direction).mkdir()
        for name, corpus in test_sets.items():
            lines = _source_lines(inputs[corpus], direction)
            translations = translator.translate_segments(lines, *sides(direction), spec.decoding)
            write_lines(out / direction / f"{name}.txt", translations)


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

    write_aligned([text_file(out, source), text_file(out, target)], pairs(shard))
    write_json(out / "provenance.json", describe_run(device, torch.float32, watch.seconds))
