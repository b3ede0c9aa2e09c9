"""How long some of a plan's jobs take on a given number of GPUs."""

from collections.abc import Sequence

from pbdmt.study.costs import cost
from pbdmt.study.plan import Plan
from pbdmt.study.specs.models import ModelSpec


def hours_on_gpus(plan: Plan, names: Sequence[str], gpus: int, tflops: float) -> float:
    """A lower bound: all the work shared out evenly, or else the longest chain of jobs.

    `names` have each job after its inputs. An input that is not among them counts as done.
    """
    gpu_hours = 0.0
    ends_after: dict[str, float] = {}  # hours from the start, if no job ever waited for a GPU
    for name in names:
        spec = plan.specs[name]
        own_gpu_hours = cost(plan, name).gpu_hours(tflops)
        gpu_hours += own_gpu_hours
        own_gpus = min(gpus, spec.processes) if isinstance(spec, ModelSpec) else 1
        starts_after = max((ends_after.get(source, 0) for source in plan.inputs(name)), default=0)
        ends_after[name] = starts_after + own_gpu_hours / own_gpus
    return max(gpu_hours / gpus, *ends_after.values())
