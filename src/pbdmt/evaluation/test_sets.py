"""A table's test sets as the store has them, and the metrics that are bound to them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pbdmt.corpus.matching import CHANCE_OVERLAP, matching_form
from pbdmt.corpus.text import read_lines, stored_rows, text_file, text_files
from pbdmt.evaluation.metrics import Metric, scorers_of
from pbdmt.evaluation.off_target import Identifier
from pbdmt.files.locations import Inputs
from pbdmt.study.base import sides
from pbdmt.study.tables import Column, Table


def _pairs(folder: Path, languages: Sequence[str]) -> list[tuple[str, ...]]:
    return [tuple(map(matching_form, row)) for row in stored_rows(folder, languages)]


@dataclass(frozen=True)
class StoredTestSets:
    table: Table
    store: Inputs
    comet_environment: Path | None = None
    """Without it, COMET is left out."""

    @property
    def are_complete(self) -> bool:
        """Whether the store has every corpus that scoring the table reads."""
        return all(self.store[corpus].exists() for corpus in self.table.corpora)

    def has(self, column: Column) -> bool:
        return self.store[self.table.columns[column]].exists()

    def _lines(self, column: Column, language: str) -> list[str]:
        return list(read_lines(text_file(self.store[self.table.columns[column]], language)))

    def source(self, column: Column) -> list[str]:
        return self._lines(column, sides(column.direction)[0])

    def reference(self, column: Column) -> list[str]:
        return self._lines(column, column.target_language)

    def development_columns(self) -> Iterator[Column]:
        """Yield the columns of which many pairs are in a development set too."""
        for column in filter(self.has, self.table.columns):
            languages = sides(column.direction)
            in_development = set[tuple[str, ...]]()
            for folder in (self.store[dev] for dev in self.table.dev_sets):
                if all(text_file(folder, language).exists() for language in languages):
                    in_development.update(_pairs(folder, languages))
            pairs = _pairs(self.store[self.table.columns[column]], languages)
            shared = sum(pair in in_development for pair in pairs)
            if shared > CHANCE_OVERLAP * len(pairs):
                yield column

    @cached_property
    def _identifier(self) -> Identifier:
        samples: dict[str, set[str]] = {}
        for corpus in self.table.language_samples:
            for path in text_files(self.store[corpus]):
                language = path.stem
                samples.setdefault(language, set()).update(read_lines(path))
        return Identifier(samples)

    def metrics(self, column: Column) -> list[Metric]:
        """Each of the table's metrics, bound to this column's reference."""
        references = [self.reference(column)]
        identifier = self._identifier if self.table.language_samples else None
        source = self.source(column)
        language = column.target_language
        scorers = scorers_of(self.table, self.comet_environment)
        if self.comet_environment is None:
            scorers = [scorer for scorer in scorers if not scorer.is_costly]
        return [
            Metric(scorer.name, language, references, identifier, source=source, scorer=scorer)
            for scorer in scorers
        ]
