"""Which jobs run first, how many cores each one takes, and how long they take together."""

from collections.abc import Sequence

from pbdmt.study.base import Ref
from pbdmt.study.plan import Plan, ancestry, distinct
from pbdmt.study.specs.costs import cost
from pbdmt.study.specs.models import ModelSpec

JOBS_ON_A_CPU = 4
"""Jobs side by side use cores better than threads do, so about this many share a CPU."""
FLOPS_A_THREAD = 8e9
"""A thread with less than this of each update would mostly wait for the others."""


def urgencies(plan: Plan) -> dict[str, float]:
    """Where a user waits for a usable model, rank the jobs of the cheapest row first.

    The key of each job of such a table gets a number between 0 and 1, and higher runs sooner.
    """
    needs_of_rows = [
        ancestry(model for hop in chain for model in hop.models)
        for table in plan.tables.values()
        if table.chooses_on
        for row in table.rows
        for chain in row.chains.values()
    ]
    needs_of_rows.sort(key=lambda refs: sum(cost(ref.spec).flops for ref in refs))
    found: dict[str, float] = {}
    for rank, refs in enumerate(needs_of_rows):
        for ref in refs:
            found.setdefault(ref.key, 1 - (rank + 1) / (len(needs_of_rows) + 1))
    return found


def usual_threads(cores: int) -> int:
    return max(1, cores // JOBS_ON_A_CPU)


def training_threads(plan: Plan, cores: int) -> dict[str, int]:
    """Give each model's key its share of the cores, among the models that can train beside it.

    So one that trains alone takes them all. The share follows from the plan, and not from what
    is finished, since a run resumes bit for bit only with the same number of threads.
    """
    models = distinct(plan.of_kind(ModelSpec))
    flops = {model.key: cost(model.spec).flops for model in models}
    waits_for = {model.key: {ref.key for ref in ancestry([model])} for model in models}
    threads = {}
    for model in models:
        key = model.key
        rivals = [
            other for other in flops if other not in waits_for[key] and key not in waits_for[other]
        ]
        share = flops[key] / max(1, flops[key] + sum(flops[other] for other in rivals))
        steps = model.spec_as(ModelSpec, "model").training.own_steps
        useful = flops[key] / steps / FLOPS_A_THREAD
        threads[key] = max(usual_threads(cores), int(min(cores * share, useful)))
    return threads


def hours_on_gpus(jobs: Sequence[Ref], gpus: int, tflops: float) -> float:
    """A lower bound: all the work shared out evenly, or else the longest chain of jobs.

    Each job comes after its inputs. An input that is not among them counts as done.
    """
    gpu_hours = 0.0
    ends_after: dict[str, float] = {}  # hours from the start, if no job ever waited for a GPU
    for job in jobs:
        own_gpu_hours = cost(job.spec).gpu_hours(tflops)
        gpu_hours += own_gpu_hours
        own_gpus = min(gpus, job.spec.processes) if isinstance(job.spec, ModelSpec) else 1
        starts_after = max((ends_after.get(source.key, 0) for source in job.inputs), default=0)
        ends_after[job.key] = starts_after + own_gpu_hours / own_gpus
    return max(gpu_hours / gpus, *ends_after.values())
