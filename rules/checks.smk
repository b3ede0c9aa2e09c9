rule check:
    """Try the devices, their links, the disk and the fast paths, in one job."""
    log:
        log_of("check", STARTED),
    benchmark:
        benchmark_of("check", STARTED)
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("check"),
    script:
        "../scripts/check.py"


rule check_sources:
    """Ask every source whether it is there, and fetch none."""
    log:
        log_of("check_sources", STARTED),
    benchmark:
        benchmark_of("check_sources", STARTED)
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/check_sources.py"
