# Non-autoregressive translation, and the distilled corpora that it learns from.


rule translate_corpus:
    """Translate one shard of a training text, for distillation or back-translation."""
    input:
        model=from_store("hop"),
        text=from_store("text"),
    output:
        store_folder("translate_corpus"),
    log:
        log_of("translate_corpus"),
    benchmark:
        benchmark_of("translate_corpus")
    priority: priority_of_job
    conda:
        ENVIRONMENT
    threads: threads_of_job
    resources:
        **on_the_cluster("translate_corpus"),
    script:
        "../scripts/run_spec.py"


rule train_nat:
    """Train a Mask-Predict or CTC model, from random weights or from a parent."""
    input:
        vocabularies=from_store("vocabularies"),
        text=from_store("data", "dev"),
        teachers=from_store("objectives"),
        parents=from_store("initialise"),
        trials=from_store("trials"),
    output:
        store_folder("train_nat"),
    log:
        log_of("train_nat"),
    benchmark:
        benchmark_of("train_nat")
    priority: priority_of_job
    retries: RETRIES
    conda:
        ENVIRONMENT
    threads: threads_of_job
    resources:
        **on_the_cluster("train_nat"),
    script:
        "../scripts/run_spec.py"
