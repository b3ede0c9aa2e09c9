rule read_dictionary:
    """Check a dictionary, and bring it into MUSE's format."""
    input:
        keyed_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("read_dictionary"),
    benchmark:
        benchmark_of("read_dictionary")
    wildcard_constraints:
        entry=project.entries("read_dictionary"),
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("read_dictionary"),
    script:
        "../scripts/read_dictionary.py"


rule induce_dictionary:
    """Find word translations in the training pairs."""
    input:
        keyed_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("induce_dictionary"),
    benchmark:
        benchmark_of("induce_dictionary")
    wildcard_constraints:
        entry=project.entries("induce_dictionary"),
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("induce_dictionary"),
    script:
        "../scripts/induce_dictionary.py"


rule build_lexicon:
    """Join the dictionaries into one graph over subword ids."""
    input:
        keyed_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("build_lexicon"),
    benchmark:
        benchmark_of("build_lexicon")
    wildcard_constraints:
        entry=project.entries("build_lexicon"),
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("build_lexicon"),
    script:
        "../scripts/build_lexicon.py"
