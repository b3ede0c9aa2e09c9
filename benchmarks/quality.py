"""CPU time to the development BLEU of multi30k's Transformer row. This takes hours."""

from benchmarks.bench import TRANSFORMER, Figures, build, dev_set
from pbdmt.decoding.translator import Translator
from pbdmt.evaluation.metrics import Metric
from pbdmt.files.versioned import read_json
from pbdmt.study.specs.models import ModelSpec
from pbdmt.workflow.project import Project

STUDY = "multi30k_fairseq"
"""Its rows are fairseq's attempts. Each has a whole schedule, since a rate that has not decayed
would understate what fairseq can do in that time."""


def _quality_and_cost(project: Project, name: str) -> Figures:
    """Our decoder translates for both toolkits, since it gives fairseq-generate's output."""
    lines, references = dev_set(project)
    folder = project.store[name]
    provenance = read_json(folder / "provenance.json")
    metrics = read_json(folder / "metrics.json")
    translations = Translator.load(folder).translate(lines)
    return {
        "bleu": Metric("bleu", "de", [references]).score(translations),
        "log_loss": metrics["dev"]["loss"],
        "updates": metrics["steps"],
        **{fact: provenance[fact] for fact in ("seconds", "precision", "hardware", "commit")},
    }


def time_to_quality() -> Figures:
    """The true ratio lies above `fell_short_at` and at or below `reached_at`."""
    ours = _quality_and_cost(build(TRANSFORMER), TRANSFORMER)
    names = Project.load({"study": STUDY}).plan.names(ModelSpec)
    project = build(*names, study=STUDY)
    attempts = {name: _quality_and_cost(project, name) for name in names}

    # Each attempt's time as a multiple of ours, by whether it reached our BLEU.
    enough = []
    too_little = []
    for attempt in attempts.values():
        relative_time = attempt["seconds"] / ours["seconds"]
        if attempt["bleu"] >= ours["bleu"]:
            enough.append(relative_time)
        else:
            too_little.append(relative_time)
    reached_at = min(enough, default=None)
    fell_short_at = max(too_little, default=None)
    return {
        "ratio": reached_at or fell_short_at,
        "ratio_is": "an upper bound" if reached_at else "a lower bound",
        "reached_at": reached_at,
        "fell_short_at": fell_short_at,
        "pbdmt": ours,
        "fairseq": attempts,
    }
