"""The specs that fill a table: for each row and seed, its translations and their scores."""

from collections.abc import Iterator, Mapping

from pbdmt.errors import PbdmtError
from pbdmt.planning.seeds import Seeding
from pbdmt.study.base import Ref
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.scores import ScoreSpec, scores_of
from pbdmt.study.specs.text import OverlapSpec
from pbdmt.study.specs.translations import OutsideTranslationSpec, TranslationSpec
from pbdmt.study.specs.winners import WinnerSpec
from pbdmt.study.tables import Row, Table


def _outside_translations(table: Table, row: Row) -> Iterator[Ref]:
    for column in table.columns_of(row):
        for seed, file in zip(row.seeds, row.files[column.key], strict=True):
            spec = OutsideTranslationSpec(
                file=file,
                test_set=table.columns[column],
                language=column.target_language,
                file_name=row.file(column),
            )
            yield Ref(row.translation(table.name, column.key, seed), spec)


def _translations(table: Table, row: Row, seeding: Seeding) -> Iterator[Ref]:
    if row.files:
        yield from _outside_translations(table, row)
        return
    test_sets: dict[str, dict[str, Ref]] = {chain_key: {} for chain_key in row.chains}
    for column in table.columns_of(row):
        test_sets[row.key(column)][column.file_name] = table.columns[column]
    jobs = [list(row.chains)] if row.unified else [[chain_key] for chain_key in row.chains]
    for seed in row.seeds:
        chains = seeding.chains(row, seed)
        for keys in jobs:
            model = chains[keys[0]][-1].model.spec
            spec = TranslationSpec(
                chains={key: chains[key] for key in keys},
                test_sets={key: test_sets[key] for key in keys},
                decoding=row.decoding,
                timed=table.timed,
                toolkit=model.toolkit if isinstance(model, ModelSpec) else "pbdmt",
            )
            yield Ref(row.translation(table.name, keys[0], seed), spec)


def _winners(table: Table, seeding: Seeding) -> Iterator[Ref]:
    """Yield the choice among the rows' models, each at its first seed."""
    for direction, name in table.winners.items():
        # A row may lack the direction, or need two translations.
        rows = [row for row in table.rows if len(row.chains.get(direction, ())) == 1]
        if not rows:
            raise PbdmtError(f"tables.{table.name}.rows leaves no model of {direction} to choose.")
        usual = rows[0].decoding
        spec = WinnerSpec(
            labels=tuple(row.system for row in rows),
            models=tuple(seeding.chains(row, row.seeds[0])[direction][0].model for row in rows),
            direction=direction,
            dev=table.chooses_on[direction],
            decoding=usual,
            own_decodings={row.system: row.decoding for row in rows if row.decoding != usual},
            seed_spread=table.seed_spread,
            learned=table.overlap.spec_as(OverlapSpec, "overlap").learned,
        )
        yield Ref(name, spec)


def _scores(table: Table, translations: Mapping[str, Ref]) -> Iterator[Ref]:
    references: dict[str, list[Ref]] = {}
    for output in table.outputs():
        references.setdefault(output.translation, []).append(table.columns[output.column])
    for name, corpora in references.items():
        spec = ScoreSpec(
            translation=translations[name],
            references=tuple(corpora),
            language_samples=table.language_samples,
        )
        yield Ref(scores_of(name), spec)


def table_specs(table: Table, seeding: Seeding) -> list[Ref]:
    """List the specs from which all that the table needs can be reached."""
    translations = {
        str(ref): ref for row in table.rows for ref in _translations(table, row, seeding)
    }
    return [*_scores(table, translations), *table.corpora, table.overlap, *_winners(table, seeding)]
