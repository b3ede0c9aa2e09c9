rule train_model:
    """Train one model, going on from its last checkpoint if there is one."""
    input:
        keyed_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("train_model"),
    benchmark:
        benchmark_of("train_model")
    wildcard_constraints:
        entry=project.entries("train_model"),
    priority: 1
    retries: RETRIES
    conda:
        ENVIRONMENT
    threads: TORCH_THREADS
    resources:
        **on_the_cluster("train_model"),
    script:
        "../scripts/train_model.py"


rule cache_teacher:
    """Run a teacher once over its students' data."""
    input:
        keyed_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("cache_teacher"),
    benchmark:
        benchmark_of("cache_teacher")
    wildcard_constraints:
        entry=project.entries("cache_teacher"),
    priority: 2
    conda:
        ENVIRONMENT
    threads: TORCH_THREADS
    resources:
        **on_the_cluster("cache_teacher"),
    script:
        "../scripts/cache_teacher.py"


rule publish_model:
    """Link a model's public name to its folder in the store."""
    input:
        lambda wildcards: project.store[wildcards.model],
    output:
        directory(f"{RESULTS}/models/{{model}}"),
        f"{RESULTS}/models/{{model}}/model.safetensors",
        f"{RESULTS}/models/{{model}}/config.json",
    log:
        log_of("publish_model", "{model}"),
    benchmark:
        benchmark_of("publish_model", "{model}")
    wildcard_constraints:
        model=one_of(project.model_names),
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    params:
        key=lambda wildcards: project.plan.keys[wildcards.model],
    script:
        "../scripts/publish_model.py"


rule translate_corpus:
    """Translate one shard of a training text."""
    input:
        keyed_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("translate_corpus"),
    benchmark:
        benchmark_of("translate_corpus")
    wildcard_constraints:
        entry=project.entries("translate_corpus"),
    priority: 2
    conda:
        ENVIRONMENT
    threads: TORCH_THREADS
    resources:
        **on_the_cluster("translate_corpus"),
    script:
        "../scripts/translate_corpus.py"
