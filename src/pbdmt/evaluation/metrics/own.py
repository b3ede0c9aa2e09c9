"""A metric from a user's own Python function. What it is given is public: docs/results.md."""

import math
from collections.abc import Sequence
from functools import cache
from numbers import Real
from pathlib import Path

import numpy as np

from pbdmt.errors import PbdmtError
from pbdmt.evaluation.metrics.base import Scorer
from pbdmt.evaluation.metrics.sentence_mean import SentenceMean
from pbdmt.study.keys import fingerprint
from pbdmt.study.settings.metrics import MetricChoice
from pbdmt.study.settings.own_code import run_code, running_code_of

_run_once = cache(run_code)  # the file may load a model


def own_scorer(choice: MetricChoice) -> type[Scorer]:
    """Make the scorer for a function. Its file runs only when a sentence is first scored."""
    assert choice.file is not None
    file = choice.file

    class OwnMetric(SentenceMean):
        name = choice.name
        label = choice.name
        higher_is_better = not choice.lower_is_better
        difference_label = "change" if choice.lower_is_better else "gain"
        decimals = 3

        @property
        def signature(self) -> str:
            content = fingerprint([source.sha256 for source in (file, *choice.imports)])
            function = f"{Path(file.location).name}:{choice.name}"
            return f"nrefs:{self.reference_count}|python:{function}|content:{content}"

        def sentence_scores(self, hypotheses: Sequence[str]) -> list[float]:
            function = _run_once(file, choice.imports, choice.name)
            scores = []
            for index, hypothesis in enumerate(hypotheses):
                references = list(self.line_references[index])
                source = self.source[index] if self.source else None
                with running_code_of(file):
                    score = function(hypothesis, references, source)
                if not isinstance(score, Real | np.bool_) or not math.isfinite(score):
                    raise PbdmtError(
                        f"{file.location}: {choice.name} must return a finite number, but for "
                        f"line {index + 1} it returned {score!r:.60}."
                    )
                scores.append(float(score))
            return scores

    return OwnMetric
