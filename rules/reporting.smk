rule score_table:
    """Fill a table's score folders, judge its claims, and write it in three formats."""
    input:
        lambda wildcards: project.table_inputs(wildcards.table),
        project.metric_environments(),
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
        key=lambda wildcards: project.table_key(wildcards.table),
    script:
        "../scripts/score_table.py"


rule locate_comet:
    """Say where COMET is. pbdmt cannot run in that environment, so scoring calls into it."""
    output:
        project.comet_pointer,
    log:
        log_of("locate_comet", "all"),
    benchmark:
        benchmark_of("locate_comet", "all")
    priority: 4
    localrule: True
    conda:
        "../envs/comet.yaml"
    shell:
        """
        if found=$(command -v comet-score); then
            dirname "$(dirname "$found")" >{output:q}
        else
            echo "Error: this study needs COMET. Add --sdm conda, or --config comet_env=DIR." \
                | tee {log:q} >&2
            exit 1
        fi
        """


rule assemble:
    """Sum up the tables. The end of every run does the same with whatever is finished."""
    input:
        project.tables(),
        project.paper_figures(),
    output:
        in_report("report.html", "report", "Summary"),
        in_report("claims.csv", "claims", "Summary"),
        in_report("scores.csv", "scores", "Summary"),
        [in_report(f"figures/{name}.svg", name, "Figures") for name in SUMMARY_FIGURES],
        [f"{PUBLIC}/figures/{name}.png" for name in SUMMARY_FIGURES],
        [f"{PUBLIC}/figures/{name}.pdf" for name in SUMMARY_FIGURES],
    log:
        log_of("assemble", "all"),
    benchmark:
        benchmark_of("assemble", "all")
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/assemble.py"


rule draw_figure:
    """Draw one of the paper's figures."""
    input:
        lambda wildcards: project.figure_inputs(wildcards.figure),
    output:
        report(
            f"{PUBLIC}/figures/{{figure}}.svg",
            caption="captions/figure.rst",
            category="Figures",
            labels={"name": "{figure}"},
        ),
        multiext(f"{PUBLIC}/figures/{{figure}}", ".png", ".pdf"),
    log:
        log_of("draw_figure", "{figure}"),
    benchmark:
        benchmark_of("draw_figure", "{figure}")
    wildcard_constraints:
        figure=one_of(project.plan.figures),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        key=lambda wildcards: project.figure_key(wildcards.figure),
    script:
        "../scripts/draw_figure.py"


rule notice_plan:
    """Make a run happen, and so end with a new report, if the last one had another plan."""
    output:
        project.assembled_mark,
    log:
        log_of("notice_plan", "all"),
    benchmark:
        benchmark_of("notice_plan", "all")
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        "touch {output:q} 2> {log:q}"


rule report:
    """Write the report from what is finished. It trains nothing."""
    log:
        log_of("report", STARTED),
    benchmark:
        benchmark_of("report", STARTED)
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/assemble.py"


rule record:
    """Merge finished runs into results/recorded, and rebuild it from its translations."""
    input:
        project.test_sets(),
        project.metric_environments(),
    log:
        log_of("record", STARTED),
    benchmark:
        benchmark_of("record", STARTED)
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/record.py"
