"""CPU time to the development BLEU of multi30k's Transformer row. This takes hours."""

from benchmarks.bench import DEV, TRANSFORMER, Figures, made
from pbdmt.corpus.text import read_lines, text_file
from pbdmt.decoding.translator import Translator
from pbdmt.evaluation.metrics import Metric
from pbdmt.files import read_json
from pbdmt.study.specs import ModelSpec
from pbdmt.workflow.project import Project

STUDY = "multi30k_fairseq"
"""Its rows are fairseq's attempts. Each has a whole schedule, since a rate that has not decayed
would understate what fairseq can do in that time."""


def _outcome(project: Project, name: str) -> Figures:
    """Our decoder serves for both, as it gives fairseq-generate's output."""
    source, reference = (
        list(read_lines(text_file(project.store[DEV], code))) for code in ("en", "de")
    )
    folder = project.store[name]
    provenance, metrics = (read_json(folder / f"{kind}.json") for kind in ("provenance", "metrics"))
    return {
        "bleu": Metric("bleu", "de", [reference]).score(Translator.load(folder).translate(source)),
        "log_loss": metrics["dev"]["loss"],
        "updates": metrics["steps"],
        **{fact: provenance[fact] for fact in ("seconds", "precision", "hardware", "commit")},
    }


def time_to_quality() -> Figures:
    """The true ratio lies above `fell_short_at` and at or below `reached_at`."""
    ours = _outcome(made(TRANSFORMER), TRANSFORMER)
    names = Project.load({"study": STUDY}).plan.names(ModelSpec)
    project = made(*names, study=STUDY)
    attempts = {name: _outcome(project, name) for name in names}
    times = [(a["bleu"] >= ours["bleu"], a["seconds"] / ours["seconds"]) for a in attempts.values()]
    reached = min((time for enough, time in times if enough), default=None)
    short = max((time for enough, time in times if not enough), default=None)
    return {
        "ratio": reached or short,
        "ratio_is": "an upper bound" if reached else "a lower bound",
        "reached_at": reached,
        "fell_short_at": short,
        "pbdmt": ours,
        "fairseq": attempts,
    }
