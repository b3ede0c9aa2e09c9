# Translators that start from random weights, or at most from a public model's embeddings.


rule train_model:
    """Train a translator without PBD's losses."""
    input:
        vocabularies=from_store("vocabularies"),
        text=from_store("data", "dev"),
        teachers=from_store("objectives"),
        embeddings=from_store("initialise"),
        trials=from_store("trials"),
    output:
        store_folder("train_model"),
    log:
        log_of("train_model"),
    benchmark:
        benchmark_of("train_model")
    priority: priority_of_job
    retries: RETRIES
    conda:
        ENVIRONMENT
    threads: threads_of_job
    resources:
        **on_the_cluster("train_model"),
    script:
        "../scripts/run_spec.py"


rule train_pbd_mt:
    """Train a translator whose middle layers also learn a teacher's distributions."""
    input:
        vocabularies=from_store("vocabularies"),
        text=from_store("data", "dev"),
        teacher=from_store("objectives"),
        embeddings=from_store("initialise"),
        trials=from_store("trials"),
    output:
        store_folder("train_pbd_mt"),
    log:
        log_of("train_pbd_mt"),
    benchmark:
        benchmark_of("train_pbd_mt")
    priority: priority_of_job
    retries: RETRIES
    conda:
        ENVIRONMENT
    threads: threads_of_job
    resources:
        **on_the_cluster("train_pbd_mt"),
    script:
        "../scripts/run_spec.py"
