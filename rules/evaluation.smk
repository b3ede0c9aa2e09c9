# Translating the test sets, and scoring them.


rule translate:
    """Translate all of a row's test sets."""
    input:
        models=from_store("chains"),
        searches=from_store("searches"),
        test_sets=from_store("test_sets"),
        overlap=waited_for,
    output:
        store_folder("translate"),
    log:
        log_of("translate"),
    benchmark:
        benchmark_of("translate")
    priority: priority_of_job
    conda:
        ENVIRONMENT
    threads: threads_of_job
    resources:
        **on_the_cluster("translate"),
    script:
        "../scripts/run_spec.py"


rule score_table:
    """Fill a table's score folders, judge its claims, and write it in three formats."""
    input:
        translations_and_references=inputs_of_table,
        metrics=[ancient(str(path)) for path in project.metric_environments()],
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
    script:
        "../scripts/score_table.py"
