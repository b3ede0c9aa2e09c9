"""The likeliest token at each position, for the decoders that write all positions at once."""

import torch
from torch import Tensor

from pbdmt.corpus.subwords.vocabulary import EOS
from pbdmt.networks.stored import Model

ROWS_AT_ONCE = 512
"""It bounds the memory that the logits take."""


def likeliest_tokens(model: Model, h: Tensor, allowed: int | None = None) -> tuple[Tensor, Tensor]:
    """Return the highest log-probability at each state of h [N, D], and its token.

    Of the special tokens, only `allowed` may be chosen.
    """
    banned = [token for token in (*model.target.reserved, EOS) if token != allowed]
    embedding = model.translator.embedding("output")
    exact = torch.promote_types(h.dtype, torch.float32)
    log_probabilities = []
    tokens = []
    for states in h.split(ROWS_AT_ONCE):
        log_p = (states @ embedding.T).log_softmax(1, dtype=exact)  # [rows, V]
        log_p[:, banned] = -torch.inf
        best = log_p.max(1)
        log_probabilities.append(best.values)
        tokens.append(best.indices)
    return torch.cat(log_probabilities), torch.cat(tokens)
