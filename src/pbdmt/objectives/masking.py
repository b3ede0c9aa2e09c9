"""BERT's masked language model loss (Devlin et al. 2019)."""

from dataclasses import replace

import torch
from torch import Tensor

from pbdmt.corpus.vocabulary import MASK, Vocabulary
from pbdmt.hardware import send
from pbdmt.networks.bert import Bert
from pbdmt.networks.packing import select
from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import cross_entropy
from pbdmt.objectives.self_distillation import choose_targets
from pbdmt.study.objectives import Masking


def corrupt(tokens: Tensor, chosen: Tensor, vocabulary: Vocabulary) -> Tensor:
    """Of the chosen tokens, 80% become a mask and 10% any token of text. The rest stay."""
    draws, text = torch.rand(len(chosen)), torch.from_numpy(vocabulary.text_ids)
    others = torch.where(
        draws < 0.8, vocabulary.special(MASK), text[torch.randint(len(text), draws.shape)]
    )
    return torch.where(
        send(chosen & (draws < 0.9), tokens.device), send(others, tokens.device), tokens
    )


def masking_loss(settings: Masking, forward: Forward) -> Loss:
    model, batch = forward.model, forward.batch
    assert isinstance(model.network, Bert)
    text = batch.as_text(model.config.languages)
    words = text.in_source.masked_scatter(text.in_source, model.words(batch.source))
    words = words.masked_scatter(~text.in_source, model.words(batch.target))
    chosen = choose_targets(words, settings.mask_ratio)
    h = model.network.states(replace(text, tokens=corrupt(text.tokens, chosen, model.source)))
    total = cross_entropy(select(h, chosen), model.network.embedding, select(text.tokens, chosen))
    return Loss(total, int(chosen.sum()))
