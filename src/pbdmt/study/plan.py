"""The plan: every spec of a run, and the tables that they fill."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from pbdmt.errors import unknown
from pbdmt.study.base import Ref
from pbdmt.study.keys import fingerprint
from pbdmt.study.settings.study import Study
from pbdmt.study.specs.base import Spec
from pbdmt.study.specs.teachers import ProbeSpec
from pbdmt.study.tables import Table


def ancestry(
    refs: Iterable[Ref], inputs: Callable[[Ref], Iterable[Ref]] = lambda ref: ref.inputs
) -> list[Ref]:
    """List these specs and all that they depend on, each after its inputs."""
    found: dict[Ref, None] = {}

    def visit(ref: Ref) -> None:
        if ref not in found:
            for source in inputs(ref):
                visit(source)
            found[ref] = None

    for ref in refs:
        visit(ref)
    return list(found)


def distinct(refs: Iterable[Ref]) -> list[Ref]:
    """Keep the first of those that have one key. They are one job, under several names."""
    by_key: dict[str, Ref] = {}
    for ref in refs:
        by_key.setdefault(ref.key, ref)
    return list(by_key.values())


@dataclass(frozen=True)
class Plan:
    name: str
    study: Study
    budget: float
    named: dict[str, Ref]
    """Every spec by its name, each after its inputs."""
    tables: dict[str, Table]

    @cached_property
    def specs(self) -> dict[str, Spec]:
        return {name: ref.spec for name, ref in self.named.items()}

    @cached_property
    def keys(self) -> dict[str, str]:
        return {name: ref.key for name, ref in self.named.items()}

    def of_kind(self, *kinds: type[Spec]) -> list[Ref]:
        return [ref for ref in self.named.values() if isinstance(ref.spec, kinds)]

    @cached_property
    def probes(self) -> dict[str, Ref]:
        """For each of the paper's figures, the spec that measures what it shows."""
        return {ref.spec_as(ProbeSpec, "probe").figure: ref for ref in self.of_kind(ProbeSpec)}

    @property
    def figures(self) -> list[str]:
        """The figures that are drawn from a probe, from the table of their name, or from both."""
        drawn_tables = [name for name, table in self.tables.items() if table.drawn]
        return list(dict.fromkeys([*self.probes, *drawn_tables]))

    def ancestry(self, names: Iterable[str]) -> list[Ref]:
        return ancestry(self.named[name] for name in names)

    def table_inputs(self, name: str) -> list[Ref]:
        """The specs that must be finished before a table can be scored."""
        table = self.tables[name]
        translations = [output.translation for output in table.outputs()]
        names = [*translations, *table.corpora, table.overlap, *table.winners.values()]
        return [self.named[name] for name in dict.fromkeys(names)]

    def needed_by(self, targets: Sequence[str]) -> list[Ref]:
        """The specs that these tables and figures need, or that all of them need."""
        known = list(dict.fromkeys([*self.tables, *self.probes]))
        roots = []
        for target in targets or known:
            if target not in known:
                raise unknown("table or figure", target, known)
            if target in self.tables:
                roots += self.table_inputs(target)
            if target in self.probes:
                roots.append(self.probes[target])
        return ancestry(roots)

    def table_key(self, name: str) -> str:
        """A hash of a table's layout and of all that it is made from."""
        keys = [ref.key for ref in self.table_inputs(name)]
        return fingerprint([self.tables[name].model_dump_json(), keys, self.budget])
