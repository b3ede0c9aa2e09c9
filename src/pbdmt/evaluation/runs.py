"""A run: one row of a table at one seed, with its translations and the facts of their making."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pbdmt.corpus.text import read_lines
from pbdmt.evaluation.facts import Facts, facts_of_making, trials_in, unseeded
from pbdmt.files.locations import Inputs
from pbdmt.study.base import Ref
from pbdmt.study.keys import fingerprint
from pbdmt.study.plan import Plan
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.text import OverlapSpec
from pbdmt.study.specs.translations import TranslationSpec
from pbdmt.study.tables import Column, Row, Table


@dataclass(frozen=True)
class RowRun:
    """Its fields are the format of a recorded run."""

    system: str
    seed: int
    recipe: str
    """Equal for runs that differ in nothing but their seed."""
    decoding: dict[str, Any]
    made_from: Facts
    translations: dict[Column, list[str]]

    @property
    def trials(self) -> list[dict[str, Any]]:
        return trials_in(self.made_from)

    @property
    def searches(self) -> list[dict[str, Any]]:
        """For each direction whose search was chosen, those that were `tried`."""
        return [job["searches"] for job in self.made_from.values() if "searches" in job]

    def _jobs_but_trials(self) -> list[dict[str, Any]]:
        return [job for job in self.made_from.values() if not job["only_tried"]]

    def minutes(self) -> dict[str, float]:
        """Its compute by kind of device. Teachers and parents count, and tuning does not."""
        total: dict[str, float] = {}
        for job in self._jobs_but_trials():
            if "provenance" in job:
                device = job["provenance"]["device"]
                total[device] = total.get(device, 0.0) + job["provenance"]["seconds"] / 60
        return total

    @property
    def hardware(self) -> set[tuple[str, str]]:
        """The kind and the make of each device that its compute or latency was measured on."""
        devices = set()
        for job in self.made_from.values():
            for timing in (job.get("provenance"), job.get("latency")):
                if timing:
                    devices.add((timing["device"], timing["hardware"]))
        return devices

    @property
    def precisions(self) -> set[tuple[str, str]]:
        """The make of device and the number type of each training."""
        return {
            (job["provenance"]["hardware"], job["provenance"]["precision"])
            for job in self.made_from.values()
            if job["stage"] == ModelSpec.stage and "provenance" in job
        }

    @property
    def model_keys(self) -> set[str]:
        """The keys of the models that its weights owe something to. A trial only chose settings."""
        return {job["key"] for job in self._jobs_but_trials() if job["stage"] == ModelSpec.stage}

    def last_models(self, table: Table, columns: Sequence[Column] = ()) -> list[dict[str, Any]]:
        """The facts of the trained models that write its translations, or those of some columns."""
        row = next((row for row in table.rows if row.system == self.system), None)
        if row is None:  # it is recorded, and the study no longer has it
            return []
        keys = [row.key(column) for column in columns] or list(row.chains)
        names = {name for key in keys if row.chains.get(key) for name in row.chains[key][-1].models}
        return [
            job
            for name, job in self.made_from.items()
            if unseeded(name) in names and "metrics" in job
        ]

    def _winning_trials(self) -> dict[str, str]:
        return {unseeded(trial["of"]): trial["label"] for trial in self.trials if trial["chosen"]}

    def agrees_with(self, other: "RowRun") -> bool:
        """Whether only seeds differ. Trials that ran again elsewhere may have another winner."""
        winners = self._winning_trials()
        other_winners = other._winning_trials()
        tuned_in_both = winners.keys() & other_winners.keys()
        same_winners = all(winners[model] == other_winners[model] for model in tuned_in_both)
        return self.recipe == other.recipe and same_winners


class TranslationId(NamedTuple):
    """What makes two translations the same, whichever table they were made for."""

    recipe: str
    seed: int
    corpus: Ref
    direction: str


class Translation(NamedTuple):
    lines: list[str]
    facts: Facts
    """The facts of its making, where the store may lack them."""


Lent = Mapping[TranslationId, Translation]
"""Translations from outside the store."""


def _finished_run(
    plan: Plan, store: Inputs, table: Table, row: Row, seed: int, lent: Lent
) -> RowRun | None:
    names = row.translations(table.name, seed)
    translations = {}
    lent_facts: Facts = {}
    for column in table.columns_of(row):
        name = names[row.key(column)]
        if store[name].exists():
            translations[column] = list(read_lines(store[name] / row.file(column)))
            continue
        if not lent or row.files:
            return None
        recipe = recipes_served_by(row, plan.named[name])[0]
        borrowed = lent.get(TranslationId(recipe, seed, table.columns[column], column.direction))
        if borrowed is None:
            return None
        translations[column] = borrowed.lines
        lent_facts |= borrowed.facts

    facts = facts_of_making(store, [*(plan.named[name] for name in names.values()), table.overlap])
    return RowRun(
        system=row.system,
        seed=seed,
        recipe=row_recipe(plan, table, row),
        decoding=row.decoding.model_dump(),
        made_from=facts | lent_facts,
        translations=translations,
    )


def finished_runs(
    plan: Plan, store: Inputs, table: Table, lent: Lent | None = None
) -> list[RowRun]:
    """The table's runs whose translations, under the plan's keys, are all in the store or lent."""
    runs = []
    for row in table.rows:
        for seed in row.seeds:
            run = _finished_run(plan, store, table, row, seed, lent or {})
            if run is not None:
                runs.append(run)
    return runs


def leaked_lines(table: Table, runs: Iterable[RowRun]) -> dict[Column, set[int]]:
    """The numbers, from 1, of each column's lines that any run had in its training text."""
    overlap = table.overlap.spec_as(OverlapSpec, "overlap")
    test_set_of = {corpus: name for name, corpus in overlap.test_sets.items()}
    leaked: dict[Column, set[int]] = {column: set() for column in table.columns}
    for run in runs:
        if table.overlap not in run.made_from:
            continue
        by_test_set = run.made_from[table.overlap]["overlap"]["test_sets"]
        for column, corpus in table.columns.items():
            counts = by_test_set.get(test_set_of.get(corpus), {})
            leaked[column].update(counts.get("leaked", ()))
    return leaked


# A run's `recipe` is a hash of how its translations are made, whatever the seed and the test sets.
# Recorded runs hold it, so a change here makes every one of them look outdated.


def _at_first_seed(row: Row, translation: Ref) -> TranslationSpec:
    spec = translation.spec_as(TranslationSpec, "translation")
    chains = {key: row.chains[key] for key in spec.chains}
    searches = {
        key: Ref(search, search.spec.with_changes(hop=chains[key][0]))
        for key, search in spec.searches.items()
    }
    return spec.with_changes(chains=chains, searches=searches, test_sets={})


def recipes_served_by(row: Row, translation: Ref) -> list[str]:
    """List the recipe that a row would have if this were its only translation.

    Timing changes no word, so a timed translation also serves a table that is not timed.
    """
    spec = _at_first_seed(row, translation)
    variants = [spec, spec.with_changes(timed=False)] if spec.timed else [spec]
    return [fingerprint([variant.key()]) for variant in variants]


def row_recipe(plan: Plan, table: Table, row: Row) -> str:
    if row.files:
        return fingerprint(["outside"])  # nothing is known of how they were made
    names = dict.fromkeys(row.translations(table.name, row.seeds[0]).values())
    return fingerprint([_at_first_seed(row, plan.named[name]).key() for name in names])
