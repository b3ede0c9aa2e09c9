rule translate:
    """Translate all of a row's test sets."""
    input:
        stored_inputs,
        overlap_first,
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
    resources:
        **on_the_cluster("translate"),
    script:
        "../scripts/translate.py"


rule translate_multiway:
    """Translate the test sets of all of a row's directions."""
    input:
        stored_inputs,
        overlap_first,
    output:
        directory(ENTRY),
    log:
        log_of("translate_multiway"),
    benchmark:
        benchmark_of("translate_multiway")
    wildcard_constraints:
        entry=project.entries("translate_multiway"),
    conda:
        ENVIRONMENT
    threads: TORCH_THREADS
    resources:
        **on_the_cluster("translate_multiway"),
    script:
        "../scripts/translate_multiway.py"


rule probe_teacher:
    """Measure what one of the paper's figures shows of a language model."""
    input:
        stored_inputs,
    output:
        directory(ENTRY),
    log:
        log_of("probe_teacher"),
    benchmark:
        benchmark_of("probe_teacher")
    wildcard_constraints:
        entry=project.entries("probe_teacher"),
    conda:
        ENVIRONMENT
    threads: TORCH_THREADS
    resources:
        **on_the_cluster("probe_teacher"),
    script:
        "../scripts/probe_teacher.py"


rule publish_translation:
    """Copy a translation from the store to its public name."""
    input:
        lambda wildcards: project.store[project.translations[wildcards.file][0]],
    output:
        f"{PUBLIC}/translations/{{file}}",
    log:
        log_of("publish_translation", "{file}"),
    benchmark:
        benchmark_of("publish_translation", "{file}")
    wildcard_constraints:
        file=one_of(project.translations),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        key=lambda wildcards: project.plan.keys[project.translations[wildcards.file][0]],
        file=lambda wildcards: project.translations[wildcards.file][1],
    shell:
        "(cp {input:q}/{params.file:q} {output:q}.partial"
        " && mv {output:q}.partial {output:q}) 2> {log:q}"


rule score_table:
    """Score a table's translations, judge its claims, and write it in three formats."""
    input:
        lambda wildcards: project.table_inputs(wildcards.table),
    output:
        report(
            f"{PUBLIC}/tables/{{table}}.csv",
            caption="captions/table.rst",
            category="Tables",
            labels={"table": "{table}"},
        ),
        multiext(f"{PUBLIC}/tables/{{table}}", ".md", ".tex"),
    log:
        log_of("score_table", "{table}"),
    benchmark:
        benchmark_of("score_table", "{table}")
    wildcard_constraints:
        table=one_of(project.plan.tables),
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("score_table"),
    params:
        key=lambda wildcards: project.plan.table_key(wildcards.table),
    script:
        "../scripts/score_table.py"
