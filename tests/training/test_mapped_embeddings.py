"""The rotation of word vectors into a model's embeddings."""

import torch
import torch.nn.functional as F

from pbdmt.training.mapped_embeddings import rotation


def test_procrustes_finds_a_hidden_rotation_from_a_few_seeds_by_refining():
    x, hidden = F.normalize(torch.randn(400, 12)), torch.linalg.qr(torch.randn(12, 12)).Q
    order = torch.randperm(400)
    y = F.normalize(x @ hidden + 0.03 * torch.randn(400, 12))[order]
    seeds = torch.stack([order[:14], torch.arange(14)])
    assert (rotation(x, y, seeds) - hidden).abs().max() < 0.03
