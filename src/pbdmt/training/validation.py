"""Figures on the development set."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
import torch

from pbdmt.batching.examples import Examples
from pbdmt.batching.order import every_batch
from pbdmt.corpus.text import read_lines, text_file
from pbdmt.decoding.translator import Translator
from pbdmt.evaluation.metrics import Metric
from pbdmt.files import Inputs
from pbdmt.networks.masked_lm import MaskedLM
from pbdmt.networks.stored import Model
from pbdmt.objectives.base import Forward, LossFunction
from pbdmt.study.recipes import Decoding
from pbdmt.study.specs import Dataset

PROBED_SENTENCES = 48
"""Masking each position in turn takes a pass for every token, so only so many sentences get it."""


def probe_language_model(
    model: Model, examples: Examples, sentences: int = PROBED_SENTENCES
) -> dict[str, float]:
    """Compare the one-pass distribution P_Omega with P_Theta from masking each position in turn.

    Self-distillation works if the two are alike. A head that copies its input has a one-pass
    log-loss and entropy near 0, an accuracy near 1, and a large divergence.
    """
    lm, languages = model.network, model.config.languages
    assert isinstance(lm, MaskedLM)
    figures: dict[str, list[torch.Tensor]] = {}
    for number in np.linspace(0, len(examples) - 1, min(sentences, len(examples)), dtype=np.int64):
        text = examples.batch(np.array([number])).as_text(languages)
        n = len(text.tokens)
        copies = examples.batch(np.full(n, number)).as_text(languages)
        in_turn = torch.eye(n, dtype=torch.bool).flatten()
        one_pass = (lm.one_pass(text) @ lm.embedding.T).log_softmax(-1)  # [n, V]
        masked = (lm.masked_pass(copies, in_turn)[0] @ lm.embedding.T).log_softmax(-1)
        found = {"divergence": (masked.exp() * (masked - one_pass)).sum(-1)}
        for name, log_p in (("one_pass", one_pass), ("masked", masked)):
            found[f"{name}_log_loss"] = -log_p.gather(1, text.tokens[:, None])[:, 0]
            found[f"{name}_accuracy"] = (log_p.argmax(-1) == text.tokens).float()
            found[f"{name}_entropy"] = -(log_p.exp() * log_p).sum(-1)
        for name, values in found.items():
            figures.setdefault(name, []).append(values)
    return {name: float(torch.cat(values).mean()) for name, values in figures.items()}


class Validator:
    def __init__(
        self,
        model: Model,
        dev: Sequence[Dataset],
        inputs: Inputs,
        main: LossFunction,
        batch_tokens: int,
    ) -> None:
        self.model, self.main, self.batch_tokens = model, main, batch_tokens
        self.examples = Examples(dev, inputs, model)
        self.texts = [
            (
                data.languages,
                [list(read_lines(text_file(inputs[data.text], code))) for code in data.languages],
            )
            for data in dev
            if data.text is not None
        ]

    def _bleu(self) -> dict[str, float]:
        """Greedy, on raw text: the mean over the development sets, and each direction's."""
        translator, scores = Translator(self.model), []
        for (source, target), (lines, references) in self.texts:
            output = translator.translate_segments(lines, source, target, Decoding(beam=1))
            scores.append(
                (f"bleu.{source}-{target}", Metric("bleu", target, [references]).score(output))
            )
        return {"bleu": fmean(score for _, score in scores), **dict(scores if scores[1:] else [])}

    @torch.no_grad()
    def __call__(self) -> dict[str, float]:
        """Always in fp32, and with the same masks every time."""
        self.model.network.eval()
        torch.manual_seed(0)
        losses = [
            self.main(Forward(self.model, b)) for b in every_batch(self.examples, self.batch_tokens)
        ]
        figures = {
            "loss": sum(float(loss.total) for loss in losses)
            / max(1, sum(loss.tokens for loss in losses))
        }
        if isinstance(self.model.network, MaskedLM):
            return figures | probe_language_model(self.model, self.examples)
        return figures | (self._bleu() if self.texts else {})
