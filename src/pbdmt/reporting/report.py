"""Everything that sums up a study: scores.csv, claims.csv, the figures and report.html."""

import base64
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from pbdmt import __version__
from pbdmt.corpus.clean import REASONS
from pbdmt.evaluation.results import CLAIM_METRIC, Finding, Score
from pbdmt.evaluation.runs import Facts, trials_in
from pbdmt.evaluation.significance import RESAMPLES
from pbdmt.files import write_text
from pbdmt.reporting.figures import gains, learning_curves, render
from pbdmt.reporting.paper_figures import CAPTIONS, Probe, drawings
from pbdmt.reporting.tables import ScoredTable, csv_text, signed
from pbdmt.study.tables import Column

SAMPLES = 4

Texts = Mapping[Column, tuple[Sequence[str], Sequence[str]]]
"""Each column's source and reference."""


@dataclass(frozen=True)
class Report:
    study: str
    description: str
    notices: Sequence[str]
    tables: Sequence[ScoredTable]
    facts: Facts
    credits: Sequence[str]
    texts: Mapping[str, Texts]
    """By table. Left empty where the corpus's text may not be passed on."""
    probes: Mapping[str, Probe]
    """What the paper's figures show, for those that are measured."""
    budget: float = 1.0


def _samples(scored: ScoredTable, texts: Texts) -> list[tuple[str, list[tuple[str, str]]]]:
    """Evenly spaced lines of the first column, so that nobody chose them."""
    column = next(iter(scored.table.columns))
    outputs: dict[str, Sequence[str]] = {}
    for run in scored.runs:
        if column in run.translations:
            outputs.setdefault(run.system, run.translations[column])
    size = len(next(iter(outputs.values()), []))
    shown = [*zip(("source", "reference"), texts.get(column, ()), strict=False), *outputs.items()]
    return [
        (f"{' '.join(column)}, line {line + 1}", [(name, lines[line]) for name, lines in shown])
        for line in sorted({size * n // SAMPLES for n in range(SAMPLES) if size})
    ]


def _without_trials(report: Report) -> Facts:
    """A tuned model has its winner's curves. A trial that is some row's model stays."""
    rows = (row for scored in report.tables for row in scored.table.rows)
    shown = {hop.model for row in rows for hops in row.chains.values() for hop in hops}
    trials = {trial["model"] for trial in trials_in(report.facts)} - shown
    return {name: facts for name, facts in report.facts.items() if name not in trials}


def _page(report: Report, figures: Mapping[str, bytes]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"signed": signed, "pretty": lambda value: json.dumps(value, indent=1)}
    return environment.get_template("report.html").render(
        report=report,
        samples={
            s.table.name: _samples(s, report.texts.get(s.table.name, {})) for s in report.tables
        },
        figures={name: base64.b64encode(svg).decode() for name, svg in figures.items()},
        paper_figures=CAPTIONS,
        main_metric=CLAIM_METRIC,
        reasons=REASONS,
        resamples=RESAMPLES,
        version=__version__,
    )


def write_report(report: Report, folder: Path) -> None:
    scores = [score for scored in report.tables for score in scored.results.scores]
    findings = [finding for scored in report.tables for finding in scored.results.findings]
    mark = f"trial at budget {report.budget:g}"
    marked_scores, marked_findings = scores, findings
    if report.budget != 1:
        marked_scores = [s._replace(signature=f"{s.signature}|{mark}") for s in scores]
        marked_findings = [f._replace(claim=f"{f.claim} ({mark})") for f in findings]
    write_text(folder / "scores.csv", csv_text(Score._fields, marked_scores))
    write_text(folder / "claims.csv", csv_text(Finding._fields, marked_findings))
    wanted: dict[str, Callable[[], Figure]] = {
        "gains": partial(gains, findings),
        "learning_curves": partial(learning_curves, _without_trials(report)),
        **drawings(report.probes, report.tables),
    }
    figures = {
        name: render(draw, report.notices, folder / "figures" / name)
        for name, draw in wanted.items()
    }
    write_text(folder / "report.html", _page(report, figures))
