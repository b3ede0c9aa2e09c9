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
    """Copy a model from the store to its public name."""
    input:
        lambda wildcards: project.store[wildcards.model],
    output:
        folder=directory(f"{PUBLIC}/models/{{model}}"),
        weights=f"{PUBLIC}/models/{{model}}/model.safetensors",
        settings=f"{PUBLIC}/models/{{model}}/config.json",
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
    shell:
        # Through a link, whatever is written to the public model would change the stored one.
        """
        exec 2>{log:q}
        final=$PWD/{output.folder:q}
        partial="$(dirname "$final")/.$(basename "$final").partial"
        rm -rf "$partial" && mkdir -p "$partial"
        cd {input:q}
        cp -R --reflink=auto * "$partial"
        rm -rf "$final" && mv "$partial" "$final"
        """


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


rule map_embeddings:
    """Give a model a new language's embeddings, mapped into its space."""
    input:
        keyed_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("map_embeddings"),
    benchmark:
        benchmark_of("map_embeddings")
    wildcard_constraints:
        entry=project.entries("map_embeddings"),
    conda:
        ENVIRONMENT
    threads: TORCH_THREADS
    resources:
        **on_the_cluster("map_embeddings"),
    script:
        "../scripts/map_embeddings.py"
