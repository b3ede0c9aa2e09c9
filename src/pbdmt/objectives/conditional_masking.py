"""The losses of a conditional masked LM (Ghazvininejad et al. 2019): its tokens, and its length."""

import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.corpus.subwords.vocabulary import MASK
from pbdmt.hardware import send
from pbdmt.networks.packing import Layout, Packed, select
from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import cross_entropy
from pbdmt.study.objectives.non_autoregressive import ConditionalMasking, LengthPrediction


def choose_masks(is_word: Tensor, layout: Layout) -> Tensor:
    """In a sentence of n words, k of them, with k uniform in 1..n. [N]"""
    eligible = layout.grid(is_word)  # [B, T]
    k = 1 + (torch.rand(len(eligible)) * eligible.sum(1)).long()  # [B]
    draws = torch.rand(eligible.shape).masked_fill(~eligible, 2)  # what is no word ranks last
    ranks = draws.argsort(1).argsort(1)
    return layout.rows(ranks < k[:, None]) & is_word


def conditional_masking_loss(settings: ConditionalMasking, forward: Forward) -> Loss:
    network = forward.translator
    y = forward.batch.target
    is_masked = choose_masks(forward.model.words(y), y.layout.on_host)  # [N]
    mask_id = forward.model.target.special(MASK)
    y_observed = Packed(y.tokens.masked_fill(send(is_masked, y.tokens.device), mask_id), y.layout)
    h = select(network.fill(y_observed, forward.encoder).output, is_masked)  # [M, D]
    smoothing = settings.label_smoothing if network.training else 0.0
    total = cross_entropy(h, network.embedding("output"), select(y.tokens, is_masked), smoothing)
    # This loss is a mean over the masked tokens. Beside a left-to-right decoder the update is
    # divided by all target tokens, so it is scaled up to their number.
    is_main_loss = network.network.decoder_input == "masked"
    tokens = len(h) if is_main_loss else len(y.tokens)
    return Loss(settings.weight * total * tokens / max(1, len(h)), tokens)


def length_loss(settings: LengthPrediction, forward: Forward) -> Loss:
    logits, candidates = forward.translator.lengths(forward.encoder)  # [B, C] each
    lengths = forward.batch.target.layout.real.sum(1)  # [B]
    nearest_class = (lengths - candidates[:, 0]).clamp(0, logits.shape[1] - 1)
    total = F.cross_entropy(logits, nearest_class, reduction="sum")
    return Loss(settings.weight * total, len(lengths))
