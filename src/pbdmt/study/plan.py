"""The plan: every spec of a run, validated, with its key."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from graphlib import CycleError, TopologicalSorter
from itertools import product
from pathlib import Path

from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.study.base import Candidates, Ref
from pbdmt.study.keys import fingerprint, key, references
from pbdmt.study.leaks import check_withheld
from pbdmt.study.settings import Run, Study
from pbdmt.study.specs import (
    Hop,
    ModelSpec,
    MultiwayTranslationSpec,
    OutsideModelSpec,
    ProbeSpec,
    ReleasedModelSpec,
    Spec,
    TranslationSpec,
    Trial,
)
from pbdmt.study.specs.base import Planning, lookup
from pbdmt.study.table_settings import RowSettings
from pbdmt.study.tables import Row, Table, marked_slug, plain_slug
from pbdmt.study.tuning import candidates


@dataclass(frozen=True)
class Plan:
    name: str
    study: Study
    budget: float
    specs: dict[str, Spec]
    """By name, each after its inputs."""
    keys: dict[str, str]
    graph: dict[str, list[str]]
    tables: dict[str, Table]
    sentences: Mapping[str, int]
    """About how many lines each corpus has; 0 if that is not known before it is read."""

    @property
    def probes(self) -> dict[str, str]:
        """For each of the paper's figures, the spec that measures what it shows."""
        return {s.figure: name for name, s in self.specs.items() if isinstance(s, ProbeSpec)}

    @property
    def figures(self) -> list[str]:
        """Those that are drawn from a probe, from the table of their name, or from both."""
        return list(dict.fromkeys([*self.probes, *(n for n, t in self.tables.items() if t.drawn)]))

    def names(self, *kinds: type[Spec]) -> list[str]:
        return [name for name, spec in self.specs.items() if isinstance(spec, kinds)]

    def inputs(self, name: str) -> list[str]:
        return self.graph[name]

    def ancestry(self, names: Iterable[str]) -> list[str]:
        """These specs and all that they depend on."""
        needed = _reachable(self.inputs, names)
        return [name for name in self.specs if name in needed]

    def table_key(self, name: str) -> str:
        table = self.tables[name]
        keys = [self.keys[needed] for needed in table_inputs(table)]
        return fingerprint([table.model_dump_json(), keys, self.budget])


def table_inputs(table: Table) -> list[str]:
    translations = [
        row.translation(table.name, direction, seed)
        for row in table.rows
        for direction in row.chains
        for seed in row.seeds
    ]
    return [*dict.fromkeys(translations), *table.corpora, table.overlap]


def _reachable(inputs: Callable[[str], Iterable[str]], roots: Iterable[str]) -> set[str]:
    found, pending = set[str](), list(roots)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += inputs(name)
    return found


class _Planner:
    """Applies a study's rows, overrides, budget and seeds to what the experiments asked for."""

    def __init__(self, study: Study, run: Run, specs: Mapping[str, Spec]) -> None:
        self.study, self.run, self.specs = study, run, dict(specs)
        self.added: dict[str, ModelSpec] = {}
        for name in list(self.specs):
            self._override(name)

    def model(self, name: str) -> ModelSpec:
        return lookup(self.specs, name, ModelSpec, "model")

    def _override(self, name: str) -> None:
        if name in self.study.models and isinstance(self.specs[name], ModelSpec):
            with at(f"models.{name}"):
                self.specs[name] = self.model(name).with_changes(self.study.models[name])

    def _new_row(self, system: str, like: Row, settings: RowSettings, taken: set[str]) -> Row:
        """`taken` are the slugs of the table's other rows."""
        own_slug = marked_slug(system) if plain_slug(system) in taken else plain_slug(system)
        chains = {}
        for direction, (*before, last) in like.chains.items():
            model = self.model(last.model)
            suffix = f"-{direction}" if len(model.directions) == 1 else ""
            name = own_slug.strip("-") + suffix
            if "seed" in settings.changes:
                raise PbdmtError("a row's seeds go under `seeds`, beside `with`.")
            with at("with"):
                model = model.with_changes(settings.changes)
            # Several directions, or several tables, may ask for the same new model.
            if name in self.specs and self.added.get(name) != model:
                name = marked_slug(system) + suffix  # Transformer+ is not the Transformer
            if self.added.get(name) != model:
                if name in self.specs:
                    raise PbdmtError(f"its model would be {name!r}, which is taken. Rename it.")
                self.added[name] = self.specs[name] = model
                self._override(name)
            chains[direction] = (*before, Hop(model=Ref(name), direction=last.direction))
        return Row(system=system, chains=chains, tune=like.tune, own_slug=own_slug)

    def _tuned(self, hop: Hop, values: Candidates) -> Hop:
        """A trial that equals another model is that model."""
        base, trials = self.model(hop.model), []
        name = f"{hop.model}.tuned-{fingerprint(values)[:4]}"
        for number, (label, changes) in enumerate(candidates(values), 1):
            if changes.keys() & {"seed", "dev", "trials"}:
                raise PbdmtError("trials share their seed and their development set.")
            model = base.with_changes(changes)
            own = next((n for n, s in self.specs.items() if s == model), f"{name}.trial{number}")
            if model.toolkit != "pbdmt":
                raise PbdmtError("only our own trainer can be tuned. Add a row for each value.")
            self.specs[own] = model
            trials.append(Trial(model=Ref(own), label=label, settings=model))
        self.specs[name] = base.model_copy(update={"trials": tuple(trials)})
        return Hop(model=Ref(name), direction=hop.direction)

    def _with_trials(self, row: Row, values: Candidates | None) -> Row:
        if not (values := row.tune if values is None else values):
            return row
        chains = {
            key: (*before, self._tuned(last, values)) for key, (*before, last) in row.chains.items()
        }
        return row.model_copy(update={"chains": chains})

    def with_rows(self, table: Table) -> Table:
        table_settings = getattr(self.study.tables, table.name)
        asked: dict[str, RowSettings | None] = table_settings.rows
        rows = {row.system: row for row in table.rows}
        for system, settings in asked.items():
            with at(f"tables.{table.name}.rows.{system}"):
                if settings is None or settings.like is None:
                    if system not in rows:
                        raise PbdmtError(f"{unknown('row', system, rows)} A new row needs `like`.")
                    if settings and settings.changes:
                        raise PbdmtError("`with` is for new rows. Change this one under `models`.")
                elif settings.like not in rows:
                    raise unknown("row", settings.like, rows)
                elif system in rows:
                    raise PbdmtError("another row has this name.")
                else:
                    taken = {row.slug for row in rows.values()}
                    rows[system] = self._new_row(system, rows[settings.like], settings, taken)
        kept = {}
        for system, row in rows.items():
            if (own := asked.get(system, RowSettings())) is not None:
                seeds = (
                    (1,) if self._released(row) else own.seeds or self.run.seeds or self.study.seeds
                )
                with at(f"tables.{table.name}.rows.{system}.tune"):
                    kept[system] = self._with_trials(row, own.tune).model_copy(
                        update={"seeds": seeds}
                    )
        if not kept:
            raise PbdmtError(f"tables.{table.name}.rows leaves no row.")
        claims = tuple(
            claim
            for claim in table.claims
            if {claim.better, claim.worse} <= set(kept)
            and (not claim.into or all(table.with_language(claim.into, side) for side in (0, 1)))
        )
        spread = table_settings.seed_spread or table.seed_spread
        remarks = [text for text, needed in table.remarks.items() if set(needed) <= set(kept)]
        return table.model_copy(
            update={
                "rows": tuple(kept.values()),
                "claims": claims,
                "seed_spread": spread,
                "caption": " ".join([table.caption, *remarks]).strip(),
            }
        )

    def check_and_complete(self, folder: Path) -> None:
        with at("models"):
            for name in self.study.models:
                if self.model(name).trials or ".tuned-" in name:
                    raise PbdmtError(
                        f"{name} follows from `tune`. Change the model it is named after."
                    )
        planning = Planning(self.specs, self.run.budget, folder)
        for name, spec in self.specs.items():
            with at(f"model {name}" if spec.is_model else name):
                spec.check(planning)
                self.specs[name] = spec.completed(planning)

    def _released(self, row: Row) -> bool:
        hops = (hop for chain in row.chains.values() for hop in chain)
        return any(
            isinstance(self.specs[hop.model], ReleasedModelSpec | OutsideModelSpec) for hop in hops
        )

    def _seeded(self, hop: Hop, seed: int) -> Hop:
        if "seed" in self.study.models.get(hop.model, {}):
            raise PbdmtError(f"models.{hop.model}.seed: a row's model takes the row's `seeds`.")
        name = hop.model if seed == 1 else f"{hop.model}.seed{seed}"
        self.specs[name] = self.model(hop.model).model_copy(update={"seed": seed})
        return Hop(model=Ref(name), direction=hop.direction)

    def _translation(self, table: Table, row: Row, direction: str, seed: int) -> Spec:
        tests = {
            d: {c.file_name: corpus for c, corpus in table.columns.items() if row.key(c) == d}
            for d in row.chains
        }
        *before, last = row.chains[direction]
        last = last if self._released(row) else self._seeded(last, seed)
        decoding = self.study.decoding_of(table.name)
        if row.unified:
            return MultiwayTranslationSpec(model=last.model, test_sets=tests, decoding=decoding)
        return TranslationSpec(
            chain=(*before, last),
            test_sets=tests[direction],
            decoding=decoding,
            timed=table.timed,
            toolkit="pbdmt" if self._released(row) else self.model(last.model).toolkit,
        )

    def add_translations(self, table: Table) -> None:
        for row in table.rows:
            for direction, seed in product(row.chains, row.seeds):
                if (name := row.translation(table.name, direction, seed)) not in self.specs:
                    self.specs[name] = self._translation(table, row, direction, seed)


def _judged(table: Table, plan: Plan) -> Table:
    """Refuse a row that saw what the table withholds, and note which data each row uses."""
    rows = []
    for row in table.rows:
        uses = set[str]()
        for direction, chain in row.chains.items() if table.withheld or table.kinds_of_data else ():
            ancestors = {
                name: plan.specs[name] for name in plan.ancestry(hop.model for hop in chain)
            }
            with at(f"tables.{table.name}: {row.system}"):
                check_withheld(table, direction, ancestors)
            uses |= {k for k, texts in table.kinds_of_data.items() if ancestors.keys() & texts}
        rows.append(row.model_copy(update={"uses": tuple(sorted(uses))}))
    return table.model_copy(update={"rows": tuple(rows)})


def make_plan(
    name: str,
    study: Study,
    run: Run,
    specs: Mapping[str, Spec],
    tables: Iterable[Table],
    sentences: Mapping[str, int],
    folder: Path,
) -> Plan:
    """`folder` is where the study's relative paths start."""
    planner = _Planner(study, run, specs)
    finished = {table.name: planner.with_rows(table) for table in tables}
    planner.check_and_complete(folder)
    for table in finished.values():
        planner.add_translations(table)

    @cache
    def inputs(spec_name: str) -> list[str]:
        if spec_name not in planner.specs:
            raise unknown("name", spec_name, planner.specs)
        return list(dict.fromkeys(references(planner.specs[spec_name])))

    probes = [n for n, spec in planner.specs.items() if isinstance(spec, ProbeSpec)]
    needed = _reachable(inputs, [*probes, *(n for t in finished.values() for n in table_inputs(t))])
    graph = {n: inputs(n) for n in planner.specs if n in needed}
    keys: dict[str, str] = {}
    try:
        for spec_name in TopologicalSorter(graph).static_order():
            keys[spec_name] = key(planner.specs[spec_name], keys.__getitem__)
    except CycleError as error:
        raise PbdmtError(f"models depend on themselves: {' > '.join(error.args[1])}.") from None
    ordered = {n: planner.specs[n] for n in keys}
    plan = Plan(name, study, run.budget, ordered, keys, graph, finished, sentences)
    return replace(plan, tables={n: _judged(table, plan) for n, table in finished.items()})
