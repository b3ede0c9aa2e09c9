"""Skip-gram vectors with negative sampling (Mikolov et al. 2013)."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.corpus.subwords.token_store import Sentences, spans

SENTENCES = 256
"""The size of a batch."""
WINDOW = 3
"""A token's neighbours are at most this far from it, on either side."""
NEGATIVES_PER_NEIGHBOUR = 5
SHARED_NEGATIVES = 64
"""A batch draws so many negatives for all its tokens, and weighs them as if each had its own."""
NOISE_EXPONENT = 0.75
COUNTED_TOKENS = 10**7
"""The frequencies that negatives are drawn by come from the start of the text."""
LEARNING_RATE = 0.02


def _neighbour_loss(u: Tensor, v: Tensor, sentence: Tensor) -> Tensor:
    """Return -sum log sigmoid(u_i . v_j) over tokens i and their neighbours j. u, v are [N, D]."""
    total = u.new_zeros(())
    for distance in range(1, WINDOW + 1):
        in_one_sentence = sentence[:-distance] == sentence[distance:]
        for left, right in ((u, v), (v, u)):
            scores = (left[:-distance] * right[distance:]).sum(1)
            total = total + (F.softplus(-scores) * in_one_sentence).sum()
    return total


def skip_gram(text: Sentences, size: int, width: int, steps: int, device: torch.device) -> Tensor:
    """Learn a vector for each token of the vocabulary. The result is [size, width]."""
    random = np.random.default_rng(0)
    counts = np.bincount(text.tokens[:COUNTED_TOKENS], minlength=size)
    noise = torch.from_numpy(counts**NOISE_EXPONENT).to(device)
    centres = torch.randn(size, width, device=device).div_(width).requires_grad_()
    contexts = torch.randn(size, width, device=device).div_(width).requires_grad_()
    optimiser = torch.optim.Adam([centres, contexts], fused=True)
    for step in range(steps):
        lines = random.integers(len(text), size=SENTENCES)
        lengths = text.lengths(lines)
        ids = text.tokens[spans(text.offsets[lines], lengths)].astype(np.int64)
        tokens = torch.from_numpy(ids).to(device)  # [N]
        sentence = torch.from_numpy(np.repeat(np.arange(SENTENCES), lengths)).to(device)  # [N]

        u = F.embedding(tokens, centres)
        v = F.embedding(tokens, contexts)
        neighbour_loss = _neighbour_loss(u, v, sentence)
        negatives = contexts[noise.multinomial(SHARED_NEGATIVES, replacement=True)]
        negative_loss = F.softplus(u @ negatives.T).mean(1).sum()
        loss = neighbour_loss + NEGATIVES_PER_NEIGHBOUR * 2 * WINDOW * negative_loss

        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / steps)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return centres.detach()
