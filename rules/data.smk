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
    script:
        "../scripts/encode.py"
