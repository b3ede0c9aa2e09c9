"""Attention."""

import pytest
import tiny
import torch
import torch.nn.functional as F

from pbdmt.networks.attention import attend, attend_from_beam
from pbdmt.networks.packing import Packed


@pytest.mark.parametrize("beam", [1, 5])
def test_both_kinds_of_attention_on_a_cpu_equal_torchs(beam):
    q = torch.randn(3, 2, beam, 8)
    k, v = torch.randn(2, 3, 2, 7, 8)
    mask = Packed.of(tiny.sentences([7, 1, 4])).layout.keys
    plain = F.scaled_dot_product_attention(q, k, v, mask)
    torch.testing.assert_close(attend(q, k, v, mask), plain)
    torch.testing.assert_close(attend_from_beam(q, k, v, mask), plain)
