# The jobs outside the main stages, such as importing a model or joining shards. Each gets its rule
# from its declaration in src/pbdmt/study/specs/, and `snakemake --list-rules` describes them all.


for kind in job_kinds():
    if workflow.is_rule(kind.rule):
        continue

    rule:
        name:
            kind.rule
        input:
            from_store(),
            waited_for,
        output:
            store_folder(kind.rule),
        log:
            log_of(kind.rule),
        benchmark:
            benchmark_of(kind.rule)
        priority: priority_of_job
        retries: RETRIES if kind.device == "many" else None
        localrule: kind.network
        conda:
            ENVIRONMENT
        threads: threads_of_job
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


rule locate_comet:
    """Say where COMET is. pbdmt cannot run in that environment, so scoring calls into it."""
    output:
        project.comet_pointer,
    log:
        log_of("locate_comet", "all"),
    benchmark:
        benchmark_of("locate_comet", "all")
    priority: 4
    localrule: True
    conda:
        "../envs/comet.yaml"
    shell:
        """
        if found=$(command -v comet-score); then
            dirname "$(dirname "$found")" >{output:q}
        else
            echo "Error: this study needs COMET. Add --sdm conda, or --config comet_env=DIR." \
                | tee {log:q} >&2
            exit 1
        fi
        """
