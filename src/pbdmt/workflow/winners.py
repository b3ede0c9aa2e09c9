"""What the end of a run says of a table's best model."""

import shlex
from typing import Any

from pbdmt.evaluation.metrics import scorer_named
from pbdmt.files.versioned import read_json
from pbdmt.study.specs.winners import CHOICE
from pbdmt.workflow.project import Project


def _describe_lead(lead: dict[str, Any]) -> str:
    certainty = "more than luck explains" if lead["ci_low"] > 0 else "which may be luck"
    interval = f"{lead['ci_low']:+.1f} to {lead['ci_high']:+.1f}"
    return f"It leads {lead['over']} by {lead['value']:.1f} ({interval}), {certainty}."


def describe_winners(project: Project) -> list[str]:
    """Say which row won each direction, by how much, how sure that is, and how to use it."""
    lines = []
    for table in project.plan.tables.values():
        for direction, name in table.winners.items():
            folder = project.public_model(name)
            if not (project.store[name].exists() and folder.exists()):
                continue
            choice = read_json(project.store[name] / CHOICE)
            winner = choice["winner"]
            score = f"{choice['scores'][winner]:.1f} {scorer_named(choice['metric']).label}"
            lines.append(f"For {direction}, {winner} is best on the development set, with {score}.")
            lines += map(_describe_lead, choice["leads"])
            command = shlex.join(["pbdmt", "translate", str(folder)])
            lines += ["To translate with it:", f"  {command} < input.txt"]
    return lines
