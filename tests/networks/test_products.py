"""A CPU's padded products. tests/training/test_fast_paths.py tries them in a whole model."""

import pytest
import torch
import torch.nn.functional as F

from pbdmt.hardware import autocast
from pbdmt.networks import products


@pytest.mark.parametrize("rows", [1, 64, 70])
@pytest.mark.parametrize("with_gradient", [True, False])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_padded_linear_layer_equals_torchs(monkeypatch, rows, with_gradient, dtype):
    monkeypatch.setattr(products, "FEWEST_MULTIPLICATIONS", 1)
    monkeypatch.setattr(products, "_mkl_is_slow", lambda: True)
    layer = products.Linear(16, 24)
    x = torch.randn(rows, 16)
    with torch.set_grad_enabled(with_gradient), autocast(x.device, dtype):
        torch.testing.assert_close(layer(x), F.linear(x, layer.weight, layer.bias))
