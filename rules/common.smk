# What all rules share: the project, and the functions that give them their files.

import logging
import os
import sys
from datetime import datetime
from functools import cache, partial

from pbdmt.errors import exit_on_error
from pbdmt.files.locations import DECODING, OWN_STUDY
from pbdmt.startup import long_lived
from pbdmt.study.base import inputs_in
from pbdmt.study.specs import job_kinds
from pbdmt.workflow import resources as slurm_resources
from pbdmt.workflow.liveness import LIFELINE
from pbdmt.workflow.project import Project
from pbdmt.workflow.site import find_site, require_fit, with_site
from pbdmt.workflow.staleness import Staleness, current_report, forget_scores
from pbdmt.workflow.targets import one_of

BY_PBDMT_RUN = workflow.is_main_process and LIFELINE in os.environ

with exit_on_error(), long_lived():
    if OWN_STUDY.is_file():
        config.setdefault("study", str(OWN_STUDY))
    if workflow.is_main_process:
        find_site(sys.argv[1:])
    config.update(with_site(config))
    if workflow.is_main_process:
        from pbdmt.workflow.opening import Opening

        opening = Opening(config)
        project = opening.project
    else:
        project = Project.load(config)

os.environ.update(
    PBDMT_ROOT=str(workflow.basedir),  # for envs/pbdmt.yaml
    PYTHONSAFEPATH="1",  # so that no job imports a file of the working folder by chance
)

RESULTS = project.results.as_posix()
PUBLIC = project.public.as_posix()
ENVIRONMENT = "../envs/pbdmt.yaml"
CORES = workflow.resource_settings.cores or 1
KEYS_BY_RULE = project.keys_by_rule()

RETRIES = None  # Snakemake's own setting
if project.run.cluster:
    # Inside a Slurm job, another attempt would only use up the minutes that are left.
    RETRIES = project.run.cluster.retries if workflow.is_main_process else 0

# Snakemake skips a rule without outputs if its benchmark exists. With a new name, it always runs.
# A Slurm job reads these files again, and must come to the same name.
STARTED = os.environ.setdefault("PBDMT_STARTED", datetime.now().strftime("%Y-%m-%dT%H%M%S.%f"))


# Outputs


def store_folder(rule):
    """A folder `<name>-<key>` of the store. The plan says which keys are this rule's."""
    keys = one_of(sorted(KEYS_BY_RULE.get(rule, ())))
    return directory(f"results/{{study,[^/]+}}/store/{{entry,[^/]+-(?:{keys})}}")


def log_of(rule, name=None):
    if name is None:
        return f"results/{{study}}/logs/{rule}/{{entry}}.log"
    return f"{RESULTS}/logs/{rule}/{name}.log"


def benchmark_of(rule, name=None):
    if name is None:
        return f"results/{{study}}/benchmarks/{rule}/{{entry}}.tsv"
    return f"{RESULTS}/benchmarks/{rule}/{name}.tsv"


def in_report(path, caption, category):
    """Mark a public file for Snakemake's own report."""
    return report(
        f"{PUBLIC}/{path}",
        caption=f"captions/{caption}.rst",
        category=category,
        labels={"name": caption},
    )


# Inputs


def is_forced(job):
    dag = workflow.dag
    by_rule = workflow.get_rule(job.spec.rule) in dag.forcerules
    by_a_fix = workflow.is_main_process and job.key in opening.changed_by_fixes
    return by_rule or by_a_fix or str(project.store[job]) in dag.forcefiles


stale = Staleness(project, is_forced)


def sources_of(outputs, inputs, is_stale):
    """Give a job its inputs, with their content in the place of their dates.

    An output that is current needs no input that is gone, and does not mind one that is newer.
    """
    existing = [str(path) for path in outputs if path.exists()]
    if existing and not is_stale:
        return [ancient(str(path)) for path in inputs if stale.is_whole(path)]
    workflow.dag.forcefiles.update(existing)
    return [str(path) for path in inputs]


def from_store(*fields):
    """The store folders that a job's spec holds in these fields, or in any."""

    def folders(wildcards):
        job = project.spec_in(wildcards.entry)
        held = inputs_in(tuple(getattr(job.spec, field) for field in fields))
        inputs = [project.store[source] for source in (held if fields else job.inputs)]
        return sources_of([project.store[job]], inputs, stale.any_will_run([job]))

    return folders


def waited_for(wildcards):
    """What a job needs before it starts, and is not made from."""
    job = project.spec_in(wildcards.entry)
    if not stale.any_will_run([job]):
        return []
    return [ancient(str(path)) for path in project.prerequisites(job)]


FORCED_TABLES = set()


@cache  # only the first answer tells, since a stale table's files then count as forced too
def note_if_forced(table):
    dag = workflow.dag
    by_file = not dag.forcefiles.isdisjoint(map(str, project.table_files(table)))
    if by_file or workflow.get_rule("score_table") in dag.forcerules:
        FORCED_TABLES.add(table)


def inputs_of_table(wildcards):
    note_if_forced(wildcards.table)
    folders = [project.store[job] for job in project.plan.table_inputs(wildcards.table)]
    outputs = project.table_files(wildcards.table)
    return sources_of(outputs, folders, stale.of_table(wildcards.table))


def inputs_of_figure(wildcards):
    name = wildcards.figure
    probes = [probe for figure, probe in project.plan.probes.items() if figure == name]
    inputs = [project.store[probe] for probe in probes]
    is_stale = stale.any_will_run(probes)
    if name in project.plan.tables:
        inputs += project.table_files(name)
        is_stale = is_stale or stale.of_table(name)
    return sources_of(project.figure_files(name), inputs, is_stale)


def inputs_of_report(wildcards):
    tables = [path for name in project.plan.tables for path in project.table_files(name)]
    is_stale = (
        not current_report(project)
        or any(map(stale.of_table, project.plan.tables))
        or stale.any_will_run(project.plan.probes.values())
    )
    return sources_of(project.summaries, tables + project.paper_figures(), is_stale)


def model_and_its_texts(wildcards):
    name = wildcards.model
    is_stale = stale.of_model(name)
    jobs = [name, project.chosen_search(name), *project.learned_texts(name)] if is_stale else [name]
    inputs = [project.store[job] for job in jobs if job]
    return sources_of([project.public_model(name)], inputs, is_stale)


def chosen_decoding(wildcards):
    search = project.chosen_search(wildcards.model)
    return str(project.store[search] / DECODING) if search else ""


def stored_translation(wildcards):
    folder = project.store[project.translations[wildcards.file].spec]
    output = project.public / "translations" / wildcards.file
    return sources_of([output], [folder], stale.of_translation(wildcards.file))


def is_a_real_run():
    return workflow.executor_plugin is not None and not workflow.dryrun


def asked_for(target, files):
    """A target's files. It runs even if they are current, when the end of a run has work to do."""

    def inputs(wildcards):
        prints_results = BY_PBDMT_RUN and is_a_real_run()
        if prints_results or opening.has_news or not current_report(project):
            workflow.dag.forcerules.add(workflow.get_rule(target))
        return [str(path) for path in files()]

    return inputs


# Threads and resources


def threads_of_job(wildcards):
    return project.threads(wildcards.entry, CORES)


def priority_of_job(wildcards):
    return project.priority(wildcards.entry)


def resource(rule, name, wildcards):
    return slurm_resources.resources(project, rule, wildcards.get("entry")).get(name)


def on_the_cluster(rule):
    """What a rule's jobs ask of Slurm, as one function of the wildcards for each resource."""
    if not project.run.cluster:
        return {}
    return {name: partial(resource, rule, name) for name in slurm_resources.RESOURCES}


# The start and the end of a run

has_started = False


def is_shown(record):
    """Under `pbdmt run`, Snakemake speaks only of what keeps a run from starting."""
    if getattr(record, "event", None) == "workflow_started":
        return False
    return not is_a_real_run() or (record.levelno >= logging.ERROR and not has_started)


if BY_PBDMT_RUN and not project.run.cluster and not workflow.output_settings.verbose:
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(is_shown)


def start():
    global has_started
    has_started = True
    with exit_on_error():
        opening.start_run(only_reports=set(workflow.dag_settings.targets) == {"report"})
        stale.note_what_may_change()
        entries = [job.wildcards.get("entry") for job in workflow.dag.needrun_jobs()]
        jobs = [project.spec_in(entry) for entry in entries if entry]
        if workflow.executor_plugin.name == "slurm":
            require_fit(project.run.cluster, jobs)
        stale.name_damage(jobs)
        stale.forget_checkpoints(jobs)
        opening.keep_replaced_models(jobs)
        for name in FORCED_TABLES:
            forget_scores(project, project.plan.tables[name])
    # The DAG is cut already. With these, no job after one of the rule would ever become ready.
    workflow.dag.untilrules.clear()
    workflow.dag.untilfiles.clear()
    if workflow.executor_plugin.name == "slurm":
        from pbdmt.workflow.slurm_states import follow_jobs

        follow_jobs(workflow.executor_settings)


def finish(logs, succeeded):
    from pbdmt.workflow.closing import finish_run

    finish_run(project, logs, set(workflow.dag_settings.targets), succeeded=succeeded)
