"""The specs that fill a table: for each row and seed, its translations and their scores."""

from collections.abc import Iterator, Mapping

from pbdmt.errors import PbdmtError
from pbdmt.planning.seeds import Seeding
from pbdmt.study.base import Ref
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.scores import ScoreSpec, scores_of
from pbdmt.study.specs.text import OverlapSpec
from pbdmt.study.specs.translations import OutsideTranslationSpec, TranslationSpec
from pbdmt.study.specs.winners import SearchSpec, WinnerSpec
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


def _search(table: Table, row: Row, seed: int, direction: str, seeding: Seeding) -> Ref | None:
    """The choice of a model's search. A row may lack the direction, or need two translations."""
    chain = seeding.chains(row, seed).get(direction, ())
    if direction not in table.chooses_on or len(chain) != 1:
        return None
    spec = SearchSpec(
        hop=chain[0],
        dev=table.chooses_on[direction],
        decodings=(row.decoding, *row.searches),
        learned=table.overlap.spec_as(OverlapSpec, "overlap").learned,
    )
    return Ref(f"{table.name}.{row.slug}.{direction}.seed{seed}.search", spec)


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
            searches = {
                key: _search(table, row, seed, key, seeding) for key in keys if row.searches
            }
            spec = TranslationSpec(
                chains={key: chains[key] for key in keys},
                test_sets={key: test_sets[key] for key in keys},
                decoding=row.decoding,
                searches={key: search for key, search in searches.items() if search},
                timed=table.timed,
                toolkit=model.toolkit if isinstance(model, ModelSpec) else "pbdmt",
            )
            yield Ref(row.translation(table.name, keys[0], seed), spec)


def _winners(table: Table, seeding: Seeding) -> Iterator[Ref]:
    """Yield the choice among the rows' models, each at its first seed."""
    for direction, name in table.winners.items():
        of_rows = {r.system: _search(table, r, r.seeds[0], direction, seeding) for r in table.rows}
        searches = {system: search for system, search in of_rows.items() if search}
        if not searches:
            raise PbdmtError(f"tables.{table.name}.rows leaves no model of {direction} to choose.")
        hops = [search.spec_as(SearchSpec, "search").hop for search in searches.values()]
        spec = WinnerSpec(
            labels=tuple(searches),
            searches=tuple(searches.values()),
            models=tuple(dict.fromkeys(model for hop in hops for model in hop.models)),
            seed_spread=table.seed_spread,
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
