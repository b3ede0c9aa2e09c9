"""Skip-gram vectors, and their rotation into a model's embeddings."""

import numpy as np
import torch
import torch.nn.functional as F

from pbdmt.corpus.token_store import Sentences
from pbdmt.training.mapped_embeddings import rotation, skip_gram


def test_procrustes_finds_a_hidden_rotation_from_a_few_seeds_by_refining():
    x, hidden = F.normalize(torch.randn(400, 12)), torch.linalg.qr(torch.randn(12, 12)).Q
    order = torch.randperm(400)
    y = F.normalize(x @ hidden + 0.03 * torch.randn(400, 12))[order]
    seeds = torch.stack([order[:14], torch.arange(14)])
    assert (rotation(x, y, seeds) - hidden).abs().max() < 0.03


def test_skip_gram_brings_words_of_one_context_together():
    random = np.random.default_rng(0)
    topics = random.integers(2, size=(2000, 1))
    tokens = (10 * topics + random.integers(10, size=(2000, 6))).flatten()
    text = Sentences(tokens, np.arange(0, 12_001, 6), "")
    vectors = skip_gram(text, 20, 8, 200, torch.device("cpu"))
    vectors = F.normalize(vectors - vectors.mean(0))
    cosines = vectors @ vectors.T
    assert min(cosines[:10, :10].min(), cosines[10:, 10:].min()) > cosines[:10, 10:].max()
