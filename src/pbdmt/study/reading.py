"""What a user may say about a saved corpus, where the file itself leaves it open."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt

from pbdmt.study.base import Settings, one_or_many

Format = Literal[
    "text", "table", "spreadsheet", "parquet", "json", "jsonl", "tmx", "xliff", "wmt_xml", "sgml"
]


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is no encoding. Try cp1252, latin-1 or utf-16-le.") from None
    return name


Encoding = Annotated[str, AfterValidator(_known_encoding)]


class Hints(Settings):
    """Facts about a file's layout. None is needed until an error asks for it."""

    format: Format | None = None
    """The kind of file. By default it follows from the content."""
    encoding: Annotated[tuple[Encoding, ...], one_or_many] = ()
    """The encoding of all the files, or of each. By default it is UTF-8, or what a byte order mark
    says."""
    columns: Annotated[tuple[PositiveInt | str, ...], one_or_many] = ()
    """Each language's column, by name or by number from 1; or its key or tag in JSON or XML."""
    delimiter: str | None = Field(default=None, min_length=1)
    """`tab`, `comma`, `semicolon`, `bar`, or the characters themselves."""
    quotes: Literal["cells", "text"] | None = None
    """Whether quotation marks enclose a table's cells."""
    skip: NonNegativeInt | None = None
    """Lines to leave out at the top of a table."""
    members: Annotated[tuple[str, ...], one_or_many] = ()
    """The file in an archive, or each language's. Wildcards work. Or a spreadsheet's sheet."""
