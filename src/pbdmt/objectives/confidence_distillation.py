"""CBBGCA's second stage (Zhou et al. 2022): a masked decoder teaches the unsure tokens."""

import torch

from pbdmt.corpus.vocabulary import MASK
from pbdmt.networks.packing import Packed
from pbdmt.networks.stored import Model
from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import Softmax, cross_entropy, logit_chunks, soft_cross_entropy
from pbdmt.objectives.translation import plain_loss
from pbdmt.study.objectives import ConfidenceDistillation


def confidence_distillation_loss(
    settings: ConfidenceDistillation, teacher: Model, forward: Forward
) -> Loss:
    if not forward.translator.training:
        return plain_loss(forward)
    h, e, y = forward.decoder.output, forward.translator.embedding("output"), forward.batch.target
    with torch.no_grad():
        normaliser = torch.cat([z.logsumexp(1) for z in logit_chunks(h, e)])
        confidence = ((h * e[y.tokens]).sum(1) - normaliser).exp()  # p(y_t | y_<t, X)
        # The masked decoder never learnt to fill in tags and end marks.
        unsure = (confidence <= settings.threshold) & forward.model.words(y).to(h.device)
        masked = Packed(y.tokens.masked_fill(unsure, teacher.target.special(MASK)), y.layout)
        cmlm = teacher.translator
        states = cmlm.fill(masked, cmlm.encode(forward.batch.source)).output
        q = Softmax(states[unsure], cmlm.embedding("output").detach())
    alpha, s = 1 - forward.progress.done, settings.label_smoothing
    # alpha * KL(q || p) differs from this cross-entropy by a constant.
    taught = alpha * soft_cross_entropy(h[unsure], e, q)
    taught = taught + (1 - alpha) * cross_entropy(h[unsure], e, y.tokens[unsure], s)
    return Loss(taught + cross_entropy(h[~unsure], e, y.tokens[~unsure], s), len(h))
