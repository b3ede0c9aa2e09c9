"""A run: one row of a table at one seed, with its translations and the facts of their making."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pbdmt.corpus.text import read_lines, text_file
from pbdmt.files import Inputs, read_json
from pbdmt.study.base import Ref, sides
from pbdmt.study.keys import fingerprint, key
from pbdmt.study.plan import Plan
from pbdmt.study.specs import ModelSpec, MultiwayTranslationSpec, OverlapSpec, TranslationSpec
from pbdmt.study.tables import Column, Row, Table

Facts = dict[str, dict[str, Any]]
"""By spec name: its `stage`, its `key`, and whichever of `_FACT_FILES` it wrote."""

Known = Mapping[tuple[str, int, Ref, str], tuple[list[str], Facts]]
"""Translations from outside the store, by their own recipe, seed, corpus and direction."""

_FACT_FILES = ("counts", "overlap", "metrics", "provenance", "latency", "tuning")


@dataclass(frozen=True)
class RowRun:
    system: str
    seed: int
    recipe: str
    """Equal for runs that differ in nothing but their seed."""
    decoding: dict[str, Any]
    made_from: Facts
    translations: dict[Column, list[str]]

    def minutes(self) -> dict[str, float]:
        """Compute by device, teachers and parents included, and tuning not."""
        total, trials = dict[str, float](), {trial["model"] for trial in self.trials}
        for name, facts in self.made_from.items():
            if (made := facts.get("provenance")) and name not in trials:
                total[made["device"]] = total.get(made["device"], 0.0) + made["seconds"] / 60
        return total

    @property
    def hardware(self) -> set[tuple[str, str]]:
        """The kind and the name of each device that its compute or latency was measured on."""
        timed = (f.get(kind) for f in self.made_from.values() for kind in ("provenance", "latency"))
        return {(made["device"], made["hardware"]) for made in timed if made}

    @property
    def precisions(self) -> set[tuple[str, str]]:
        """The device's name and the number type of each training. Decoding is always in fp32."""
        models = (facts for facts in self.made_from.values() if facts["stage"] == "train_model")
        timed = (facts.get("provenance") for facts in models)
        return {(made["hardware"], made["precision"]) for made in timed if made}

    @property
    def trials(self) -> list[dict[str, Any]]:
        return trials_in(self.made_from)

    @property
    def model_keys(self) -> set[str]:
        """Of the models that its weights owe something to. A trial only chose settings."""
        trials = {trial["model"] for trial in self.trials}
        return {
            facts["key"]
            for name, facts in self.made_from.items()
            if facts["stage"] == "train_model" and name not in trials
        }

    def agrees_with(self, other: "RowRun") -> bool:
        """Whether only seeds differ. Trials that ran again elsewhere may have another winner."""
        ours, theirs = (
            {unseeded(trial["of"]): trial["label"] for trial in run.trials if trial["chosen"]}
            for run in (self, other)
        )
        same_winners = all(ours[model] == theirs[model] for model in ours.keys() & theirs.keys())
        return self.recipe == other.recipe and same_winners


def trials_in(facts: Facts) -> list[dict[str, Any]]:
    """Each with the tuned model that it is a trial `of`."""
    tuned = {name: made["tuning"] for name, made in facts.items() if "tuning" in made}
    return [{**trial, "of": name} for name, tuning in tuned.items() for trial in tuning["trials"]]


def unseeded(model: str) -> str:
    """The name of its first seed."""
    return re.sub(r"\.seed\d+$", "", model)


def translation_path(table: Table, system: str, column: Column, seed: int) -> Path:
    return Path(
        table.name, table.slug_of(system), f"{column.file_name}.{column.direction}.seed{seed}.txt"
    )


def stored_facts(plan: Plan, store: Inputs, names: Iterable[str]) -> Facts:
    facts = {}
    for name in names:
        if plan.specs[name].stage in ("clean", "encode") and re.search(r"\.shard\d+\b", name):
            continue  # their join has the sums
        paths = [store[name] / f"{kind}.json" for kind in _FACT_FILES]
        if found := {path.stem: read_json(path) for path in paths if path.exists()}:
            facts[name] = {"stage": plan.specs[name].stage, "key": plan.keys[name], **found}
    return facts


def _translation_recipe(plan: Plan, name: str) -> str:
    spec = plan.specs[name]
    assert isinstance(spec, TranslationSpec | MultiwayTranslationSpec)
    last = spec.chain[-1].model if isinstance(spec, TranslationSpec) else spec.model
    seed = {"seed": 1} if isinstance(plan.specs[last], ModelSpec) else {}
    unseeded = key(plan.specs[last].model_copy(update=seed), plan.keys.__getitem__)
    untested = spec.model_copy(update={"test_sets": {}})
    return key(untested, {**plan.keys, last: unseeded}.__getitem__)


def row_recipe(plan: Plan, table: Table, row: Row) -> str:
    """A hash of how the row is made, whatever its seed and test sets."""
    names = dict.fromkeys(row.translations(table.name, row.seeds[0]).values())
    return fingerprint([_translation_recipe(plan, name) for name in names])


def known_from(plan: Plan, table: Table, run: RowRun) -> Known:
    """A run's translations one by one, so that a row with other directions can use them."""
    current = {(row.system, row_recipe(plan, table, row)): row for row in table.rows}
    row, known = current.get((run.system, run.recipe)), {}
    for column, lines in run.translations.items():
        if column not in table.columns:
            continue
        recipe, facts = run.recipe, run.made_from  # an outdated run cannot be taken apart
        if row and run.seed in row.seeds and row.key(column) in row.chains:
            names = row.translations(table.name, run.seed)
            name = names[row.key(column)]
            others = {*plan.ancestry(names.values())} - {*plan.ancestry([name])}
            recipe = fingerprint([_translation_recipe(plan, name)])
            facts = {n: made for n, made in facts.items() if n not in others}
        known[recipe, run.seed, table.columns[column], column.direction] = lines, facts
    return known


def _cell(
    plan: Plan, store: Inputs, table: Table, row: Row, column: Column, seed: int, known: Known
) -> tuple[list[str], Facts] | None:
    """A column's translation, and whatever facts about it the store lacks."""
    name = row.translation(table.name, row.key(column), seed)
    if store[name].exists():
        return list(read_lines(store[name] / row.file(column))), {}
    if not known:
        return None
    recipe = fingerprint([_translation_recipe(plan, name)])
    return known.get((recipe, seed, table.columns[column], column.direction))


def finished_runs(
    plan: Plan, store: Inputs, table: Table, known: Known | None = None
) -> list[RowRun]:
    """The table's runs whose translations, under the plan's keys, are in the store or `known`."""
    runs = []
    for row in table.rows:
        columns = [column for column in table.columns if row.key(column) in row.chains]
        for seed in row.seeds:
            cells = {
                column: cell
                for column in columns
                if (cell := _cell(plan, store, table, row, column, seed, known or {}))
            }
            if len(cells) < len(columns):
                continue
            names = row.translations(table.name, seed).values()
            facts = stored_facts(plan, store, plan.ancestry([*names, table.overlap]))
            for _, theirs in cells.values():
                facts |= theirs
            runs.append(
                RowRun(
                    row.system,
                    seed,
                    row_recipe(plan, table, row),
                    plan.study.decoding_of(table.name).model_dump(),
                    facts,
                    {column: lines for column, (lines, _) in cells.items()},
                )
            )
    return runs


def leaked_lines(plan: Plan, table: Table, runs: Iterable[RowRun]) -> dict[Column, set[int]]:
    """The numbers of the test lines that any run had in its training text."""
    spec = plan.specs[table.overlap]
    assert isinstance(spec, OverlapSpec)
    names = {corpus: name for name, corpus in spec.test_sets.items()}
    leaked = {column: set[int]() for column in table.columns}
    for run in runs:
        found = run.made_from.get(table.overlap, {}).get("overlap", {}).get("test_sets", {})
        for column, corpus in table.columns.items():
            leaked[column].update(found.get(names.get(corpus), {}).get("leaked", ()))
    return leaked


def column_text(store: Inputs, table: Table, column: Column) -> tuple[list[str], list[str]]:
    """A column's source and its reference, both raw."""
    folder = store[table.columns[column]]
    source, reference = (
        list(read_lines(text_file(folder, code))) for code in sides(column.direction)
    )
    return source, reference


def merged_facts(runs: Iterable[RowRun]) -> Facts:
    """All the runs' facts. Where one name stands for two things, the later one gets its key too."""
    merged: Facts = {}
    for run in runs:
        for name, facts in run.made_from.items():
            taken: Mapping[str, Any] = merged.get(name, facts)
            merged[name if taken["key"] == facts["key"] else f"{name}-{facts['key']}"] = facts
    return merged
