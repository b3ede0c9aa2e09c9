"""The options that several commands share."""

import os
from pathlib import Path
from typing import Annotated, get_args

from typer import Argument, Option

from pbdmt.errors import PbdmtError
from pbdmt.files.locations import OWN_STUDY
from pbdmt.study import reading

Study = Annotated[
    str | None, Option(help="A shipped study or a file. By default study.yaml, or demo.")
]
Targets = Annotated[list[str] | None, Argument(help="Tables or figures. By default, all.")]


def study_or_default(study: str | None) -> str:
    if study:
        return study
    return str(OWN_STUDY) if OWN_STUDY.is_file() else "demo"


def study_with_results(study: str | None) -> str:
    """Name the study, and go to its own folder if that has its results and this one has none."""
    from pbdmt.planning.study_files import study_file, study_name

    if not study and not OWN_STUDY.is_file() and not Path("results", "demo").is_dir():
        raise PbdmtError(f"there is no study here: no {OWN_STUDY} in this folder. Give --study.")
    study = study_or_default(study)
    path = study_file(study)
    results = Path("results", study_name(path))
    if not results.is_dir() and (path.parent / results).is_dir():
        os.chdir(path.parent)
        return path.name
    return study


def _hint(name: str, meaning: str) -> object:
    return Option(f"--{name}", help=meaning, rich_help_panel="Only if an error asks for it")


Pair = Annotated[str, Option(help="Source and target language, as in en-de.")]
Format = Annotated[str | None, _hint("format", f"One of {', '.join(get_args(reading.Format))}.")]
Encoding = Annotated[str | None, _hint("encoding", "Such as cp1252; or each file's, with a comma.")]
Columns = Annotated[str | None, _hint("columns", "Source and target: 2,1 or their names.")]
Delimiter = Annotated[str | None, _hint("delimiter", "tab, comma, semicolon, bar, or the text.")]
Quotes = Annotated[str | None, _hint("quotes", "Whether they enclose `cells` or are `text`.")]
Skip = Annotated[int | None, _hint("skip", "Lines to leave out at the top of a table.")]
Members = Annotated[
    str | None, _hint("members", "The file in an archive, or two with a comma; or a sheet.")
]
Trust = Annotated[bool, _hint("trust", "Check neither the languages nor the alignment.")]


def _comma_separated(text: str | None) -> list[str]:
    if not text:
        return []
    return [part.strip() for part in text.split(",")]


def parse_hints(
    file_format: str | None,
    encoding: str | None,
    columns: str | None,
    delimiter: str | None,
    quotes: str | None,
    skip: int | None,
    members: str | None,
) -> reading.Hints:
    """Validate the options for reading a corpus, as a study's keys of the same names would be."""
    names_or_numbers = [
        int(column) if column.isdecimal() else column for column in _comma_separated(columns)
    ]
    return reading.Hints.parse(
        {
            "format": file_format,
            "encoding": _comma_separated(encoding),
            "columns": names_or_numbers,
            "delimiter": delimiter,
            "quotes": quotes,
            "skip": skip,
            "members": _comma_separated(members),
        }
    )
