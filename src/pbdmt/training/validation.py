"""Figures on the development set: the loss, and BLEU and chrF or a language model's probe."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pbdmt.batching.examples import Examples
from pbdmt.batching.order import every_batch
from pbdmt.corpus.text import read_lines, text_file
from pbdmt.decoding.flags import LOW_SHARE
from pbdmt.decoding.search import Search
from pbdmt.evaluation.metrics import Metric
from pbdmt.files.locations import Inputs
from pbdmt.hardware import autocast, matmul_type
from pbdmt.networks.masked_lm import MaskedLM
from pbdmt.networks.stored import Model
from pbdmt.objectives.base import Forward, LossFunction
from pbdmt.study.model_settings import Decoding
from pbdmt.study.specs.models import Dataset

PROBED_SENTENCES = 48
"""Masking each position in turn takes a pass for every token, so only so many sentences get it."""


def _probe_sentence(
    lm: MaskedLM, languages: Sequence[str], examples: Examples, number: int
) -> dict[str, Tensor]:
    """Return each figure of the probe at each of one example's n tokens."""
    text = examples.batch(np.array([number])).as_text(languages)
    n = len(text.tokens)
    log_p_omega = (lm.one_pass(text) @ lm.embedding.T).log_softmax(-1)  # [n, V]

    # Copy i of the sentence has its token i masked.
    copies = examples.batch(np.full(n, number)).as_text(languages)
    h_theta, _ = lm.masked_pass(copies, is_target=torch.eye(n, dtype=torch.bool).flatten())
    log_p_theta = (h_theta @ lm.embedding.T).log_softmax(-1)  # [n, V]

    figures = {"divergence": (log_p_theta.exp() * (log_p_theta - log_p_omega)).sum(-1)}
    for name, log_p in (("one_pass", log_p_omega), ("masked", log_p_theta)):
        figures[f"{name}_log_loss"] = -log_p.gather(1, text.tokens[:, None])[:, 0]
        figures[f"{name}_accuracy"] = (log_p.argmax(-1) == text.tokens).float()
        figures[f"{name}_entropy"] = -(log_p.exp() * log_p).sum(-1)
    return figures


def probe_language_model(
    model: Model, examples: Examples, sentences: int = PROBED_SENTENCES
) -> dict[str, float]:
    """Compare the one-pass distribution P_Omega with P_Theta from masking each position in turn.

    Self-distillation works if the two are alike. A head that copies its input has a one-pass
    log-loss and entropy near 0, an accuracy near 1, and a large divergence, KL(P_Theta || P_Omega).
    """
    lm = model.network
    assert isinstance(lm, MaskedLM)
    evenly_spaced = np.linspace(0, len(examples) - 1, min(sentences, len(examples)), dtype=np.int64)
    per_token = defaultdict(list)
    for number in evenly_spaced:
        for name, values in _probe_sentence(lm, model.config.languages, examples, number).items():
            per_token[name].append(values)
    return {name: float(torch.cat(values).mean()) for name, values in per_token.items()}


class _RawText(NamedTuple):
    """A development set as the user gave it, which BLEU needs."""

    source: str
    target: str
    lines: list[str]
    references: list[str]


class Validator:
    """Call it for the figures of the model's present weights."""

    def __init__(
        self,
        model: Model,
        dev: Sequence[Dataset],
        inputs: Inputs,
        main_objective: LossFunction,
        batch_tokens: int,
    ) -> None:
        self.model = model
        self._main_objective = main_objective
        self._batch_tokens = batch_tokens
        self._examples = Examples(dev, inputs, model)
        self._texts = []
        for data in dev:
            if data.text is not None and model.config.decodes_by is not None:
                source, target = data.languages
                lines = list(read_lines(text_file(inputs[data.text], source)))
                references = list(read_lines(text_file(inputs[data.text], target)))
                self._texts.append(_RawText(source, target, lines, references))

    def _loss(self) -> float:
        """Return the main objective's loss per token."""
        batches = every_batch(self._examples, self._batch_tokens)
        device = self.model.device
        with autocast(device, matmul_type("auto" if device.type == "cuda" else "fp32", device)):
            losses = [self._main_objective(Forward(self.model, batch)) for batch in batches]
        total = sum(float(loss.total) for loss in losses)
        tokens = sum(loss.tokens for loss in losses)
        return total / max(1, tokens)

    def _translation_scores(self) -> dict[str, float]:
        """Return the mean scores of greedy decoding and, with several sets, each direction's."""
        search = Search(self.model)
        confidences = []
        scores: dict[str, list[float]] = {"bleu": [], "chrf": []}
        for source, target, lines, references in self._texts:
            found = [best for (best,) in search.of_text(lines, source, target, Decoding(beam=1))]
            translations = [each.text for each in found]
            confidences += [each.score for each in found]
            for metric, of_sets in scores.items():
                of_sets.append(Metric(metric, target, [references]).score(translations))
        figures = {}
        for metric, of_sets in scores.items():
            figures[metric] = fmean(of_sets)
            if len(of_sets) > 1:
                for text, score in zip(self._texts, of_sets, strict=True):
                    figures[f"{metric}.{text.source}-{text.target}"] = score
        return figures | {"low_score": float(np.quantile(confidences, LOW_SHARE))}

    @torch.no_grad()
    def __call__(self) -> dict[str, float]:
        """A CPU validates in fp32 and a GPU in 16 bits, whatever the precision of training."""
        self.model.network.eval()
        torch.manual_seed(0)  # so that an objective draws the same masks every time
        figures = {"loss": self._loss()}
        if isinstance(self.model.network, MaskedLM):
            figures |= probe_language_model(self.model, self._examples)
        elif self._texts:
            figures |= self._translation_scores()
        return figures
