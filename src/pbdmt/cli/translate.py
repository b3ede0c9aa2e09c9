"""pbdmt translate"""

import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pbdmt.corpus.streams import decode_lines, in_utf8, with_line_feeds


def _arrivals(descriptor: int) -> Iterator[list[bytes]]:
    """The whole lines that have arrived: large batches from a file, single lines from a person."""
    unfinished = b""
    blocks = iter(partial(os.read, descriptor, 2**18), b"")
    for block in with_line_feeds(in_utf8(blocks, "standard input")):
        *lines, unfinished = (unfinished + block).split(b"\n")
        yield lines
    yield [unfinished] if unfinished else []


def translate(
    model: Annotated[Path, Argument(help="A model's folder.")],
    source: Annotated[str | None, Option("--from", help="The input's language.")] = None,
    target: Annotated[str | None, Option("--to", help="The output's language.")] = None,
    beam: Annotated[int, Option(help="Hypotheses kept; 1 is greedy search.")] = 5,
    length_penalty: Annotated[float, Option(help="Higher values favour longer output.")] = 1.0,
    iterations: Annotated[int, Option(help="The passes of a Mask-Predict model.")] = 10,
    split: Annotated[bool, Option(help="Translate a line's sentences one by one.")] = True,
) -> None:
    """Translate standard input to standard output, line for line."""
    from pbdmt.decoding.translator import Translator
    from pbdmt.hardware import tune_process

    tune_process()
    translator, done = Translator.load(model), 0

    def run(lines: list[bytes]) -> list[str]:
        text = decode_lines(lines, "standard input", first=done + 1)
        return translator.translate(
            text,
            source=source,
            target=target,
            beam=beam,
            length_penalty=length_penalty,
            iterations=iterations,
            split=split,
        )

    run([])  # refuse bad options before waiting for input
    for lines in _arrivals(sys.stdin.fileno()):
        sys.stdout.buffer.write("".join(f"{line}\n" for line in run(lines)).encode())
        sys.stdout.buffer.flush()
        done += len(lines)
