"""Dropout."""

import pytest
import torch

from pbdmt.networks.dropout import dropout


def test_dropout_in_bf16_keeps_the_mean():
    """1 / 0.9 is not a bf16 number. Rounded first, it would shrink every state by 0.16%."""
    x = torch.rand(2**18).add(1).bfloat16()
    dropped = dropout(x, 0.1, training=True)
    kept = dropped != 0
    assert (dropped[kept].double() / x[kept].double()).mean() == pytest.approx(1 / 0.9, rel=3e-4)
