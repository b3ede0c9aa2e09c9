"""pbdmt init"""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from pbdmt.cli import corpus as shared
from pbdmt.errors import PbdmtError

_JOINT = "\0"  # no argument can hold it
_GROUPED = ("--train", "--dev", "--test", "--monolingual", "--more")


class GroupingCommand(TyperCommand):
    """These options take all the words that follow them, which typer's cannot."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        joined: list[str] = []
        for word in args:
            last = joined[-1].partition("=") if joined else ("", "", "")
            after_value = (last[1] and last[0] in _GROUPED) or (joined[-2:-1] or [""])[
                0
            ] in _GROUPED
            if after_value and not word.startswith("-"):
                joined[-1] += _JOINT + word
            else:
                joined.append(word)
        return super().parse_args(ctx, joined)


def _files(meaning: str, shape: str = "FILE [FILE]") -> object:
    return Option(help=meaning, metavar=shape)


def _paths(group: str) -> tuple[Path, ...]:
    return tuple(map(Path, group.split(_JOINT)))


def _labelled(
    option: str, label: str, groups: list[str] | None
) -> Iterator[tuple[str, tuple[Path, ...]]]:
    for code, _, files in (group.partition(_JOINT) for group in groups or ()):
        if not files:
            raise PbdmtError(f"{option} takes the {label} and then the file.")
        yield code, _paths(files)


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where study.yaml is to be written.")],
    pair: shared.Pair,
    train: Annotated[list[str], _files("Training pairs. May be repeated.")],
    dev: Annotated[str | None, _files("Development pairs. By default some are held out.")] = None,
    test: Annotated[str | None, _files("Test pairs. By default some are held out.")] = None,
    monolingual: Annotated[
        list[str] | None, _files("Text of one language. May be repeated.", "LANGUAGE FILE")
    ] = None,
    more: Annotated[
        list[str] | None, _files("Another pair's text. May be repeated.", "PAIR FILE [FILE]")
    ] = None,
    finetune: Annotated[
        Path | None, Option(metavar="MODEL", help="A model's folder to start from.")
    ] = None,
    hours: Annotated[
        float | None, Option(min=0.001, help="Shorten the schedules to take no longer.")
    ] = None,
    kind: shared.Format = None,
    encoding: shared.Encoding = None,
    columns: shared.Columns = None,
    delimiter: shared.Delimiter = None,
    quotes: shared.Quotes = None,
    skip: shared.Skip = None,
    members: shared.Members = None,
    trust: shared.Trust = False,
) -> None:
    """Write a study for your own corpus, sized for it and for this machine."""
    from pbdmt.corpus.languages import among, parse_language, parse_pair
    from pbdmt.starter.survey import Given
    from pbdmt.starter.writing import write_study

    languages = parse_pair(pair)
    hints = shared.hints_of(
        encoding, columns, members, format=kind, delimiter=delimiter, quotes=quotes, skip=skip
    )
    pairs = [("train", group) for group in train] + [("dev", dev), ("test", test)]
    given = [Given(role, languages, _paths(group)) for role, group in pairs if group is not None]

    def as_in_pair(code: str) -> str:
        """A bare en is the pair's en_GB."""
        return code if "_" in code else among(code, languages) or code

    for code, files in _labelled("--more", "pair", more):
        given.append(Given("more", tuple(map(as_in_pair, parse_pair(code))), files))
    for code, files in _labelled("--monolingual", "language", monolingual):
        given.append(Given("monolingual", (as_in_pair(parse_language(code)),), files))
    write_study(folder, given, hints, finetune, hours, trust)
    print(f"\nNext:\n  cd {shlex.quote(str(folder))} && pbdmt run --cores all")
