rule publish_model:
    """Copy a model from the store to its public name, with its search and what it learned."""
    input:
        model_and_its_texts,
    output:
        folder=directory(f"{PUBLIC}/models/{{model}}"),
        weights=f"{PUBLIC}/models/{{model}}/model.safetensors",
        settings=f"{PUBLIC}/models/{{model}}/config.json",
    log:
        log_of("publish_model", "{model}"),
    benchmark:
        benchmark_of("publish_model", "{model}")
    wildcard_constraints:
        model=one_of(project.model_names),
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stored=lambda wildcards: project.store[wildcards.model],
        decoding=lambda wildcards: project.as_scored(wildcards.model),
        chosen=chosen_decoding,
        hashes=lambda wildcards: project.learned_files(wildcards.model),
    shell:
        # Through a link, whatever is written to the public model would change the stored one.
        """
        exec 2>{log:q}
        final=$PWD/{output.folder:q}
        partial="$(dirname "$final")/.$(basename "$final").partial"
        rm -rf "$partial" && mkdir -p "$partial"
        cat /dev/null {params.hashes:q} >"$partial/learned.hashes"
        set -- {params.decoding:q}
        [ -z "${{1-}}" ] || printf %s "$1" >"$partial/decoding.json"
        set -- {params.chosen:q}
        [ -z "${{1-}}" ] || cp "$1" "$partial"
        cd {params.stored:q}
        cp -R * "$partial"
        rm -rf "$final" && mv "$partial" "$final"
        """


rule publish_translation:
    """Copy a translation from the store to its public name."""
    input:
        stored_translation,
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
        file=lambda wildcards: project.translations[wildcards.file].file,
    shell:
        "(cp {input:q}/{params.file:q} {output:q}.partial"
        " && mv {output:q}.partial {output:q}) 2> {log:q}"
