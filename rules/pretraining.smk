# The models that do not translate yet: PBD's teachers, BERTs, CeMAT, mBART, MASS, CSP and XLM.


rule pretrain_lm:
    """Pretrain a language model or a denoiser."""
    input:
        vocabularies=from_store("vocabularies"),
        text=from_store("data", "dev"),
        teachers=from_store("objectives"),
        parents=from_store("initialise"),
        trials=from_store("trials"),
    output:
        store_folder("pretrain_lm"),
    log:
        log_of("pretrain_lm"),
    benchmark:
        benchmark_of("pretrain_lm")
    priority: priority_of_job
    retries: RETRIES
    conda:
        ENVIRONMENT
    threads: threads_of_job
    resources:
        **on_the_cluster("pretrain_lm"),
    script:
        "../scripts/run_spec.py"


rule cache_teacher:
    """Run a teacher once over its students' data, and keep its distributions."""
    input:
        teacher=from_store("teacher"),
        text=from_store("data"),
    output:
        store_folder("cache_teacher"),
    log:
        log_of("cache_teacher"),
    benchmark:
        benchmark_of("cache_teacher")
    priority: priority_of_job
    conda:
        ENVIRONMENT
    threads: threads_of_job
    resources:
        **on_the_cluster("cache_teacher"),
    script:
        "../scripts/run_spec.py"
