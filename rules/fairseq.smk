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


rule fairseq_train_model:
    """Preprocess and train with fairseq, and import the result."""
    input:
        keyed_inputs,
        fairseq_location,
    output:
        directory(ENTRY),
    log:
        log_of("fairseq_train_model"),
    benchmark:
        benchmark_of("fairseq_train_model")
    wildcard_constraints:
        entry=project.entries("fairseq_train_model"),
    conda:
        ENVIRONMENT
    threads: TORCH_THREADS
    resources:
        **on_the_cluster("fairseq_train_model"),
    script:
        "../scripts/fairseq_train_model.py"


rule fairseq_translate:
    """Translate a row's test sets with fairseq-generate."""
    input:
        stored_inputs,
        overlap_first,
        fairseq_location,
    output:
        directory(ENTRY),
    log:
        log_of("fairseq_translate"),
    benchmark:
        benchmark_of("fairseq_translate")
    wildcard_constraints:
        entry=project.entries("fairseq_translate"),
    conda:
        ENVIRONMENT
    threads: TORCH_THREADS
    resources:
        **on_the_cluster("fairseq_translate"),
    script:
        "../scripts/fairseq_translate.py"
