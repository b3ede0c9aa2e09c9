"""pbdmt score, and the options that `pbdmt compare` shares with it."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pbdmt.errors import PbdmtError, at

if TYPE_CHECKING:
    from pbdmt.evaluation.metrics import Metric

References = Annotated[list[Path], Option("--ref", help="Raw references. May be repeated.")]
Target = Annotated[str, Option("--to", help="Their language, such as de or pt-BR.")]
SourceFile = Annotated[Path | None, Option("--source", help="The text that was translated.")]
Metrics = Annotated[
    list[str] | None,
    Option(
        "--metric",
        help="In place of the usual ones: bleu, chrf, chrf++, ter, tokenized_bleu, "
        "pretokenized_bleu, comet, comet:MODEL or FILE.py:FUNCTION. May be repeated.",
    ),
]
CometEnvironment = Annotated[
    Path | None, Option(envvar="PBDMT_COMET_ENV", help="The folder of COMET's environment.")
]
AsJson = Annotated[bool, Option("--json", help="Print unrounded scores as JSON.")]


def chosen_metrics(
    written: Iterable[str],
    language: str,
    references: Sequence[Sequence[str]],
    source: Sequence[str] | None,
    comet_environment: Path | None,
) -> list["Metric"]:
    """Bind the metrics to the test set. What cannot run is refused before anything is scored."""
    from pbdmt.evaluation.metrics import Metric, chosen_scorer
    from pbdmt.evaluation.metrics.comet import comet_version
    from pbdmt.study.settings.metrics import parse_metrics

    metrics = []
    with at("--metric"):
        for choice in parse_metrics(written, Path()):
            if choice.kind == "comet":
                if source is None:
                    raise PbdmtError("COMET reads the source too. Give it with --source.")
                comet_version(comet_environment)
            scorer = chosen_scorer(choice, comet_environment)
            metrics.append(Metric(scorer.name, language, references, source=source, scorer=scorer))
    return metrics


def score(
    hypotheses: Annotated[Path, Argument(help="Detokenized translations, one a line.")],
    references: References,
    target: Target,
    as_json: AsJson = False,
    source: SourceFile = None,
    metric_names: Metrics = None,
    comet_env: CometEnvironment = None,
) -> None:
    """Score translations with BLEU, chrF and the papers' tokenized BLEU, or with other metrics."""
    from pbdmt.evaluation.metrics import LABELS
    from pbdmt.evaluation.system_files import read_parallel

    texts = read_parallel([*references, hypotheses], source)
    reference_sets = [texts[path] for path in references]
    source_lines = texts[source] if source else None
    metrics = chosen_metrics(
        metric_names or LABELS, target, reference_sets, source_lines, comet_env
    )
    scores = {metric.name: metric.score(texts[hypotheses]) for metric in metrics}
    if as_json:
        signatures = {metric.name: metric.signature for metric in metrics}
        print(json.dumps({**scores, "signatures": signatures}, indent=1))
        return
    for metric in metrics:
        shown = scores[metric.name] * metric.scorer.shown_times
        decimals = metric.scorer.decimals + 1
        print(f"{metric.scorer.label:<14} {shown:6.{decimals}f}  {metric.signature}")
