"""Recovering what a dataset's noise hid: the loss of CeMAT, mBART, MASS and CSP."""

from pbdmt.networks.packing import select
from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import cross_entropy
from pbdmt.study.objectives.reconstruction import Reconstruction


def reconstruction_loss(settings: Reconstruction, forward: Forward) -> Loss:
    """(1 - w) L_decoder + w L_encoder, each a sum over its side's scored tokens."""
    network = forward.translator
    gaps = forward.batch.gaps
    assert gaps
    smoothing = settings.label_smoothing if network.training else 0.0

    decode = network.fill if network.network.decoder_input == "masked" else network.decode
    h_decoder = select(decode(gaps.target_shown, forward.encoder).output, gaps.target_scored)
    y = select(forward.batch.target.tokens, gaps.target_scored)
    l_decoder = cross_entropy(h_decoder, network.embedding("output"), y, smoothing)
    w = settings.encoder_weight
    if w == 0:
        return Loss(l_decoder, len(y))

    # CeMAT's encoder predicts the masked source tokens too, with a matrix of its own.
    h_encoder = select(forward.encoder.output, gaps.source_scored)
    x = select(gaps.source_tokens, gaps.source_scored)
    l_encoder = cross_entropy(h_encoder, network.embedding("masked_source"), x, smoothing)
    return Loss((1 - w) * l_decoder + w * l_encoder, len(x) + len(y))
