rule split_release:
    """Sort mRASP2's binarised text by language."""
    input:
        keyed_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("split_release"),
    benchmark:
        benchmark_of("split_release")
    wildcard_constraints:
        entry=project.entries("split_release"),
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("split_release"),
    script:
        "../scripts/split_release.py"


rule import_vocabulary:
    """Take over a released dictionary and its BPE codes."""
    input:
        keyed_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("import_vocabulary"),
    benchmark:
        benchmark_of("import_vocabulary")
    wildcard_constraints:
        entry=project.entries("import_vocabulary"),
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("import_vocabulary"),
    script:
        "../scripts/import_vocabulary.py"


rule import_model:
    """Turn a released checkpoint into a row's model."""
    input:
        keyed_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("import_model"),
    benchmark:
        benchmark_of("import_model")
    wildcard_constraints:
        entry=project.entries("import_model"),
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("import_model"),
    script:
        "../scripts/import_model.py"


rule copy_model:
    """Take a model's folder into the store."""
    input:
        keyed_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("copy_model"),
    benchmark:
        benchmark_of("copy_model")
    wildcard_constraints:
        entry=project.entries("copy_model"),
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("copy_model"),
    script:
        "../scripts/copy_model.py"


rule grow_vocabulary:
    """Add what a new text needs to that model's vocabulary."""
    input:
        keyed_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("grow_vocabulary"),
    benchmark:
        benchmark_of("grow_vocabulary")
    wildcard_constraints:
        entry=project.entries("grow_vocabulary"),
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("grow_vocabulary"),
    script:
        "../scripts/grow_vocabulary.py"
