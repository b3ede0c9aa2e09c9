"""BERT's masked language model loss (Devlin et al. 2019)."""

from dataclasses import replace

import torch
from torch import Tensor

from pbdmt.corpus.subwords.vocabulary import MASK, Vocabulary
from pbdmt.hardware import send
from pbdmt.networks.masked_lm import Bert
from pbdmt.networks.packing import select
from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import cross_entropy
from pbdmt.objectives.self_distillation import choose_targets
from pbdmt.study.objectives.language_models import Masking


def corrupt(tokens: Tensor, chosen: Tensor, vocabulary: Vocabulary) -> Tensor:
    """Of the chosen tokens, 80% become a mask and 10% any token of text. The rest stay."""
    draws = torch.rand(len(chosen))
    text_ids = torch.from_numpy(vocabulary.text_ids)
    random_tokens = text_ids[torch.randint(len(text_ids), draws.shape)]
    stand_ins = torch.where(draws < 0.8, vocabulary.special(MASK), random_tokens)
    is_replaced = chosen & (draws < 0.9)
    return torch.where(send(is_replaced, tokens.device), send(stand_ins, tokens.device), tokens)


def masking_loss(settings: Masking, forward: Forward) -> Loss:
    model = forward.model
    batch = forward.batch
    assert isinstance(model.network, Bert)
    text = batch.as_text(model.config.languages)
    is_word = torch.zeros_like(text.in_source)  # [N]; tags and end marks are never masked
    is_word[text.in_source] = model.words(batch.source)
    is_word[~text.in_source] = model.words(batch.target)
    chosen = choose_targets(is_word, settings.mask_ratio)
    corrupted = replace(text, tokens=corrupt(text.tokens, chosen, model.source))
    h = select(model.network.states(corrupted), chosen)  # [M, D]
    total = cross_entropy(h, model.network.embedding, select(text.tokens, chosen))
    return Loss(total, int(chosen.sum()))
