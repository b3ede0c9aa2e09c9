"""Recovering what a dataset's noise hid: the loss of CeMAT, mBART, MASS and CSP."""

from pbdmt.networks.packing import select
from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import cross_entropy
from pbdmt.study.objectives import Reconstruction


def reconstruction_loss(settings: Reconstruction, forward: Forward) -> Loss:
    """(1 - w) L_decoder + w L_encoder, each a sum over its side's scored tokens."""
    network, gaps, w = forward.translator, forward.batch.gaps, settings.encoder_weight
    assert gaps
    smoothing = settings.label_smoothing if network.training else 0.0
    decode = network.fill if network.network.decoder_input == "masked" else network.decode
    h = select(decode(gaps.target_shown, forward.encoder).output, gaps.target_scored)
    y = select(forward.batch.target.tokens, gaps.target_scored)
    l_decoder = cross_entropy(h, network.embedding("output"), y, smoothing)
    if not w:
        return Loss(l_decoder, len(y))
    h = select(forward.encoder.output, gaps.source_scored)
    x = select(gaps.source_tokens, gaps.source_scored)
    l_encoder = cross_entropy(h, network.embedding("masked_source"), x, smoothing)
    return Loss((1 - w) * l_decoder + w * l_encoder, len(x) + len(y))
