"""From `--config` to the plan: read the study, and build each table and figure that it asks for."""

from pathlib import Path

from pbdmt.errors import PbdmtError, at
from pbdmt.experiments.discovery import DECLARATIONS
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.study_files import CONFIG, parse_study, study_file, study_name
from pbdmt.experiments.teacher_figures import add_teacher_figure
from pbdmt.study.plan import Plan, make_plan
from pbdmt.study.settings import Run, Study
from pbdmt.study.specs.base import Spec
from pbdmt.study.tables import Table
from pbdmt.study.yaml_files import read_yaml

__all__ = ["CONFIG", "parse_study", "plan_run", "plan_study", "study_file"]


def plan_run(run: Run) -> Plan:
    path = study_file(run.study)
    with at(path):
        content = read_yaml(path)
    return plan_study(parse_study(content, path), run, path)


def plan_study(study: Study, run: Run, path: Path) -> Plan:
    """Plan a study whose file is at `path`, or is about to be written there."""
    specs = Specs(study, path.parent)

    def build_again(changed: Study, name: str) -> tuple[Table, dict[str, Spec]]:
        own_specs = Specs(changed, path.parent)
        table = DECLARATIONS[name].build(own_specs, getattr(changed.tables, name), name)
        specs.sentences.update(own_specs.sentences)
        return table, own_specs.named

    with at(path):
        tables = []
        for name, settings in study.tables.requested().items():
            with at(f"tables.{name}"):
                tables.append(DECLARATIONS[name].build(specs, settings, name))
        if not tables:
            raise PbdmtError(f"tables: name at least one of {', '.join(DECLARATIONS)}.")
        for name, figure in study.figures:
            if figure is not None:
                with at(f"figures.{name}"):
                    add_teacher_figure(specs, name, figure)
        plan = make_plan(
            study_name(path),
            study,
            run,
            specs.named,
            tables,
            specs.sentences,
            path.parent,
            build_again,
        )
        _check_metrics(plan)
        _check_quoted_rows(plan)
        return plan


def _check_metrics(plan: Plan) -> None:
    for table in plan.tables.values():
        if table.metrics or any(claim.stated_by_user for claim in table.claims):
            from pbdmt.evaluation.metrics import check_metrics  # most plans do without the metrics

            check_metrics(table)


def _check_quoted_rows(plan: Plan) -> None:
    for table in plan.tables.values():
        if table.quoted:
            from pbdmt.evaluation.published import Published  # most plans do without the metrics

            Published(CONFIG / "published.csv").check_quotable(table)
