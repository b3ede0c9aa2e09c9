"""Bilingual models finetuned from pretrained parents, beside Direct, which has no parent."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import NamedTuple

from pbdmt.errors import at
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.pretrained import PretrainedSystems
from pbdmt.study.base import Ref, slug
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.table_settings import FinetuneTable
from pbdmt.study.tables import Column, Row, row_by_directions

DIRECT = "Direct"

Starts = Mapping[str, Callable[[ModelSpec], ModelSpec]]
"""For each row but Direct, the function that makes a child start from that row's parent."""


def starts_from(systems: PretrainedSystems, parents: Iterable[str]) -> Starts:
    return {parent: partial(systems.finetuned, parent) for parent in parents}


def direct_model(
    systems: PretrainedSystems, settings: FinetuneTable, child: ModelSpec
) -> ModelSpec:
    """Give a child the schedule of a model that learns its direction from random weights."""
    model = systems.with_bilingual_schedule(child)
    with at("direct"):
        return model.with_changes(settings.direct)


def direct_and_finetuned(
    systems: PretrainedSystems, settings: FinetuneTable, starts: Starts, child: ModelSpec
) -> dict[str, ModelSpec]:
    """Return every row's model of the child's direction."""
    with at("finetuning"):
        finetuning = child.with_changes(settings.finetuning)
    models = {DIRECT: direct_model(systems, settings, child)}
    for system, start in starts.items():
        models[system] = start(finetuning)
    return models


def add_child(specs: Specs, table: str, system: str, label: str, model: ModelSpec) -> Ref:
    """Add a row's model, unless an earlier table has an equal one. `label` ends its name."""
    name = f"direct-{label}" if system == DIRECT else f"{slug(system)}-finetuned-{label}"
    return specs.add(name, model, f"{table}-{name}", shared=True)


class Comparison(NamedTuple):
    """The parts of a table that compares parents by their children."""

    rows: tuple[Row, ...]
    columns: dict[Column, Ref]
    overlap: Ref


def compare_parents(
    systems: PretrainedSystems, settings: FinetuneTable, table: str, starts: Starts
) -> Comparison:
    """Finetune each parent on each of the table's directions, and train Direct on it."""
    models: dict[str, dict[str, Ref]] = defaultdict(dict)  # by system, then by direction
    texts = []
    for direction, splits in settings.directions.items():
        text, child = systems.child(direction, splits)
        texts.append(text)
        for system, model in direct_and_finetuned(systems, settings, starts, child).items():
            models[system][direction] = add_child(systems.specs, table, system, direction, model)
    columns = systems.data.columns(settings.test_sets)
    return Comparison(
        rows=tuple(row_by_directions(system, models[system]) for system in models),
        columns=columns,
        overlap=systems.data.overlap(table, columns, texts),
    )
