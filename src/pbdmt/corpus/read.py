"""From a corpus's files to checked, plain, line-aligned text in the store."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from pbdmt.corpus.demo.generate import generate
from pbdmt.corpus.download import downloaded_file
from pbdmt.corpus.fairseq_data import binarised_lines
from pbdmt.corpus.text import aligned, read_lines, text_file, write_aligned
from pbdmt.errors import PbdmtError
from pbdmt.files import Inputs, write_json
from pbdmt.study.base import Ref
from pbdmt.study.specs import Binarised, CorpusSpec, Generated, Source


def local_file(file: Source | Ref, inputs: Inputs) -> Path:
    return Path(file.location) if isinstance(file, Source) else downloaded_file(inputs[file])


def _side(
    file: Source | Binarised | Ref | Generated, language: str, inputs: Inputs
) -> tuple[object, Iterator[str]]:
    """A name for messages, and the lines."""
    if isinstance(file, Generated):
        return language, generate(file, language)
    if isinstance(file, Binarised):
        data = Path(file.data.location)
        return data, binarised_lines(data, Path(file.dictionary.location))
    path = local_file(file, inputs)
    return path, read_lines(path)


def read_corpus(spec: CorpusSpec, inputs: Inputs, out: Path) -> None:
    sides = [_side(file, language, inputs) for language, file in spec.files.items()]
    rows = aligned(sides)
    first, last = spec.lines or (1, None)
    paths = [text_file(out, language) for language in spec.files]
    lines = write_aligned(paths, islice(rows, first - 1, last))
    deque(rows, maxlen=0)  # unequal files are an error, even beyond the part that is used
    if last and lines <= last - first:
        raise PbdmtError(f"{sides[0][0]} ends before line {last}. Correct the corpus's `lines`.")
    if not lines:
        raise PbdmtError(f"{sides[0][0]} is empty. A corpus needs at least one line.")
    write_json(out / "counts.json", {"read": lines})
