# Translators that start from the weights of other models.


rule finetune_model:
    """Finetune a pretrained or parent model. PBD-MT's teacher goes on teaching."""
    input:
        vocabularies=from_store("vocabularies"),
        text=from_store("data", "dev"),
        teachers=from_store("objectives"),
        parents=from_store("initialise"),
        trials=from_store("trials"),
    output:
        store_folder("finetune_model"),
    log:
        log_of("finetune_model"),
    benchmark:
        benchmark_of("finetune_model")
    priority: priority_of_job
    retries: RETRIES
    conda:
        ENVIRONMENT
    threads: threads_of_job
    resources:
        **on_the_cluster("finetune_model"),
    script:
        "../scripts/run_spec.py"
