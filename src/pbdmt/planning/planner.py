"""From a study to its plan: tables, then their rows, then checks, seeds and translations."""

from collections.abc import Callable
from pathlib import Path

from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.experiments.discovery import DECLARATIONS
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.teacher_figures import add_teacher_figure
from pbdmt.planning.leaks import with_data_checked, with_seen_text
from pbdmt.planning.model_checks import checked_model
from pbdmt.planning.patches import built_table
from pbdmt.planning.rows import with_rows
from pbdmt.planning.seeds import Seeding
from pbdmt.planning.study_files import study_name
from pbdmt.planning.table_jobs import table_specs
from pbdmt.study.base import Ref, with_inputs
from pbdmt.study.plan import Plan, ancestry
from pbdmt.study.settings.metrics import parse_metrics
from pbdmt.study.settings.study import Run, Study
from pbdmt.study.specs.base import Planning
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.teachers import ProbeSpec
from pbdmt.study.tables import Table


def _built_tables(specs: Specs, seeds: tuple[int, ...]) -> list[Table]:
    study = specs.study
    tables = []
    for name in study.tables.requested():
        with at(f"tables.{name}"):
            tables.append(built_table(specs, name))
    if not tables:
        raise PbdmtError(f"tables: name at least one of {', '.join(DECLARATIONS)}.")
    for name, figure in study.figures:
        if figure is not None:
            with at(f"figures.{name}"):
                add_teacher_figure(specs, name, figure)
    with at("metrics"):
        metrics = parse_metrics(study.metrics, specs.folder)
    specs.reserve_names()  # a row derives its model from a changed one, and so cannot compare them
    return [with_rows(specs, table, seeds).with_changes(metrics=metrics) for table in tables]


def _check_names(specs: Specs, tables: list[Table]) -> None:
    models = [name for name, ref in specs.named.items() if isinstance(ref.spec, ModelSpec)]
    for name in specs.study.models:
        if name not in models:
            raise PbdmtError(f"models: {unknown('model', name, models)}")
    for table in tables:
        for name in table.winners.values():
            if name in specs.named:
                raise PbdmtError(f"a row's model is called {name}, as the winner is. Rename it.")


def _checking(specs: Specs, planning: Planning) -> Callable[[Ref], Ref]:
    """Make the function that checks a spec and all before it, and returns it as it will run."""
    checked: dict[str, Ref] = {}
    waiting: list[str] = []

    def check(ref: Ref) -> Ref:
        if ref in checked:
            return checked[ref]
        if ref in waiting:
            circle = " > ".join([*waiting[waiting.index(ref) :], ref])
            raise PbdmtError(f"models depend on themselves: {circle}.")
        if not ref.has_spec:  # the study wrote this name
            if ref not in specs.named:
                models = [name for name, other in specs.named.items() if other.spec.is_model]
                raise PbdmtError(f"{waiting[-1]}: {unknown('model', str(ref), models)}")
            ref = specs.named[ref]
        waiting.append(ref)
        spec = with_inputs(ref.spec, check)
        waiting.pop()
        with at(f"model {ref}" if spec.is_model else ref):
            spec.check(planning)
            spec = spec.completed(planning)
            if isinstance(spec, ModelSpec):
                spec = checked_model(spec, planning)
        checked[ref] = Ref(ref, spec)
        return checked[ref]

    return check


def _check_scoring(table: Table) -> None:
    """Most plans ask for no metric and quote no row, and so do without these slow imports."""
    if table.metrics or table.latex.metrics or any(claim.stated_by_user for claim in table.claims):
        from pbdmt.evaluation.metrics import check_metrics

        check_metrics(table)
    if table.quoted:
        from pbdmt.evaluation.published import published_scores

        published_scores().check_quotable(table)


def _wanted(study: Study, tables: list[Table], probes: dict[str, Ref]) -> tuple[str, ...]:
    """Name the tables and figures to make. All are built, so that `only` changes no name or key."""
    known = (*(table.name for table in tables), *probes)
    for name in study.only:
        if name not in known:
            raise PbdmtError(f"only: {unknown('table or figure', name, set(known))}")
    if study.only and not any(table.name in study.only for table in tables):
        raise PbdmtError("only: name at least one table.")
    return study.only or known


def plan_study(
    study: Study, run: Run, path: Path, was_stored: Callable[[str], bool] = lambda _: False
) -> Plan:
    """Plan a study whose file is at `path`, or is about to be written there.

    `was_stored` tells the keys that an earlier release left, whose seeds shared their teachers.
    """
    specs = Specs(study, path.parent)
    with at(path):
        built = _built_tables(specs, run.seeds or study.seeds)
        _check_names(specs, built)
        probes: dict[str, Ref] = {
            ref.spec.figure: ref for ref in specs.named.values() if isinstance(ref.spec, ProbeSpec)
        }
        wanted = _wanted(study, built, probes)
        check = _checking(specs, Planning(run.budget, path.parent))
        tables = {
            table.name: with_seen_text(with_data_checked(with_inputs(table, check)))
            for table in built
            if table.name in wanted
        }
        rows = [row for table in tables.values() for row in table.rows]
        seeding = Seeding(study.shared_teachers, rows, was_stored)
        roots = []
        for table in tables.values():
            _check_scoring(table)
            roots += table_specs(table, seeding)
        roots += [check(probe) for figure, probe in probes.items() if figure in wanted]
        named = {str(ref): ref for ref in ancestry(roots)}
        study = study.with_changes(shared_teachers=seeding.shares_teachers)
        return Plan(study_name(path), study, run.budget, named, tables)
