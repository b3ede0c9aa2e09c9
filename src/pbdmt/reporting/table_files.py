"""Frames as CSV, and the three files of a table."""

from pathlib import Path

import pandas as pd

from pbdmt.files.writing import write_text
from pbdmt.reporting.latex import PREAMBLE, latex_floats
from pbdmt.reporting.scored_table import ScoredTable
from pbdmt.reporting.tables import Grid, markdown
from pbdmt.study.tables import plain_slug

DECIMALS = 8
_FORMULA_SIGNS = ("=", "+", "-", "@")


def _as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from taking the text for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_SIGNS) else cell


def _rounded(number: float) -> str:
    return repr(round(float(number), DECIMALS))


def csv_text(frame: pd.DataFrame) -> str:
    texts = frame.select_dtypes(exclude="number")
    guarded = frame.assign(**{name: texts[name].map(_as_text) for name in texts})
    return str(guarded.to_csv(index=False, float_format=_rounded, lineterminator="\n"))


def _numbers(scored: ScoredTable) -> pd.DataFrame:
    """One line for each cell of any metric. A missing one has no mean."""
    metrics = dict.fromkeys([*scored.labels, *scored.results.scores["metric"].unique()])
    cells = scored.cells(metrics, [*scored.table.columns, *scored.table.means])
    minutes = pd.DataFrame(map(scored.minutes, scored.systems), scored.systems, ["cpu", "gpu"])
    numbers = cells[["system", "test_set", "direction", "metric", "mean", "deviation", "seeds"]]
    return numbers.assign(
        core_minutes=cells["system"].map(minutes["cpu"].astype(float)),
        gpu_minutes=cells["system"].map(minutes["gpu"].astype(float)),
        notes=" ".join(scored.notices),
    )


def _quoted_numbers(scored: ScoredTable) -> pd.DataFrame:
    """The same for the quoted rows, which have no seeds."""
    lines = [
        (system, column.test_set, column.direction, metric, score)
        for (metric, system, column), score in scored.quoted.items()
    ]
    frame = pd.DataFrame(lines, columns=["system", "test_set", "direction", "metric", "mean"])
    return frame.assign(seeds=0, notes="Quoted: a published score, which we did not measure.")


def _chosen_columns(scored: ScoredTable, metric: str) -> Grid:
    """Only the grid of BLEU has seeds and compute, and some call their gain a change."""
    grid = scored.grid(metric)
    if not scored.table.latex.columns:
        return grid
    gain = scored.scorers[metric].difference_label
    headings = [gain if heading == "gain" else heading for heading in scored.table.latex_headings]
    return grid.with_columns(
        [grid.header.index(each, 1) for each in headings if each in grid.header[1:]]
    )


def latex(scored: ScoredTable) -> str:
    """A float for each grid. The first has the whole caption, and the label `tab:<table>`."""
    table = scored.table
    chosen = table.latex
    main_title = chosen.title or table.title
    floats: list[str] = []
    for metric in dict.fromkeys(chosen.metrics or scored.labels):
        label = scored.labels[metric]
        sentences = [scored.meaning_of_marks]
        if not scored.scorers[metric].higher_is_better:
            sentences.append("Lower is better.")
        if floats:
            title = f"{main_title}: {label}"
            name = f"{table.name}-{plain_slug(metric.replace('+', 'p'))}"
            sentences += scored.notices
        else:
            title = main_title
            name = table.name
            sentences.append(scored.caption)
            if chosen.caption is not None:
                sentences = [chosen.caption, *scored.notices]
        signatures = [f"{label}: {signature}" for signature in scored.signatures(metric)]
        grid = _chosen_columns(scored, metric)
        floats.append(latex_floats(grid, title, " ".join(sentences), name, signatures))
    for grid in () if chosen.metrics else scored.asides:
        title = f"{main_title}: {grid.header[0]}"
        name = f"{table.name}-{plain_slug(grid.header[0])}"
        floats.append(latex_floats(grid, title, " ".join(scored.notices), name))
    return "\n\n".join([PREAMBLE, *floats]) + "\n"


def write_table(scored: ScoredTable, folder: Path) -> None:
    name = scored.table.name
    numbers = _numbers(scored)
    if scored.quoted:
        numbers = pd.concat([numbers, _quoted_numbers(scored)])
    write_text(folder / f"{name}.md", markdown(scored))
    write_text(folder / f"{name}.csv", csv_text(numbers))
    write_text(folder / f"{name}.tex", latex(scored))
