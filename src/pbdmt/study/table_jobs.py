"""The jobs that fill a table: for each row and seed, its translations and their scores."""

from collections.abc import Mapping
from itertools import product
from typing import Literal

from pbdmt.errors import PbdmtError
from pbdmt.study.base import Ref
from pbdmt.study.settings import Study
from pbdmt.study.specs.base import Spec, lookup
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.outside_models import OutsideModelSpec, ReleasedModelSpec
from pbdmt.study.specs.public_models import ImportedModelSpec
from pbdmt.study.specs.scores import ScoreSpec, scores_of
from pbdmt.study.specs.translations import (
    Hop,
    MultiwayTranslationSpec,
    OutsideTranslationSpec,
    TranslationSpec,
)
from pbdmt.study.specs.winners import WinnerSpec
from pbdmt.study.tables import Row, Table


def uses_outside_model(specs: Mapping[str, Spec], row: Row) -> bool:
    """Whether one of the row's models was trained elsewhere, so that the row has no seeds."""
    outside = (ReleasedModelSpec, OutsideModelSpec, ImportedModelSpec)
    return any(isinstance(specs[hop.model], outside) for hop in row.hops)


def _with_seed(study: Study, specs: dict[str, Spec], hop: Hop, seed: int) -> Hop:
    """Add the hop's model at this seed to `specs`, and return a hop through it."""
    if "seed" in study.models.get(hop.model, {}):
        raise PbdmtError(f"models.{hop.model}.seed: a row's model takes the row's `seeds`.")
    name = hop.model if seed == 1 else f"{hop.model}.seed{seed}"
    specs[name] = lookup(specs, hop.model, ModelSpec, "model").with_changes(seed=seed)
    return Hop(model=Ref(name), direction=hop.direction)


def _test_sets(table: Table, row: Row) -> dict[str, dict[str, Ref]]:
    """For each of the row's chains, the corpora that it translates, by the name of their file."""
    test_sets: dict[str, dict[str, Ref]] = {chain_key: {} for chain_key in row.chains}
    for column in table.columns_of(row):
        test_sets[row.key(column)][column.file_name] = table.columns[column]
    return test_sets


def _add_outside_translations(specs: dict[str, Spec], table: Table, row: Row) -> None:
    for column in table.columns_of(row):
        for seed, file in zip(row.seeds, row.files[column.key], strict=True):
            specs[row.translation(table.name, column.key, seed)] = OutsideTranslationSpec(
                file=file,
                test_set=table.columns[column],
                language=column.target_language,
                file_name=row.file(column),
            )


def add_translations(study: Study, specs: dict[str, Spec], table: Table) -> None:
    """Add each row's translations to `specs`, and its last models at each of its seeds."""
    decoding = study.decoding_of(table.name)
    for row in table.rows:
        if row.files:
            _add_outside_translations(specs, table, row)
            continue
        test_sets = _test_sets(table, row)
        is_trained_here = not uses_outside_model(specs, row)
        for chain_key, seed in product(row.chains, row.seeds):
            name = row.translation(table.name, chain_key, seed)
            if name in specs:
                continue  # one job translates all of a unified row's directions
            *earlier_hops, last_hop = row.chains[chain_key]
            toolkit: Literal["pbdmt", "fairseq"] = "pbdmt"
            if is_trained_here:
                last_hop = _with_seed(study, specs, last_hop, seed)
                toolkit = lookup(specs, last_hop.model, ModelSpec, "model").toolkit
            if row.unified:
                specs[name] = MultiwayTranslationSpec(
                    model=last_hop.model, test_sets=test_sets, decoding=decoding
                )
            else:
                specs[name] = TranslationSpec(
                    chain=(*earlier_hops, last_hop),
                    test_sets=test_sets[chain_key],
                    decoding=decoding,
                    timed=table.timed,
                    toolkit=toolkit,
                )


def add_winners(study: Study, specs: dict[str, Spec], table: Table) -> None:
    """Add the choice among the rows' models, each at its first seed."""
    for direction, name in table.winners.items():
        models = {}
        for row in table.rows:
            if len(row.chains.get(direction, ())) != 1:
                continue  # it lacks the direction, or needs two translations
            (hop,) = row.chains[direction]
            if not uses_outside_model(specs, row):
                hop = _with_seed(study, specs, hop, row.seeds[0])
            models[row.system] = hop.model
        if not models:
            raise PbdmtError(f"tables.{table.name}.rows leaves no model of {direction} to choose.")
        if name in specs:
            raise PbdmtError(f"a row's model is called {name}, as the winner is. Rename the row.")
        specs[name] = WinnerSpec(
            labels=tuple(models),
            models=tuple(models.values()),
            direction=direction,
            dev=table.chooses_on[direction],
            decoding=study.decoding_of(table.name),
            seed_spread=table.seed_spread,
        )


def score_specs(table: Table) -> dict[str, ScoreSpec]:
    """One spec for each of the table's translations, by name."""
    references: dict[str, list[Ref]] = {}
    for output in table.outputs():
        references.setdefault(output.translation, []).append(table.columns[output.column])
    return {
        scores_of(translation): ScoreSpec(
            translation=Ref(translation),
            references=tuple(corpora),
            language_samples=table.language_samples,
            table=table.name,
        )
        for translation, corpora in references.items()
    }
