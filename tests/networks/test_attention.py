"""Attention."""

import pytest
import tiny
import torch
import torch.nn.functional as F

from pbdmt.networks import attention
from pbdmt.networks.attention import attend
from pbdmt.networks.packing import Packed

MASKS = {
    "padding": Packed.of(tiny.sentences([7, 1, 4])).layout.keys,
    "causal": torch.ones(5, 7, dtype=torch.bool).tril(),
    "its own": torch.ones(3, 1, 5, 7, dtype=torch.bool).triu(),
}


def output_and_gradients(function, dtype):
    torch.manual_seed(0)
    q, k, v = (torch.randn(3, 2, length, 8).to(dtype).requires_grad_() for length in (5, 7, 7))
    d_output = torch.randn(3, 2, 5, 8).to(dtype)
    output = function(q, k, v)
    return output, *torch.autograd.grad(output, (q, k, v), d_output)


@pytest.mark.parametrize("mask", MASKS.values(), ids=MASKS)
@pytest.mark.parametrize(("dtype", "rounding"), [(torch.float32, 1e-5), (torch.bfloat16, 0.03)])
def test_attention_on_a_cpu_equals_torchs_and_so_does_its_gradient(mask, dtype, rounding):
    found = output_and_gradients(lambda *qkv: attend(*qkv, mask), dtype)
    wanted = output_and_gradients(lambda *qkv: F.scaled_dot_product_attention(*qkv, mask), dtype)
    torch.testing.assert_close(found, wanted, atol=rounding, rtol=rounding)


def test_dropped_weights_pass_no_gradient(monkeypatch):
    kept = 2.0 * (torch.rand(7, 3, 2, 5) < 0.5)  # [K, B, H, Q]
    monkeypatch.setattr(attention, "dropout", lambda *_, **__: kept)
    mask = MASKS["padding"]

    def plain(q, k, v):
        scores = (q @ k.mT / 8**0.5).masked_fill(~mask, -torch.inf)
        return (scores.softmax(-1) * kept.movedim(0, -1)) @ v

    found = output_and_gradients(lambda *qkv: attend(*qkv, mask, 0.5), torch.float32)
    torch.testing.assert_close(found, output_and_gradients(plain, torch.float32))
