# One rule for each kind of job. Each makes one folder of the store, from one spec of the plan.
# The kinds are declared in src/pbdmt/study/specs/, and these are their stages:
#
#   text.py             download > read_corpus > clean, measure_overlap
#   vocabularies.py     learn_vocabulary > encode
#   dictionaries.py     read_dictionary, induce_dictionary > build_lexicon
#   models.py           train_model: teachers, parents and translators alike
#   outside_models.py   import_model, copy_model, map_embeddings
#   public_models.py    download_model > import_public_model, trim_vocabulary, cache_public_teacher
#   teachers.py         cache_teacher, probe_teacher
#   translations.py     translate_corpus for another model; translate or
#                       import_translation for a table
#   winners.py          choose_model, the best of a table's rows
#   scores.py           score_translation, whose work score_table does for a whole table at once
#
# `snakemake --list-rules` describes them all.

for kind in job_kinds():

    rule:
        name:
            kind.rule
        input:
            inputs_of_job,
        output:
            directory(f"{RESULTS}/store/{{entry}}"),
        log:
            log_of(kind.rule),
        benchmark:
            benchmark_of(kind.rule)
        wildcard_constraints:
            entry=project.entries(kind.rule),
        priority: lambda wildcards: project.priority(wildcards.entry)
        retries: RETRIES if kind.device == "many" else None
        localrule: kind.network
        conda:
            ENVIRONMENT
        threads: lambda wildcards: project.threads(wildcards.entry, CORES)
        resources:
            **({} if kind.network else on_the_cluster(kind.rule)),
        script:
            "../scripts/run_spec.py"

    workflow.get_rule(kind.rule).docstring = kind.about


rule locate_fairseq:
    """Say where fairseq is. pbdmt cannot run in that environment, so its jobs call into it."""
    output:
        project.fairseq_pointer,
    log:
        log_of("locate_fairseq", "all"),
    benchmark:
        benchmark_of("locate_fairseq", "all")
    localrule: True
    conda:
        "../envs/fairseq.yaml"
    shell:
        """
        if found=$(command -v fairseq-train); then
            dirname "$(dirname "$found")" >{output:q}
        else
            echo "Error: this row needs fairseq. Add --sdm conda, or --config fairseq_env=DIR." \
                | tee {log:q} >&2
            exit 1
        fi
        """
