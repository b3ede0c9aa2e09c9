"""Best-path decoding."""

import numpy as np
import torch
from equations import load

from pbdmt.decoding import ctc


def test_ctc_merges_repeats_and_then_drops_blanks(whole, monkeypatch):
    model, examples = load(whole, "fully-nat-en-qaa")
    source, blank = examples.batch(np.array([0])).source, model.target.ids["<blank>"]
    path = [blank, 20, 20, blank, 20, 21, 21] + [blank] * (3 * len(source.tokens) - 7)
    monkeypatch.setattr(
        ctc, "likeliest_tokens", lambda *_, **__: (torch.zeros(len(path)), torch.tensor(path))
    )
    assert [each.tokens for (each,) in ctc.ctc_best_path(model, source)] == [[20, 20, 21]]
