"""Which jobs run first, where a user waits for a usable model: those of the cheapest row."""

from pbdmt.study.costs import cost
from pbdmt.study.plan import Plan


def urgencies(plan: Plan) -> dict[str, float]:
    """Return a number between 0 and 1 for each job that such a row needs. Higher runs sooner."""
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
