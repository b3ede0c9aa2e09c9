"""The plan: every spec of a run, validated, with its key."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.study.keys import fingerprint, key, references
from pbdmt.study.leaks import check_withheld
from pbdmt.study.overrides import apply_override, check_overrides
from pbdmt.study.rebuilt_rows import BuildTable
from pbdmt.study.rows import RowPlanner
from pbdmt.study.settings import Run, Study
from pbdmt.study.specs.base import Planning, Spec
from pbdmt.study.specs.teachers import ProbeSpec
from pbdmt.study.table_jobs import add_translations, add_winners, score_specs
from pbdmt.study.tables import Table


@dataclass(frozen=True)
class Plan:
    name: str
    study: Study
    budget: float
    specs: dict[str, Spec]
    """By name, each after its inputs."""
    keys: dict[str, str]
    graph: dict[str, list[str]]
    """The names of each spec's inputs."""
    tables: dict[str, Table]
    sentences: Mapping[str, int]
    """About how many lines each corpus has; 0 if that is not known before it is read."""

    @property
    def probes(self) -> dict[str, str]:
        """For each of the paper's figures, the spec that measures what it shows."""
        return {
            spec.figure: name for name, spec in self.specs.items() if isinstance(spec, ProbeSpec)
        }

    @property
    def figures(self) -> list[str]:
        """The figures that are drawn from a probe, from the table of their name, or from both."""
        drawn_tables = [name for name, table in self.tables.items() if table.drawn]
        return list(dict.fromkeys([*self.probes, *drawn_tables]))

    def names(self, *kinds: type[Spec]) -> list[str]:
        """The names of the specs of these kinds."""
        return [name for name, spec in self.specs.items() if isinstance(spec, kinds)]

    def inputs(self, name: str) -> list[str]:
        return self.graph[name]

    def ancestry(self, names: Iterable[str]) -> list[str]:
        """These specs and all that they depend on, each after its inputs."""
        needed = reachable(self.inputs, names)
        return [name for name in self.specs if name in needed]

    def needed_by(self, targets: Sequence[str]) -> list[str]:
        """The specs that these tables and figures need, or that all of them need."""
        known = list(dict.fromkeys([*self.tables, *self.probes]))
        roots = []
        for target in targets or known:
            if target not in known:
                raise unknown("table or figure", target, known)
            if target in self.tables:
                roots += table_inputs(self.tables[target])
            if target in self.probes:
                roots.append(self.probes[target])
        return self.ancestry(roots)

    def table_key(self, name: str) -> str:
        """A hash of a table's layout and of all that it is made from."""
        table = self.tables[name]
        keys = [self.keys[needed] for needed in table_inputs(table)]
        return fingerprint([table.model_dump_json(), keys, self.budget])


def table_inputs(table: Table) -> list[str]:
    """The specs that must be finished before a table can be scored."""
    translations = []
    for row in table.rows:
        for chain_key in row.chains:
            translations += [row.translation(table.name, chain_key, seed) for seed in row.seeds]
    return [*dict.fromkeys(translations), *table.corpora, table.overlap, *table.winners.values()]


def reachable(inputs: Callable[[str], Iterable[str]], roots: Iterable[str]) -> set[str]:
    reached: set[str] = set()
    pending = list(roots)
    while pending:
        name = pending.pop()
        if name not in reached:
            reached.add(name)
            pending += inputs(name)
    return reached


def _check_and_complete(specs: dict[str, Spec], budget: float, folder: Path) -> None:
    planning = Planning(specs, budget, folder)
    for name, spec in specs.items():
        with at(f"model {name}" if spec.is_model else name):
            spec.check(planning)
            specs[name] = spec.completed(planning)


def _inputs_of(spec: Spec) -> list[str]:
    return list(dict.fromkeys(references(spec)))


def _needed_graph(specs: Mapping[str, Spec], tables: Iterable[Table]) -> dict[str, list[str]]:
    """The inputs of each spec that some table or figure needs. Other specs are left out."""

    @cache
    def inputs(name: str) -> list[str]:
        if name not in specs:
            raise unknown("name", name, specs)
        return _inputs_of(specs[name])

    roots = [name for name, spec in specs.items() if isinstance(spec, ProbeSpec)]
    for table in tables:
        roots += table_inputs(table)
    needed = reachable(inputs, roots)
    return {name: inputs(name) for name in specs if name in needed}


def _inputs_first(graph: Mapping[str, list[str]]) -> list[str]:
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        raise PbdmtError(f"models depend on themselves: {' > '.join(error.args[1])}.") from None


def _with_data_checked(table: Table, plan: Plan) -> Table:
    """Refuse a row that saw what the table withholds, and note which data each row uses."""
    if not table.withheld and not table.kinds_of_data:
        return table
    rows = []
    for row in table.rows:
        kinds_used = set()
        for direction, chain in row.chains.items():
            if not chain:
                continue  # an outside system's data is not known
            names = plan.ancestry(hop.model for hop in chain)
            ancestors = {name: plan.specs[name] for name in names}
            with at(f"tables.{table.name}: {row.system}"):
                check_withheld(table, direction, ancestors)
            for kind, texts in table.kinds_of_data.items():
                if any(text in ancestors for text in texts):
                    kinds_used.add(kind)
        rows.append(row.with_changes(uses=tuple(sorted(kinds_used))))
    return table.with_changes(rows=tuple(rows))


def make_plan(
    name: str,
    study: Study,
    run: Run,
    specs: Mapping[str, Spec],
    tables: Iterable[Table],
    sentences: Mapping[str, int],
    folder: Path,
    build_table: BuildTable,
) -> Plan:
    """Apply a study's overrides, rows, budget and seeds to what its experiments asked for.

    `folder` is where the study's relative paths start. `build_table` serves rows with `train`
    or `study`.
    """
    specs = dict(specs)
    for spec_name in list(specs):
        apply_override(study, specs, spec_name)
    row_planner = RowPlanner(study, run, specs, folder, build_table)
    tables = [row_planner.with_rows(table) for table in tables]
    check_overrides(study, specs)
    _check_and_complete(specs, run.budget, folder)
    for table in tables:
        add_translations(study, specs, table)
        add_winners(study, specs, table)

    graph = _needed_graph(specs, tables)
    ordered = {spec_name: specs[spec_name] for spec_name in _inputs_first(graph)}
    # No spec depends on a score, so the scores come last.
    for table in tables:
        for spec_name, spec in score_specs(table).items():
            ordered[spec_name] = spec
            graph[spec_name] = _inputs_of(spec)

    keys: dict[str, str] = {}
    for spec_name, needed in ordered.items():
        keys[spec_name] = key(needed, keys.__getitem__)

    plan = Plan(name, study, run.budget, ordered, keys, graph, tables={}, sentences=sentences)
    for table in tables:
        plan.tables[table.name] = _with_data_checked(table, plan)
    return plan
