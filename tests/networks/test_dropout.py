"""Dropout."""

import pytest
import torch

from pbdmt.networks.dropout import dropout


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_independently_and_keeps_the_mean(rate):
    masks = torch.stack([dropout(torch.ones(50, 40), rate, training=True) for _ in range(500)])
    assert masks.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    assert float((masks == 0).float().mean()) == pytest.approx(rate, abs=0.003)
    assert (masks.mean(0) - 1).abs().max() < 0.25  # no element is favoured
    for pair in ((masks[1:], masks[:-1]), (masks[..., 1:], masks[..., :-1])):
        assert abs(torch.corrcoef(torch.stack(pair).flatten(1))[0, 1]) < 0.01
    assert dropout(masks, rate, training=False) is masks


def test_dropout_in_bf16_keeps_the_mean():
    """1 / 0.9 is not a bf16 number. Rounded first, it would shrink every state by 0.16%."""
    x = torch.rand(2**18).add(1).bfloat16()
    dropped = dropout(x, 0.1, training=True)
    kept = dropped != 0
    assert (dropped[kept].double() / x[kept].double()).mean() == pytest.approx(1 / 0.9, rel=3e-4)
