import os
from datetime import datetime
from functools import partial

from pbdmt.errors import exit_on_error
from pbdmt.study.specs import job_kinds
from pbdmt.workflow import resources as slurm_resources
from pbdmt.workflow.dependencies import dependencies
from pbdmt.workflow.paths import SUMMARY_FIGURES
from pbdmt.workflow.project import Project
from pbdmt.workflow.targets import one_of

with exit_on_error():
    if workflow.is_main_process:
        from pbdmt.workflow.opening import open_project, start_run

        project = open_project(config)
    else:
        project = Project.load(config)

os.environ.update(PBDMT_ROOT=str(workflow.basedir))  # for envs/pbdmt.yaml

RESULTS = project.results.as_posix()
PUBLIC = project.public.as_posix()
ENVIRONMENT = "../envs/pbdmt.yaml"
CORES = workflow.resource_settings.cores or 1
RETRIES = None  # Snakemake's own setting
if project.run.cluster:
    # Inside a Slurm job, another attempt would only use up the minutes that are left.
    RETRIES = project.run.cluster.retries if workflow.is_main_process else 0
# Snakemake skips a rule without outputs if its benchmark exists. With a new name, it always runs.
# A Slurm job reads these files again, and must come to the same name.
STARTED = os.environ.setdefault("PBDMT_STARTED", datetime.now().strftime("%Y-%m-%dT%H%M%S.%f"))


def log_of(rule, name="{entry}"):
    return project.log(rule, name).as_posix()


def benchmark_of(rule, name="{entry}"):
    return f"{RESULTS}/benchmarks/{rule}/{name}.tsv"


def inputs_of_job(wildcards):
    """A job waits for an `ancient` input, and does not run again when that is newer."""
    return [
        str(needed.path) if needed.is_followed else ancient(str(needed.path))
        for needed in dependencies(project, wildcards.entry)
    ]


def resource(rule, name, wildcards):
    return slurm_resources.resources(project, rule, wildcards.get("entry")).get(name)


def on_the_cluster(rule):
    """What a rule's jobs ask of Slurm, as one function of the wildcards for each resource."""
    if not project.run.cluster:
        return {}
    return {name: partial(resource, rule, name) for name in slurm_resources.RESOURCES}


def start(project):
    with exit_on_error():
        start_run(project, only_reports=set(workflow.dag_settings.targets) == {"report"})
    if workflow.executor_plugin.name == "slurm":
        from pbdmt.workflow.slurm_states import follow_jobs

        follow_jobs(workflow.executor_settings)


def finish(project):
    from pbdmt.workflow.closing import finish_run  # slow to import, and a dry run needs none of it

    finish_run(project)


def in_report(path, caption, category):
    """Mark a public file for Snakemake's own report."""
    return report(
        f"{PUBLIC}/{path}",
        caption=f"captions/{caption}.rst",
        category=category,
        labels={"name": caption},
    )
