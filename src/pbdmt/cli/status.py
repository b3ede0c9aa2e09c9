"""pbdmt status"""

import json
from collections import Counter
from dataclasses import asdict
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

from typer import Option

from pbdmt.cli.options import Study, Targets, study_with_results

if TYPE_CHECKING:
    from pbdmt.workflow.status import JobStatus


def _duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def _running_line(job: "JobStatus") -> str:
    training = job.training
    if training is None:
        return f"running  {job.name}"
    facts = [f"step {training.step:,} of {training.steps:,}"]
    facts.append(f"{_duration(training.seconds_left)} left")
    for figure in ("loss", "bleu"):
        if figure in training.dev:
            facts.append(f"dev {figure} {training.dev[figure]:.2f}")
    return f"running  {job.name}: {', '.join(facts)}"


def status(
    targets: Targets = None,
    study: Study = None,
    budget: Annotated[float, Option(help="The run's budget, if it has one.")] = 1.0,
    seed: Annotated[
        list[int] | None, Option(help="One of the run's `seeds`, if it has any. May be repeated.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print every job as JSON.")] = False,
) -> None:
    """Say which of a study's jobs are done, running, waiting and failed. It disturbs no run."""
    from pbdmt.workflow.project import Project
    from pbdmt.workflow.status import STATES, job_statuses, seconds_left

    config = {"study": study_with_results(study), "budget": budget, "seeds": seed or None}
    project = Project.load(config)
    jobs = job_statuses(project, targets or ())
    counts = Counter[str](job.state for job in jobs)
    seconds = seconds_left(jobs)
    if as_json:
        facts = {"study": project.plan.name, "seconds_left": seconds}
        print(json.dumps({**facts, "jobs": [asdict(job) for job in jobs]}, indent=1))
        return

    print(f"{project.plan.name}: {', '.join(f'{counts[state]} {state}' for state in STATES)}.")
    for job in jobs:
        if job.state == "running":
            print(_running_line(job))
    for job in jobs:
        if job.state == "failed":
            print(f"failed   {job.name}: {job.cause}\n         {job.log}")
    if seconds is not None:
        print(f"About {_duration(seconds)} left, at the speed of the models that are training now.")
    elif counts["done"] < len(jobs):
        print("No model is training, so the time left is not known. `pbdmt plan` estimates it.")
