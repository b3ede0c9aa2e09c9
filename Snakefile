# pbdmt: snakemake --cores N [TARGET...] --config study=NAME_OR_PATH

from snakemake.utils import min_version

min_version("9.27")


configfile: f"{workflow.basedir}/config/config.yaml"


report: "rules/captions/workflow.rst"


include: "rules/common.smk"
# The paper's stages, in their order.
include: "rules/data.smk"
include: "rules/pretraining.smk"
include: "rules/training.smk"
include: "rules/finetuning.smk"
include: "rules/nat.smk"
include: "rules/evaluation.smk"
include: "rules/reporting.smk"
# What serves them.
include: "rules/other_jobs.smk"
include: "rules/publishing.smk"
include: "rules/checks.smk"


ONLY = project.run.only


rule all:
    """Every table and figure of the study, and its report."""
    default_target: True
    input:
        asked_for("all", lambda: project.tables() + project.paper_figures() + project.summaries),


rule fetch:
    """Download everything, so that no later job needs the network."""
    input:
        project.downloads(),


rule data:
    """Download, clean and encode."""
    input:
        project.data(ONLY),


rule pretrain:
    """Train the language models."""
    input:
        project.models(ONLY, translating=False),


rule train:
    """Train every model."""
    input:
        project.models(ONLY, translating=False),
        project.models(ONLY, translating=True),


rule evaluate:
    """Translate and score every table."""
    input:
        asked_for("evaluate", partial(project.tables, ONLY)),


for target in project.target_names:

    rule:
        name:
            target
        input:
            asked_for(target, partial(project.files_of, target)),


onstart:
    start()


onsuccess:
    finish(log, succeeded=True)


onerror:
    finish(log, succeeded=False)
