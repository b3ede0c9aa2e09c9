"""Which jobs run first, and how many cores each one takes."""

from pbdmt.study.costs import cost
from pbdmt.study.plan import Plan, reachable
from pbdmt.study.specs.models import ModelSpec

JOBS_ON_A_CPU = 4
"""Jobs side by side use cores better than threads do, so about this many share a CPU."""
FLOPS_A_THREAD = 8e9
"""A thread with less than this of each update would mostly wait for the others."""


def urgencies(plan: Plan) -> dict[str, float]:
    """Where a user waits for a usable model, rank the jobs of the cheapest row first.

    Each job of such a table gets a number between 0 and 1, and higher runs sooner.
    """
    needs_of_rows = [
        plan.ancestry(hop.model for hop in chain)
        for table in plan.tables.values()
        if table.chooses_on
        for row in table.rows
        for chain in row.chains.values()
    ]
    needs_of_rows.sort(key=lambda names: sum(cost(plan, name).flops for name in names))
    found: dict[str, float] = {}
    for rank, names in enumerate(needs_of_rows):
        for name in names:
            found.setdefault(name, 1 - (rank + 1) / (len(needs_of_rows) + 1))
    return found


def usual_threads(cores: int) -> int:
    return max(1, cores // JOBS_ON_A_CPU)


def training_threads(plan: Plan, cores: int) -> dict[str, int]:
    """Give each model its share of the cores, among the models that can train beside it.

    So one that trains alone takes them all. The share follows from the plan, and not from what
    is finished, since a run resumes bit for bit only with the same number of threads.
    """
    flops = {name: cost(plan, name).flops for name in plan.names(ModelSpec)}
    waits_for = {name: reachable(plan.inputs, [name]) for name in flops}
    threads = {}
    for name, own in flops.items():
        spec = plan.specs[name]
        assert isinstance(spec, ModelSpec)
        rivals = [
            other
            for other in flops
            if other not in waits_for[name] and name not in waits_for[other]
        ]
        share = own / max(1, own + sum(flops[other] for other in rivals))
        useful = own / spec.training.own_steps / FLOPS_A_THREAD
        threads[name] = max(usual_threads(cores), int(min(cores * share, useful)))
    return threads
