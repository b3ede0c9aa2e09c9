"""pbdmt corpus, and the options for reading that pbdmt init shares."""

import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, get_args

from typer import Argument, Option

from pbdmt.study.reading import Format as KnownFormat
from pbdmt.study.reading import Hints


def _hint(name: str, meaning: str) -> object:
    return Option(f"--{name}", help=meaning, rich_help_panel="Only if an error asks for it")


Pair = Annotated[str, Option(help="Source and target language, as in en-de.")]
Format = Annotated[str | None, _hint("format", f"One of {', '.join(get_args(KnownFormat))}.")]
Encoding = Annotated[str | None, _hint("encoding", "Such as cp1252; or each file's, with a comma.")]
Columns = Annotated[str | None, _hint("columns", "Source and target: 2,1 or their names.")]
Delimiter = Annotated[str | None, _hint("delimiter", "tab, comma, semicolon, bar, or the text.")]
Quotes = Annotated[str | None, _hint("quotes", "Whether they enclose `cells` or are `text`.")]
Skip = Annotated[int | None, _hint("skip", "Lines to leave out at the top of a table.")]
Members = Annotated[
    str | None, _hint("members", "The file in an archive, or two with a comma; or a sheet.")
]
Trust = Annotated[bool, _hint("trust", "Check neither the languages nor the alignment.")]


def hints_of(
    encoding: str | None, columns: str | None, members: str | None, **rest: object
) -> Hints:
    lists = {"encoding": encoding, "columns": columns, "members": members}
    split = {key: [part.strip() for part in text.split(",")] for key, text in lists.items() if text}
    numbered = [int(name) if name.isdecimal() else name for name in split.get("columns", [])]
    return Hints.parse({**rest, **split, "columns": numbered})


def corpus(
    files: Annotated[list[Path], Argument(help="Files with both languages, or one for each.")],
    pair: Pair,
    kind: Format = None,
    encoding: Encoding = None,
    columns: Columns = None,
    delimiter: Delimiter = None,
    quotes: Quotes = None,
    skip: Skip = None,
    members: Members = None,
    trust: Trust = False,
) -> None:
    """Print a corpus's pairs as TSV, as a study reads them. Counts go to standard error."""
    from pbdmt.corpus.archives import InputFile
    from pbdmt.corpus.formats.files import saved_rows
    from pbdmt.corpus.formats.reading import Reading
    from pbdmt.corpus.languages import parse_pair

    hints = hints_of(
        encoding, columns, members, format=kind, delimiter=delimiter, quotes=quotes, skip=skip
    )
    reading, count, halves = Reading(parse_pair(pair), hints, trusted=trust), 0, 0
    with ExitStack() as stack:
        places = []
        for path in files:
            with path.open("rb") as file:
                if not file.seekable():  # a pipe can be read only once
                    copy = stack.enter_context(tempfile.NamedTemporaryFile())
                    shutil.copyfileobj(file, copy)
                    copy.flush()
                places.append(InputFile(path if file.seekable() else Path(copy.name), str(path)))
        for row in saved_rows(places, reading):
            sys.stdout.buffer.write("\t".join(row).encode() + b"\n")
            count, halves = count + 1, halves + (not all(row))
    sys.stdout.buffer.flush()
    dropped = f", {halves:,} with an empty side, which cleaning drops" * bool(halves)
    print(*reading.summary(), f"read {count:,} pairs{dropped}", sep="\n", file=sys.stderr)
