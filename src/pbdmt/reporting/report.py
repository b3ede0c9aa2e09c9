"""Everything that sums up a study: scores.csv, claims.csv, the figures and report.html."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pbdmt.corpus.clean import REASONS
from pbdmt.evaluation.analysis import Analysis
from pbdmt.evaluation.analysis.sentences import Contrast
from pbdmt.evaluation.facts import Facts, trials_in, validations_of
from pbdmt.evaluation.metrics import CLAIM_METRIC
from pbdmt.files.writing import write_text
from pbdmt.reporting.answers import (
    axis_of,
    best_score,
    judged_claims,
    leading_claim,
    tally,
    total_compute,
)
from pbdmt.reporting.asides import trials_by_model
from pbdmt.reporting.curves import chart_of
from pbdmt.reporting.figures import PAPER_FIGURES, drawings
from pbdmt.reporting.figures.base import Probe, render, render_overview
from pbdmt.reporting.figures.gains import draw_gains, gains_pages
from pbdmt.reporting.figures.learning_curves import draw_learning_curves, learning_curve_pages
from pbdmt.reporting.figures.trials import draw_trials, trial_pages
from pbdmt.reporting.pages import render_page
from pbdmt.reporting.scored_table import ScoredTable
from pbdmt.reporting.sources import chapters
from pbdmt.reporting.table_files import csv_text
from pbdmt.study.choosing import deciding_metric
from pbdmt.study.tables import Claim, Column

SAMPLES = 4
"""How many sentences of each table the page quotes."""

Texts = Mapping[str, Sequence[str]]
"""Aligned lines, by what they are: the source, the reference, or a system's output."""


class RowDifferences(NamedTuple):
    """Where a claim's two rows differ on one test set, each at its first seed."""

    column: Column
    contrast: Contrast
    analysis: Analysis | None
    """Only the main claims have one."""


@dataclass(frozen=True)
class Report:
    study: str
    description: str
    notices: Sequence[str]
    tables: Sequence[ScoredTable]
    facts: Facts
    credits: Sequence[str]
    texts: Mapping[str, Texts]
    """By table, the source and reference of its `sample_column`. It is empty where the corpus's
    text may not be passed on."""
    differences: Mapping[str, Mapping[Claim, RowDifferences]]
    """By table, for the claims that have a verdict."""
    probes: Mapping[str, Probe]
    """What the paper's figures show, for those that are measured."""
    budget: float = 1.0


def sample_column(scored: ScoredTable) -> Column:
    return next(iter(scored.table.columns))


def _samples(scored: ScoredTable, corpus_texts: Texts) -> list[tuple[str, list[tuple[str, str]]]]:
    """Each sample's title, and its lines by name. They are evenly spaced, so nobody chose them."""
    column = sample_column(scored)
    outputs: dict[str, Sequence[str]] = {}
    for run in scored.runs:
        if column in run.translations:
            outputs.setdefault(run.system, run.translations[column])  # its first seed
    size = len(next(iter(outputs.values()), []))
    if size == 0:
        return []
    texts = [*corpus_texts.items(), *outputs.items()]
    samples = []
    for index in sorted({size * n // SAMPLES for n in range(SAMPLES)}):
        lines = [(name, text[index]) for name, text in texts]
        samples.append((f"{column.label}, line {index + 1}", lines))
    return samples


def _facts_without_trials(report: Report) -> Facts:
    """A tuned model has its winner's curves. A trial that is some row's own model stays."""
    trials = {trial["model"] for trial in trials_in(report.facts)}
    for scored in report.tables:
        for row in scored.table.rows:
            trials -= set(row.models)
    return {name: job for name, job in report.facts.items() if name not in trials}


def _page(report: Report, svgs: Mapping[str, bytes]) -> str:
    samples = {
        scored.table.name: _samples(scored, report.texts.get(scored.table.name, {}))
        for scored in report.tables
    }
    claims = {scored.table.name: judged_claims(scored) for scored in report.tables}
    all_claims = list(chain.from_iterable(claims.values()))
    return render_page(
        "report.html",
        report=report,
        chapters=chapters(report.tables, svgs),
        claims=claims,
        all_claims=all_claims,
        leading=leading_claim(all_claims),
        best=best_score(report.tables),
        tally=tally,
        axis_of=axis_of,
        chart_of=chart_of,
        trials_by_model=trials_by_model,
        deciding_metric=deciding_metric,
        total_compute=total_compute(report.facts),
        samples=samples,
        figures={
            figure.name: base64.b64encode(svgs[figure.name]).decode()
            for figure in PAPER_FIGURES
            if figure.name in svgs
        },
        reasons=REASONS,
    )


def _write_csv_files(
    scores: pd.DataFrame, findings: pd.DataFrame, budget: float, folder: Path
) -> None:
    if budget != 1:
        # Every line says so, since a line may be copied without the rest.
        mark = f"trial at budget {budget:g}"
        scores = scores.assign(signature=scores["signature"] + f"|{mark}")
        findings = findings.assign(claim=findings["claim"] + f" ({mark})")
    write_text(folder / "scores.csv", csv_text(scores))
    write_text(folder / "claims.csv", csv_text(findings))


def _findings_in_bleu(scored: ScoredTable) -> pd.DataFrame:
    findings = scored.results.findings
    texts = [claim.text for claim in scored.table.claims if claim.metric == CLAIM_METRIC]
    return findings[findings["claim"].isin(texts)]


def _draw_figures(report: Report, folder: Path) -> dict[str, bytes]:
    """Write the files of each figure that has something to show, and return the SVGs by name."""
    gains = pd.concat(map(_findings_in_bleu, report.tables), ignore_index=True)
    facts = _facts_without_trials(report)
    svgs = {}
    if not gains.empty:
        drawers = partial(draw_gains, gains), partial(gains_pages, gains)
        svgs["gains"] = render_overview(*drawers, report.notices, folder / "gains")
    if any(map(validations_of, facts.values())):
        curves = partial(draw_learning_curves, facts), partial(learning_curve_pages, facts)
        svgs["learning_curves"] = render_overview(
            *curves, report.notices, folder / "learning_curves"
        )
    tuned = {
        f"{scored.table.name}: {owner}": trials
        for scored in report.tables
        for owner, trials in trials_by_model(scored.table, scored.runs).items()
    }
    if tuned:
        drawers = partial(draw_trials, tuned), partial(trial_pages, tuned)
        svgs["trials"] = render_overview(*drawers, report.notices, folder / "trials")
    for name, drawing in drawings(report.probes, report.tables).items():
        svgs[name] = render(drawing, report.notices, folder / name)
    return svgs


def write_report(report: Report, folder: Path) -> list[str]:
    """Return the names of the figures that it drew."""
    results = [scored.results for scored in report.tables]
    scores = pd.concat([each.scores for each in results], ignore_index=True)
    findings = pd.concat([each.findings for each in results], ignore_index=True)
    _write_csv_files(scores, findings, report.budget, folder)
    svgs = _draw_figures(report, folder / "figures")
    write_text(folder / "report.html", _page(report, svgs))
    return list(svgs)
