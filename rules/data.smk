rule download:
    """Fetch one file, from the mirror if it is there, and check its sum."""
    output:
        directory(ENTRY),
    log:
        log_of("download"),
    benchmark:
        benchmark_of("download")
    wildcard_constraints:
        entry=project.entries("download"),
    localrule: True  # compute nodes may have no network
    conda:
        ENVIRONMENT
    script:
        "../scripts/download.py"


rule read_corpus:
    """Unpack a corpus, and check its encoding and alignment."""
    input:
        keyed_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("read_corpus"),
    benchmark:
        benchmark_of("read_corpus")
    wildcard_constraints:
        entry=project.entries("read_corpus"),
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("read_corpus"),
    script:
        "../scripts/read_corpus.py"


rule clean:
    """Filter and deduplicate training text, and remove held-out sentences."""
    input:
        keyed_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("clean"),
    benchmark:
        benchmark_of("clean")
    wildcard_constraints:
        entry=project.entries("clean"),
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("clean"),
    script:
        "../scripts/clean.py"


rule measure_overlap:
    """Count the test lines that are still in the training text."""
    input:
        keyed_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("measure_overlap"),
    benchmark:
        benchmark_of("measure_overlap")
    wildcard_constraints:
        entry=project.entries("measure_overlap"),
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("measure_overlap"),
    script:
        "../scripts/measure_overlap.py"


rule learn_vocabulary:
    """Train SentencePiece."""
    input:
        keyed_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("learn_vocabulary"),
    benchmark:
        benchmark_of("learn_vocabulary")
    wildcard_constraints:
        entry=project.entries("learn_vocabulary"),
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("learn_vocabulary"),
    script:
        "../scripts/learn_vocabulary.py"


rule encode:
    """Write a memory-mapped token store."""
    input:
        keyed_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("encode"),
    benchmark:
        benchmark_of("encode")
    wildcard_constraints:
        entry=project.entries("encode"),
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("encode"),
    script:
        "../scripts/encode.py"


rule join_text:
    """Link a text's cleaned shards into one."""
    input:
        keyed_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("join_text"),
    benchmark:
        benchmark_of("join_text")
    wildcard_constraints:
        entry=project.entries("join_text"),
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("join_text"),
    script:
        "../scripts/join_text.py"


rule join_tokens:
    """Join the shards' token stores."""
    input:
        keyed_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("join_tokens"),
    benchmark:
        benchmark_of("join_tokens")
    wildcard_constraints:
        entry=project.entries("join_tokens"),
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("join_tokens"),
    script:
        "../scripts/join_tokens.py"
