"""Each update's batches, built in a thread while the update before it runs."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

from pbdmt.batching.examples import Batch, Examples
from pbdmt.batching.order import Cursor, shuffled
from pbdmt.study.specs.models import ModelSpec


def feed(
    examples: Examples,
    spec: ModelSpec,
    step: int,
    cursor: Cursor,
    rank: int = 0,
    processes: int = 1,
) -> Generator[tuple[list[Batch], Cursor], None, None]:
    """From update `step` on: this process's micro-batches, and the cursor after the update."""
    settings = spec.training
    order = shuffled(
        examples, settings.batch_tokens, spec.seed, cursor, spec.sampling, settings.batch_sentences
    )

    def build(step: int) -> tuple[list[Batch], Cursor]:
        groups, cursors = zip(*islice(order, settings.micro_batches), strict=True)
        batches = [
            examples.batch(groups[i], (spec.seed, step, i))
            for i in range(rank, len(groups), processes)
        ]
        return batches, cursors[-1]

    with ThreadPoolExecutor(1) as builder:
        ahead = builder.submit(build, step)
        for following in count(step + 1):
            ready = ahead.result()
            ahead = builder.submit(build, following)
            yield ready
