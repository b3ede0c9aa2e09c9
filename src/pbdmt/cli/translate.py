"""pbdmt translate"""

import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pbdmt.corpus.charsets import decode_lines, utf8_blocks, with_line_feeds

READ_BYTES = 2**18


def _lines_as_they_arrive(descriptor: int) -> Iterator[list[bytes]]:
    """Yield the whole lines at hand: large batches from a file, single lines from a person."""
    blocks = iter(partial(os.read, descriptor, READ_BYTES), b"")  # it waits for no full block
    unfinished = b""
    for block in with_line_feeds(utf8_blocks(blocks, "standard input")):
        *lines, unfinished = (unfinished + block).split(b"\n")
        yield lines
    if unfinished:
        yield [unfinished]


def translate(
    model: Annotated[Path, Argument(help="A model's folder.")],
    source: Annotated[str | None, Option("--from", help="The input's language.")] = None,
    target: Annotated[str | None, Option("--to", help="The output's language.")] = None,
    beam: Annotated[
        int | None, Option(help="Hypotheses kept; 1 is greedy search. By default, the model's.")
    ] = None,
    length_penalty: Annotated[
        float | None, Option(help="Higher values favour longer output. By default, the model's.")
    ] = None,
    iterations: Annotated[int | None, Option(help="The passes of a Mask-Predict model.")] = None,
    split: Annotated[bool, Option(help="Translate a line's sentences one by one.")] = True,
) -> None:
    """Translate standard input to standard output, line for line."""
    from pbdmt.decoding.translator import Translator
    from pbdmt.hardware import tune_process

    tune_process()
    translate_lines = partial(
        Translator.load(model).translate,
        source=source,
        target=target,
        beam=beam,
        length_penalty=length_penalty,
        iterations=iterations,
        split=split,
    )
    translate_lines([])  # refuse bad options before waiting for input
    lines_done = 0
    for raw_lines in _lines_as_they_arrive(sys.stdin.fileno()):
        lines = decode_lines(raw_lines, "standard input", first=lines_done + 1)
        sys.stdout.buffer.write("".join(f"{line}\n" for line in translate_lines(lines)).encode())
        sys.stdout.buffer.flush()
        lines_done += len(raw_lines)
