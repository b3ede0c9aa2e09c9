import os

from pbdmt.errors import exit_on_error
from pbdmt.study.specs import ModelSpec
from pbdmt.workflow.project import FIGURES, Project, one_of

with exit_on_error():
    project = Project.load(config)

os.environ.update(PBDMT_ROOT=str(workflow.basedir))  # for envs/pbdmt.yaml

RESULTS = project.results.as_posix()
ENTRY = f"{RESULTS}/store/{{entry}}"
ENVIRONMENT = "../envs/pbdmt.yaml"
# Small models gain little from threads, so jobs run side by side. --set-threads overrides this.
TORCH_THREADS = max(1, (workflow.resource_settings.cores or 1) // 4)


def log_of(rule, name="{entry}"):
    return f"{RESULTS}/logs/{rule}/{name}.log"


def benchmark_of(rule, name="{entry}"):
    return f"{RESULTS}/benchmarks/{rule}/{name}.tsv"


def stored_inputs(wildcards):
    return project.inputs_of(wildcards.entry)


def keyed_inputs(wildcards):
    """An input with the same key has the same content, so making it again must redo nothing."""
    return [ancient(str(folder)) for folder in project.awaited_by(wildcards.entry)]


def finish(project):
    from pbdmt.workflow.assemble import finish_run  # slow to import, and a dry run needs none of it

    finish_run(project)


def in_report(path, caption, category):
    return report(
        f"{RESULTS}/{path}",
        caption=f"captions/{caption}.rst",
        category=category,
        labels={"name": caption},
    )


def fairseq_location(wildcards):
    return [ancient(str(path)) for path in project.fairseq_awaited_by(wildcards.entry)]
