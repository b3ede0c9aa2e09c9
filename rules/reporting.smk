# Figures, the report and the record.


rule draw_figure:
    """Draw one of the paper's figures."""
    input:
        probe_and_table=inputs_of_figure,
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
    script:
        "../scripts/draw_figure.py"


rule write_report:
    """Sum up all tables. The end of every run does so with whatever is finished."""
    input:
        tables_and_figures=inputs_of_report,
    output:
        in_report("report.html", "report", "Summary"),
        in_report("claims.csv", "claims", "Summary"),
        in_report("scores.csv", "scores", "Summary"),
        [in_report(f"figures/{name}.svg", name, "Figures") for name in project.summary_figures],
        [f"{PUBLIC}/figures/{name}.png" for name in project.summary_figures],
        [f"{PUBLIC}/figures/{name}.pdf" for name in project.summary_figures],
    log:
        log_of("write_report", "all"),
    benchmark:
        benchmark_of("write_report", "all")
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/write_report.py"


rule report:
    """Train nothing, and only end as every run does: with the report of what is finished."""
    localrule: True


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
