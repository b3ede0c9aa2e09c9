"""pbdmt: snakemake --cores N [TARGET...] --config study=NAME_OR_PATH"""

from snakemake.utils import min_version

min_version("9.27")


configfile: workflow.source_path("config/config.yaml")


include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/training.smk"


rule data:
    input:
        project.data(),


rule pretrain:
    input:
        project.models(translating=False),


rule train:
    input:
        project.models(translating=False),
        project.models(translating=True),
