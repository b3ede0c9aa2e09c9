"""The report's order: each source's tables and figures as it numbers them, and then our own."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from pbdmt.evaluation.published import published_scores
from pbdmt.files.locations import CONFIG
from pbdmt.files.yaml_files import read_yaml
from pbdmt.reporting.figures import PAPER_FIGURES
from pbdmt.reporting.figures.base import PaperFigure
from pbdmt.reporting.scored_table import UNPUBLISHED, ScoredTable
from pbdmt.reporting.tables import Grid
from pbdmt.study.tables import AVERAGE


class PublishedTable(NamedTuple):
    data: str
    model: str
    metric: str
    grid: Grid


class Section(NamedTuple):
    """A table, a figure, or the two if they share a name."""

    name: str
    number: str
    """As in its source, such as `Table 6`."""
    scored: ScoredTable | None
    figure: PaperFigure | None
    published: PublishedTable | None

    @property
    def title(self) -> str:
        titled = self.scored.table if self.scored else self.figure
        assert titled
        return titled.title.removesuffix(f" ({self.number})")


class Chapter(NamedTuple):
    sections: list[Section]
    title: str
    authors: str = ""
    venue: str = ""
    about: str = ""


def _published_table(source: str, name: str, part: dict[str, str]) -> PublishedTable | None:
    metric, systems = published_scores().as_printed(source, name)
    if not systems:
        return None
    fullest_first = sorted(systems.values(), key=len, reverse=True)
    columns = list(dict.fromkeys(column for scores in fullest_first for column in scores))
    columns.sort(key=lambda column: column == AVERAGE)
    rows = [
        [system, *(str(scores.get(column, UNPUBLISHED)) for column in columns)]
        for system, scores in systems.items()
    ]
    groups = {number: column.test_set for number, column in enumerate(columns, 1)}
    grid = Grid([metric, *(column.label for column in columns)], rows, groups)
    return PublishedTable(part["data"], part["model"], metric, grid)


def chapters(tables: Sequence[ScoredTable], figures: Collection[str]) -> list[Chapter]:
    """Lay out these tables, and those of the paper's figures that have these names."""
    by_name = {scored.table.name: scored for scored in tables}
    drawn = {figure.name: figure for figure in PAPER_FIGURES if figure.name in figures}
    left = dict.fromkeys([*by_name, *drawn])
    found = []
    for source, entry in read_yaml(CONFIG / "sources.yaml").items():
        sections = []
        for name, part in entry.pop("parts").items():
            if name in left:
                del left[name]
                published = _published_table(source, name, part)
                number = part.get("number", "")
                sections.append(
                    Section(name, number, by_name.get(name), drawn.get(name), published)
                )
        if sections:
            found.append(Chapter(sections, **entry))
    own = [Section(name, "", by_name.get(name), drawn.get(name), None) for name in left]
    if own:
        found.append(Chapter(own, "Our own tables" if found else "Scores and claims"))
    return found
