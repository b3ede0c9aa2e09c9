"""What jobs noted beside their outputs: counts, curves, hardware, time and trials."""

import re
from collections.abc import Collection, Iterable
from functools import partial
from typing import Any

from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import read_json
from pbdmt.study.base import Ref, inputs_in
from pbdmt.study.plan import ancestry
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.text import JoinedTextSpec
from pbdmt.study.specs.vocabularies import TokensSpec

Facts = dict[str, dict[str, Any]]
"""By spec name: its `stage`, its `key`, and whichever of `_FACT_FILES` it wrote. In a run's facts,
`only_tried` says whether the job did no more than help to choose settings."""

_FACT_FILES = ("counts", "overlap", "metrics", "provenance", "latency", "tuning", "searches")


def stored_facts(store: Inputs, refs: Collection[Ref]) -> Facts:
    """The facts of those of these specs that are finished and noted any."""
    # The spec that joins shards has their sums.
    joins = [ref.spec for ref in refs if isinstance(ref.spec, JoinedTextSpec | TokensSpec)]
    shards = {shard for spec in joins for shard in spec.shards}
    facts: Facts = {}
    for ref in refs:
        paths = [store[ref] / f"{kind}.json" for kind in _FACT_FILES if ref not in shards]
        noted = {path.stem: read_json(path) for path in paths if path.exists()}
        if noted:
            facts[ref] = {"stage": ref.spec.stage, "key": ref.key, **noted}
    return facts


def _inputs_used(facts: Facts, ref: Ref) -> list[Ref]:
    """A spec's inputs. A model with trials uses only those of the settings that it chose."""
    if not isinstance(ref.spec, ModelSpec) or not ref.spec.trials:
        return ref.inputs
    settings = ref.spec.with_changes(trials=())
    tried = facts.get(ref, {}).get("tuning", {}).get("trials", ())
    chosen = {each["label"] for each in tried if each["chosen"]}
    for trial in ref.spec.trials:
        if trial.label in chosen:
            settings = trial.settings_with(each for each in trial.additions if each.label in chosen)
    return inputs_in(settings)


def facts_of_making(store: Inputs, outputs: Collection[Ref]) -> Facts:
    """The facts of these specs and of all that went before them."""
    facts = stored_facts(store, ancestry(outputs))
    used = set(ancestry(outputs, partial(_inputs_used, facts)))
    return {name: {**job, "only_tried": name not in used} for name, job in facts.items()}


def merged_facts(all_facts: Iterable[Facts]) -> Facts:
    """Join several runs' facts. Where a name stands for two things, the later gets its key too."""
    merged: Facts = {}
    for facts in all_facts:
        for name, job in facts.items():
            if name in merged and merged[name]["key"] != job["key"]:
                name = f"{name}-{job['key']}"
            merged[name] = job
    return merged


def trials_in(facts: Facts) -> list[dict[str, Any]]:
    """Every trial of tuning, with the name of the tuned model that it is a trial `of`."""
    trials = []
    for name, job in facts.items():
        if "tuning" in job:
            trials += [{**trial, "of": name} for trial in job["tuning"]["trials"]]
    return trials


def validations_of(job: dict[str, Any]) -> list[dict[str, float]]:
    """A model's development figures at each validation. Other jobs have none."""
    return list(job.get("metrics", {}).get("validations", ()))


def unseeded(model: str) -> str:
    """The name that a model has at seed 1."""
    return re.sub(r"\.seed\d+$", "", model)
