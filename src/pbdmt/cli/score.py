"""pbdmt score"""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pbdmt.corpus.text import read_aligned
from pbdmt.errors import PbdmtError


def score(
    hypotheses: Annotated[Path, Argument(help="Detokenized translations, one a line.")],
    references: Annotated[list[Path], Option("--ref", help="Raw references. May be repeated.")],
    target: Annotated[str, Option("--to", help="Their language, such as de or pt-BR.")],
    as_json: Annotated[bool, Option("--json", help="Print unrounded scores as JSON.")] = False,
) -> None:
    """Score translations with BLEU, chrF and the papers' tokenized BLEU."""
    from pbdmt.evaluation.metrics import LABELS, Metric

    rows = list(read_aligned([hypotheses, *references]))
    if not rows:
        raise PbdmtError(f"{hypotheses} is empty, so there is nothing to score.")
    translations, *reference_sets = zip(*rows, strict=True)
    metrics = {name: Metric(name, target, reference_sets) for name in LABELS}
    scores = {name: metric.score(translations) for name, metric in metrics.items()}
    if as_json:
        signatures = {name: metric.signature for name, metric in metrics.items()}
        print(json.dumps({**scores, "signatures": signatures}, indent=1))
    else:
        for name, metric in metrics.items():
            print(f"{LABELS[name]:<15}{scores[name]:6.2f}  {metric.signature}")
