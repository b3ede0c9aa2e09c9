"""pbdmt init"""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pbdmt.cli import options
from pbdmt.cli.grouping import SEPARATOR
from pbdmt.errors import PbdmtError


def _files(meaning: str, metavar: str = "FILE [FILE]") -> object:
    return Option(help=meaning, metavar=metavar)


def _split(value: str) -> tuple[Path, ...]:
    return tuple(map(Path, value.split(SEPARATOR)))


def _split_labelled(value: str, option: str, label: str) -> tuple[str, tuple[Path, ...]]:
    """Split a value whose first word is a language or a pair, and whose others are files."""
    first_word, _, files = value.partition(SEPARATOR)
    if not files:
        raise PbdmtError(f"{option} takes the {label} and then the file.")
    return first_word, _split(files)


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where study.yaml is to be written.")],
    pair: Annotated[str | None, Option(help="Source and target language, as in en-de.")] = None,
    train: Annotated[list[str] | None, _files("Training pairs. May be repeated.")] = None,
    dictionary: Annotated[
        list[str] | None, _files("A word list, which is never held out. May be repeated.")
    ] = None,
    add: Annotated[
        bool, Option("--add", help="Add the data to DIR's study, and size that again.")
    ] = False,
    dev: Annotated[str | None, _files("Development pairs. By default some are held out.")] = None,
    test: Annotated[str | None, _files("Test pairs. By default some are held out.")] = None,
    monolingual: Annotated[
        list[str] | None, _files("Text of one language. May be repeated.", "LANGUAGE FILE")
    ] = None,
    more: Annotated[
        list[str] | None, _files("Another pair's text. May be repeated.", "PAIR FILE [FILE]")
    ] = None,
    finetune: Annotated[
        str | None, Option(metavar="MODEL", help="A model's folder, or hf:NAME, to start from.")
    ] = None,
    teacher: Annotated[
        str | None, Option(metavar="hf:NAME", help="A public masked LM to try as the teacher.")
    ] = None,
    hours: Annotated[
        float | None, Option(min=0.001, help="The time to spend, on the Transformer first.")
    ] = None,
    file_format: options.Format = None,
    encoding: options.Encoding = None,
    columns: options.Columns = None,
    delimiter: options.Delimiter = None,
    quotes: options.Quotes = None,
    skip: options.Skip = None,
    members: options.Members = None,
    trust: options.Trust = False,
) -> None:
    """Write a study for your own corpus, sized for it and for this machine."""
    from pbdmt.corpus.languages import among, parse_language, parse_pair
    from pbdmt.starter.rounds import EarlierRound
    from pbdmt.starter.survey import UserCorpus
    from pbdmt.starter.writing import write_study

    earlier = EarlierRound.read(folder) if add else None
    if earlier:
        if dev or test or (pair and "-".join(parse_pair(pair)) != earlier.direction):
            raise PbdmtError(
                f"with --add the pair stays {earlier.direction}, and the development and test sets "
                "stay too, so that scores compare."
            )
        languages = earlier.corpora["train"].corpus.languages
    elif pair and train:
        languages = parse_pair(pair)
    else:
        raise PbdmtError("a new study needs --pair and --train.")
    hints = options.parse_hints(file_format, encoding, columns, delimiter, quotes, skip, members)

    def as_in_pair(language: str) -> str:
        """Read a bare en as the pair's en_GB, if that is what the pair has."""
        if "_" in language:
            return language
        return among(language, languages) or language

    corpora = [UserCorpus("train", languages, _split(value)) for value in train or []]
    corpora += [UserCorpus("dictionary", languages, _split(value)) for value in dictionary or []]
    if dev is not None:
        corpora.append(UserCorpus("dev", languages, _split(dev)))
    if test is not None:
        corpora.append(UserCorpus("test", languages, _split(test)))
    for value in more or []:
        other_pair, files = _split_labelled(value, "--more", "pair")
        corpora.append(UserCorpus("more", tuple(map(as_in_pair, parse_pair(other_pair))), files))
    for value in monolingual or []:
        language, files = _split_labelled(value, "--monolingual", "language")
        corpora.append(UserCorpus("monolingual", (as_in_pair(parse_language(language)),), files))
    write_study(folder, languages, corpora, hints, finetune, teacher, hours, trust, earlier)
    print(f"\nNext:\n  cd {shlex.quote(str(folder))} && pbdmt run --cores all")
