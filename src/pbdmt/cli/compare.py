"""pbdmt compare"""

import json
import math
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pbdmt.cli.score import (
    AsJson,
    CometEnvironment,
    Metrics,
    References,
    SourceFile,
    Target,
    chosen_metrics,
)
from pbdmt.corpus.languages import parse_language
from pbdmt.corpus.text import read_lines
from pbdmt.errors import PbdmtError, at
from pbdmt.files.writing import write_text

if TYPE_CHECKING:
    from pbdmt.evaluation.system_files import SystemFiles

DEFAULT_METRICS = ("bleu", "chrf")
_A_SYSTEM = "A file, or its seeds' files joined by commas. NAME= before it gives it a name."


def _check_destinations(destinations: Iterable[Path], inputs: Iterable[Path]) -> None:
    taken = {path.resolve() for path in inputs}
    for path in destinations:
        if path.is_dir():
            raise PbdmtError(f"{path} is a folder. Name a file to write.")
        if path.resolve() in taken:
            raise PbdmtError(f"{path} is given twice, and would be overwritten. Name a new file.")
        if path.exists() and not path.is_file():
            raise PbdmtError(f"{path} is not a regular file. Name a file to write.")
        taken.add(path.resolve())


def _check_names(systems: Iterable["SystemFiles"]) -> None:
    files_by_name: dict[str, list[Path]] = {}
    for name, paths in systems:
        if files_by_name.setdefault(name, paths) != paths:
            raise PbdmtError(f"two systems are called {name}. Give each a name of its own.")


def _files_of_metrics(written: Iterable[str]) -> list[Path]:
    from pbdmt.study.settings.metrics import parse_metrics

    with at("--metric"):
        choices = parse_metrics(written, Path())
    files = [file for choice in choices for file in (choice.file, *choice.imports) if file]
    return [Path(file.location) for file in files]


def compare(
    baseline: Annotated[str, Argument(help=f"The system to compare with. {_A_SYSTEM}")],
    hypotheses: Annotated[list[str], Argument(help="The other systems, each given likewise.")],
    references: References,
    target: Target,
    source: SourceFile = None,
    metric_names: Metrics = None,
    as_json: AsJson = False,
    html: Annotated[Path | None, Option(help="Write a page that shows where they differ.")] = None,
    latex: Annotated[Path | None, Option(help="Write a table for a paper.")] = None,
    csv: Annotated[Path | None, Option(help="Write the lines of --json as CSV.")] = None,
    seed_spread: Annotated[
        float | None,
        Option(help="BLEU's standard deviation between seeds, to be assumed for single files too."),
    ] = None,
    train: Annotated[
        Path | None, Option(help="Training text in the target language, for words' frequencies.")
    ] = None,
    comet_env: CometEnvironment = None,
) -> None:
    """Compare systems' translations with a baseline's, and test each difference."""
    from pbdmt.evaluation.outputs import ScoredOutputs, System
    from pbdmt.evaluation.statistics.comparison import MOST_LINES, compare_systems
    from pbdmt.evaluation.system_files import parse_system, read_parallel
    from pbdmt.reporting import comparison as shown

    with at("--to"):
        parse_language(target)
    if seed_spread is not None and not 0 < seed_spread < math.inf:
        raise PbdmtError(f"--seed-spread must be above 0, not {seed_spread:g}.")
    if train and not html:
        raise PbdmtError("--train serves only the page. Add --html FILE.")
    if train and not train.exists():
        raise PbdmtError(f"--train: there is no file {train}.")
    system_files = [parse_system(written) for written in (baseline, *hypotheses)]
    _check_names(system_files)
    paths = [*references, *(path for system in system_files for path in system.paths)]
    inputs = [*paths, source, train, *_files_of_metrics(metric_names or ())]
    _check_destinations(filter(None, [html, latex, csv]), filter(None, inputs))

    texts = read_parallel(paths, source, MOST_LINES)
    source_lines = texts[source] if source else None
    outputs = ScoredOutputs(target, [texts[path] for path in references], source_lines)
    systems = [System(name, [tuple(texts[path]) for path in seeds]) for name, seeds in system_files]
    metrics = chosen_metrics(
        metric_names or DEFAULT_METRICS, target, outputs.references, source_lines, comet_env
    )
    comparison = compare_systems(outputs, systems, metrics, seed_spread)

    if as_json:
        print(json.dumps([line._asdict() for line in comparison.differences], indent=1))
        print(*shown.notices(comparison), sep="\n", file=sys.stderr)
    else:
        print(shown.as_text(comparison))
    if latex:
        write_text(latex, shown.as_latex(comparison))
    if csv:
        write_text(csv, shown.as_csv(comparison))
    if html:
        given = zip(system_files, (baseline, *hypotheses), strict=True)
        unnamed = {name: files for (name, files), written in given if name == written}
        write_text(html, shown.as_page(comparison, unnamed, read_lines(train) if train else None))
