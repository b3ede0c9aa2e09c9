"""What Snakemake's own process does before it plans its jobs, and before it starts them."""

from collections.abc import Mapping
from typing import Any

from pbdmt.errors import at
from pbdmt.experiments.study_files import study_file
from pbdmt.starter.held_out import follow_corpus
from pbdmt.study.settings import Run
from pbdmt.workflow import slurm
from pbdmt.workflow.liveness import hold_store, watch_lifeline
from pbdmt.workflow.migration import migrate_store
from pbdmt.workflow.project import Project
from pbdmt.workflow.pruning import note_study
from pbdmt.workflow.reuse import adopt


def open_project(config: Mapping[str, Any]) -> Project:
    """Load it and bring all finished work into its store, so that a dry run shows what is left."""
    with at("--config"):
        run = Run.parse(dict(config))
    follow_corpus(study_file(run.study))
    project = Project.load(config)
    if project.uses_comet and project.comet_env:
        from pbdmt.evaluation.metrics.comet import comet_version  # most runs do without the metrics

        comet_version(project.comet_env)
    adopt(project, project.plan.keys)
    migrate_store(project)
    return project


def start_run(project: Project, *, only_reports: bool) -> None:
    if not only_reports:  # a report may be made beside a run
        slurm.refuse_earlier_jobs(project)
    hold_store(project.results)
    note_study(project)
    project.mark_budget()
    watch_lifeline(on_cluster=project.run.cluster is not None)
