"""What `pbdmt compare` shows: as text, as LaTeX, as CSV and as a page."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os.path import commonpath
from pathlib import Path
from textwrap import fill
from typing import NamedTuple

from pbdmt.errors import listed
from pbdmt.evaluation.analysis import analyse
from pbdmt.evaluation.metrics import Metric
from pbdmt.evaluation.outputs import Output
from pbdmt.evaluation.statistics.comparison import FEWEST_LINES, Comparison, Difference
from pbdmt.evaluation.statistics.significance import LEVEL, RESAMPLES
from pbdmt.evaluation.system_files import printable
from pbdmt.reporting.latex import PREAMBLE, latex_floats
from pbdmt.reporting.pages import Axis, render_page
from pbdmt.reporting.tables import Grid, Number, best_cells, markdown_grid, signed

ROUGH_BELOW_LINES = 100
_DECIDED = ("better", "worse")
_SIGNS_OF_SUBWORDS = ("@@ ", "▁")


class ShownDifference(NamedTuple):
    """A `Difference`, with its numbers as text at the metric's usual scale."""

    line: Difference
    score: Number
    delta: str = ""
    interval: str = ""
    p_value: str = ""
    p_adjusted: str = ""


def _p_text(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _shown(line: Difference, metric: Metric, decimals: int) -> ShownDifference:
    scale = metric.scorer.shown_times
    deviation = None if line.deviation is None else scale * line.deviation
    score = Number(scale * line.value, decimals, deviation)
    if line.delta is None:
        return ShownDifference(line, score)
    assert line.ci_low is not None and line.ci_high is not None  # noqa: PT018
    assert line.p_value is not None and line.p_adjusted is not None  # noqa: PT018
    low = signed(scale * line.ci_low, decimals)
    high = signed(scale * line.ci_high, decimals)
    return ShownDifference(
        line=line,
        score=score,
        delta=signed(scale * line.delta, decimals),
        interval=f"{low} to {high}",
        p_value=_p_text(line.p_value),
        p_adjusted=_p_text(line.p_adjusted),
    )


def _shown_lines(comparison: Comparison, metric: Metric) -> list[ShownDifference]:
    decimals = metric.scorer.decimals + 1
    return [_shown(line, metric, decimals) for line in comparison.in_metric(metric)]


def _uncovered(comparison: Comparison) -> list[str]:
    """The systems whose comparisons leave out the luck of training."""
    lines = comparison.in_metric(comparison.metrics[0])[1:]
    return [line.system for line in lines if not line.covers_training]


def _looks_tokenized(output: Output) -> bool:
    marked = [line for line in output if line.endswith(" .") or _has_subwords(line)]
    return len(marked) > len(output) / 2


def _has_subwords(line: str) -> bool:
    return any(sign in line for sign in _SIGNS_OF_SUBWORDS)


def notices(comparison: Comparison) -> list[str]:
    """What a reader must know before trusting the verdicts."""
    sentences = []
    uncovered = _uncovered(comparison)
    if uncovered:
        is_all = len(uncovered) == len(comparison.systems) - 1
        scope = "" if is_all else f" for {listed(uncovered)}"
        sentences.append(
            f"Training's luck is not covered{scope}: with one file a system, a verdict is on these "
            "outputs, and another seed may turn it. To judge a method, give several seeds' files "
            "joined by commas, or --seed-spread."
        )
    lines = comparison.outputs.lines
    if lines < FEWEST_LINES:
        sentences.append(f"With fewer than {FEWEST_LINES} lines, no difference is decided.")
    elif lines < ROUGH_BELOW_LINES:
        sentences.append(f"With only {lines} lines, intervals and p-values are rough.")
    has_raw_reference = not _looks_tokenized(tuple(comparison.outputs.reference))
    for system in comparison.systems:
        if len(set(system.seeds)) < len(system.seeds):
            sentences.append(f"{system.name} has equal files, which show nothing of seeds' luck.")
        if has_raw_reference and any(map(_looks_tokenized, system.seeds)):
            sentences.append(f"{system.name} looks tokenized, and the reference does not.")
    return sentences


def method(comparison: Comparison) -> str:
    """How the figures were made."""
    rivals = len(comparison.systems) - 1
    uncovered = _uncovered(comparison)
    sentences = [f"Intervals cover the luck of the test set, by {RESAMPLES:,} paired resamples."]
    if len(uncovered) < rivals:
        where = "Where either system has several seeds, they" if uncovered else "They"
        sentences.append(
            f"{where} cover training's luck too, from the seeds' spread and an assumed one of "
            f"{comparison.seed_spread:g} BLEU, and p is Student's."
        )
    if uncovered:
        sentences.append("Between single files, p is as in sacreBLEU's --paired-bs: one tail.")
    correction = ""
    if rivals > 1:
        correction = f", and corrected by Holm's method for the {rivals} comparisons in a metric"
    sentences.append(f"The adjusted p is two-sided{correction}. A verdict needs it below {LEVEL}.")
    return " ".join(sentences)


def _metric_grid(comparison: Comparison, metric: Metric) -> Grid:
    header = [metric.scorer.label, "score", "difference", "95% interval", "p", "adjusted p"]
    rows: list[list[str | Number]] = []
    for line, score, *figures in _shown_lines(comparison, metric):
        rows.append([line.system, score, *figures, line.verdict])
    return Grid([*header, "verdict"], rows)


def as_text(comparison: Comparison) -> str:
    blocks = []
    for metric in comparison.metrics:
        grid = markdown_grid(_metric_grid(comparison, metric), escaped=False)
        blocks.append(f"{grid}\n{metric.signature}")
    for paragraph in (method(comparison), *notices(comparison)):
        blocks.append(fill(paragraph, 100, break_long_words=False, break_on_hyphens=False))
    return "\n\n".join(blocks)


def _summary_grid(comparison: Comparison) -> Grid:
    """Every system in every metric."""
    header = ["system"]
    rows: list[list[str | Number]] = [[system.name] for system in comparison.systems]
    best = set()
    significant = set()
    for column, metric in enumerate(comparison.metrics, 1):
        scorer = metric.scorer
        header.append(scorer.label)
        lines = comparison.in_metric(metric)
        values = {row: scorer.shown_times * line.value for row, line in enumerate(lines)}
        best |= best_cells(values, column, scorer.decimals, highest=scorer.higher_is_better)
        for row, line in enumerate(lines):
            rows[row].append(_shown(line, metric, scorer.decimals).score)
            if line.verdict in _DECIDED:
                significant.add((row, column))
    return Grid(header, rows, best=best, significant=significant)


def as_latex(comparison: Comparison) -> str:
    rivals = len(comparison.systems) - 1
    luck = "by a two-sided test on paired bootstrap resamples"
    if rivals > 1:
        luck += f", with Holm's correction for {rivals} comparisons"
    sentences = [
        "Bold is the best in its column.",
        f"† marks a difference from the first row at p < {LEVEL}, {luck}.",
    ]
    if any(len(system.seeds) > 1 for system in comparison.systems):
        sentences.append("Several seeds give a mean and a standard deviation.")
    uncovered = _uncovered(comparison)
    if len(uncovered) == rivals:
        sentences.append("The test does not cover the luck of training.")
    elif uncovered:
        sentences.append("The test covers the luck of training only for rows with several seeds.")
    else:
        sentences.append("The test covers the luck of training too.")
    floats = latex_floats(
        _summary_grid(comparison),
        title=f"Scores on {comparison.outputs.lines:,} sentences",
        caption=" ".join(sentences),
        label="comparison",
        notes=[f"{metric.scorer.label}: {metric.signature}" for metric in comparison.metrics],
    )
    return f"{PREAMBLE}\n{floats}\n"


def as_csv(comparison: Comparison) -> str:
    import pandas as pd  # slow to import, and no other output needs it

    from pbdmt.reporting.table_files import csv_text

    frame = pd.DataFrame(comparison.differences)
    covers = frame["covers_training"].map({True: "yes", False: "no"}).fillna("")
    return csv_text(
        frame.assign(covers_training=covers, deviation=frame["deviation"].astype(float))
    )


class _MetricSection(NamedTuple):
    metric: Metric
    lines: list[ShownDifference]
    axis: Axis

    def best_of(self, lines: list[ShownDifference]) -> ShownDifference:
        """A tie goes to the earlier."""
        return max(lines, key=lambda shown: self.metric.scorer.as_gain(shown.line.value))


def _section(comparison: Comparison, metric: Metric) -> _MetricSection:
    ends = []
    for line in comparison.in_metric(metric):
        ends += [line.ci_low or 0.0, line.ci_high or 0.0]
    return _MetricSection(metric, _shown_lines(comparison, metric), Axis.around(ends))


def _with_short_names(comparison: Comparison, unnamed: Mapping[str, Sequence[Path]]) -> Comparison:
    """Call a system that has no name by its first file, without the folders that all share."""
    firsts = {name: files[0].absolute().parts for name, files in unnamed.items()}
    folders = [Path(*parts[:-1]) for parts in firsts.values()]
    shared = len(Path(commonpath(folders)).parts) if folders else 0
    short = {system.name: system.name for system in comparison.systems}
    short |= {name: printable("/".join(parts[shared:])) for name, parts in firsts.items()}
    if len(set(short.values())) < len(short):
        return comparison
    return replace(
        comparison,
        systems=[system._replace(name=short[system.name]) for system in comparison.systems],
        differences=[line._replace(system=short[line.system]) for line in comparison.differences],
    )


def as_page(
    comparison: Comparison,
    unnamed: Mapping[str, Sequence[Path]],
    training_text: Iterable[str] | None = None,
) -> str:
    """`unnamed` has the files of each system that is called by its paths."""
    comparison = _with_short_names(comparison, unnamed)
    sections = [_section(comparison, metric) for metric in comparison.metrics]
    leading = sections[0]
    return render_page(
        "comparison.html",
        comparison=comparison,
        sections=sections,
        best=leading.best_of(leading.lines[1:]),
        notices=notices(comparison),
        method=method(comparison),
        analysis=analyse(comparison.outputs, comparison.systems, training_text),
    )
