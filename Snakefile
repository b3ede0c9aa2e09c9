# pbdmt: snakemake --cores N [TARGET...] --config study=NAME_OR_PATH

from snakemake.utils import min_version

min_version("9.27")


configfile: f"{workflow.basedir}/config/config.yaml"


report: "rules/captions/workflow.rst"


include: "rules/common.smk"
include: "rules/jobs.smk"
include: "rules/publishing.smk"
include: "rules/reporting.smk"
include: "rules/checks.smk"


rule all:
    """Every table and figure of the study, and its report."""
    default_target: True
    input:
        project.tables(),
        project.paper_figures(),
        project.summaries,


rule fetch:
    """Download everything, so that no later job needs the network."""
    input:
        project.downloads(),


rule data:
    """Download, clean and encode."""
    input:
        project.data(project.run.only),


rule pretrain:
    """Train the language models."""
    input:
        project.models(translating=False),


rule train:
    """Train every model."""
    input:
        project.models(translating=False),
        project.models(translating=True),


rule evaluate:
    """Translate and score every table."""
    input:
        project.tables(),


for target, files in project.named_targets().items():

    rule:
        name:
            target
        input:
            files,


onstart:
    start(project)


onsuccess:
    finish(project)


onerror:
    finish(project)
