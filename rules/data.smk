# From published files to subword ids.


rule download:
    """Fetch one file, from the mirror if it is there, and check its sum."""
    output:
        store_folder("download"),
    log:
        log_of("download"),
    benchmark:
        benchmark_of("download")
    priority: priority_of_job
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/run_spec.py"


rule read_corpus:
    """Unpack a corpus, and check its encoding and alignment."""
    input:
        downloads=from_store("files"),
    output:
        store_folder("read_corpus"),
    log:
        log_of("read_corpus"),
    benchmark:
        benchmark_of("read_corpus")
    priority: priority_of_job
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("read_corpus"),
    script:
        "../scripts/run_spec.py"


rule clean:
    """Filter and deduplicate training text, and remove held-out sentences."""
    input:
        corpora=from_store("corpora"),
        held_out=from_store("held_out"),
    output:
        store_folder("clean"),
    log:
        log_of("clean"),
    benchmark:
        benchmark_of("clean")
    priority: priority_of_job
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("clean"),
    script:
        "../scripts/run_spec.py"


rule learn_vocabulary:
    """Train SentencePiece on cleaned text."""
    input:
        texts=from_store("texts"),
    output:
        store_folder("learn_vocabulary"),
    log:
        log_of("learn_vocabulary"),
    benchmark:
        benchmark_of("learn_vocabulary")
    priority: priority_of_job
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("learn_vocabulary"),
    script:
        "../scripts/run_spec.py"


rule encode:
    """Write a text as subword ids, into a memory-mapped token store."""
    input:
        text=from_store("text"),
        vocabularies=from_store("vocabularies"),
    output:
        store_folder("encode"),
    log:
        log_of("encode"),
    benchmark:
        benchmark_of("encode")
    priority: priority_of_job
    conda:
        ENVIRONMENT
    resources:
        **on_the_cluster("encode"),
    script:
        "../scripts/run_spec.py"
