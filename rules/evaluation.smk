rule translate:
    """Translate all of a row's test sets."""
    input:
        stored_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("translate"),
    benchmark:
        benchmark_of("translate")
    wildcard_constraints:
        entry=project.entries("translate"),
    conda:
        ENVIRONMENT
    threads: TORCH_THREADS
    script:
        "../scripts/translate.py"
