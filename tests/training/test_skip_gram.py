"""Skip-gram vectors."""

import numpy as np
import torch
import torch.nn.functional as F

from pbdmt.corpus.subwords.token_store import Sentences
from pbdmt.training.skip_gram import skip_gram


def test_skip_gram_brings_words_of_one_context_together():
    random = np.random.default_rng(0)
    topics = random.integers(2, size=(2000, 1))
    tokens = (10 * topics + random.integers(10, size=(2000, 6))).flatten()
    text = Sentences(tokens, np.arange(0, 12_001, 6), "")
    vectors = skip_gram(text, 20, 8, 200, torch.device("cpu"))
    vectors = F.normalize(vectors - vectors.mean(0))
    cosines = vectors @ vectors.T
    assert min(cosines[:10, :10].min(), cosines[10:, 10:].min()) > cosines[:10, 10:].max()
