"""pbdmt corpus"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument

from pbdmt.cli import options


@contextmanager
def _rereadable(path: Path) -> Iterator[Path]:
    """Yield a file's own path, or that of a temporary copy of a pipe, which reads only once."""
    with path.open("rb") as file:
        if file.seekable():
            yield path
            return
        with tempfile.NamedTemporaryFile() as copy:
            shutil.copyfileobj(file, copy)
            copy.flush()
            yield Path(copy.name)


def corpus(
    files: Annotated[list[Path], Argument(help="Files with both languages, or one for each.")],
    pair: options.Pair,
    file_format: options.Format = None,
    encoding: options.Encoding = None,
    columns: options.Columns = None,
    delimiter: options.Delimiter = None,
    quotes: options.Quotes = None,
    skip: options.Skip = None,
    members: options.Members = None,
    trust: options.Trust = False,
) -> None:
    """Print a corpus's pairs as TSV, as a study reads them. Counts go to standard error."""
    from pbdmt.corpus.formats.reading import Reading
    from pbdmt.corpus.input_file import InputFile
    from pbdmt.corpus.languages import parse_pair
    from pbdmt.corpus.sources.user_files import read_rows

    hints = options.parse_hints(file_format, encoding, columns, delimiter, quotes, skip, members)
    reading = Reading(parse_pair(pair), hints, trusted=trust)
    pairs = 0
    with_an_empty_side = 0
    with ExitStack() as stack:
        inputs = [InputFile(stack.enter_context(_rereadable(path)), str(path)) for path in files]
        for row in read_rows(inputs, reading):
            sys.stdout.buffer.write("\t".join(row).encode() + b"\n")
            pairs += 1
            if not all(row):
                with_an_empty_side += 1
    sys.stdout.buffer.flush()

    total = f"read {pairs:,} pairs"
    if with_an_empty_side:
        total += f", {with_an_empty_side:,} with an empty side, which cleaning drops"
    print(*reading.summary(), total, sep="\n", file=sys.stderr)
