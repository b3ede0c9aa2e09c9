"""The chunked output loss and its gradient, against the softmax written plainly."""

from functools import partial

import pytest
import torch
import torch.nn.functional as F
from equations import assert_same

from pbdmt.objectives import loss_kernels
from pbdmt.objectives.output_loss import Softmax, Sparse, cross_entropy, soft_cross_entropy
from pbdmt.objectives.translation import divergences
from pbdmt.study.model_settings import TeacherCache
from pbdmt.training.teacher_cache import sparsify


def dense(q, size):
    return torch.zeros(len(q.ids), size, dtype=q.weights.dtype).scatter_add(1, q.ids, q.weights)


@pytest.fixture(params=["one chunk", "several chunks", "aligned as on a GPU"])
def h_and_e(request, monkeypatch):
    if "GPU" in request.param:
        monkeypatch.setitem(loss_kernels.ALIGNMENT, "cpu", 8)
    if request.param != "one chunk":
        monkeypatch.setattr(loss_kernels, "MIN_CHUNK_ROWS", 4)
        monkeypatch.setitem(loss_kernels.CHUNK_LOGITS, "cpu", 1)
    return [torch.randn(rows, 8, dtype=torch.double, requires_grad=True) for rows in (11, 20)]


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
@pytest.mark.parametrize("scale", [1, 300])
def test_hard_targets(h_and_e, smoothing, scale):
    h, e = h_and_e
    tokens = torch.randint(20, (11,))
    plain = F.cross_entropy(scale * h @ e.T, tokens, label_smoothing=smoothing, reduction="sum")
    assert_same(cross_entropy(scale * h, e, tokens, smoothing), plain, h_and_e)


def test_sparse_targets_with_repeated_ids(h_and_e):
    h, e = h_and_e
    q = Sparse(torch.randint(5, (11, 6)), torch.rand(11, 6, dtype=torch.double).softmax(1))
    assert_same(
        soft_cross_entropy(h, e, q), -(dense(q, 20) * (h @ e.T).log_softmax(1)).sum(), h_and_e
    )


def test_full_targets_from_a_teacher_of_another_width(h_and_e):
    h, e = h_and_e
    q = Softmax(torch.randn(11, 5).double(), torch.randn(20, 5).double())
    plain = -((q.states @ q.embedding.T).softmax(1) * (h @ e.T).log_softmax(1)).sum()
    assert_same(soft_cross_entropy(h, e, q), plain, h_and_e)


def r_drop_both_ways(h, e, tokens, dtype=None):
    """Our loss and the plain one, where rows 2t and 2t + 1 of H are the two passes."""
    with torch.autocast("cpu", dtype, enabled=dtype is not None):
        ours = cross_entropy(h, e, tokens, 0.1, partial(divergences, 2.5))
    log_p = (h @ e.T).log_softmax(1)
    first, second = log_p[::2], log_p[1::2]
    both = sum(
        F.kl_div(a, b, reduction="sum", log_target=True)
        for a, b in ((first, second), (second, first))
    )
    return ours, F.cross_entropy(log_p, tokens, label_smoothing=0.1, reduction="sum") + 2.5 * both


def test_r_drops_penalty(h_and_e):
    h, e = h_and_e
    assert_same(*r_drop_both_ways(h[:10], e, torch.randint(20, (10,))), h_and_e)


def assert_close_in_bf16(ours, plain, inputs):
    assert ours.item() == pytest.approx(plain.item(), rel=1e-3)
    gradients = [torch.autograd.grad(loss, inputs) for loss in (ours, plain)]
    for got, wanted in zip(*gradients, strict=True):
        assert (got - wanted).norm() < 0.01 * wanted.norm()


def test_r_drop_in_bf16_stays_close_to_fp32():
    twins = torch.randn(300, 32).repeat_interleave(2, 0)
    h = (twins + 0.2 * torch.randn(600, 32)).requires_grad_()
    e = (0.3 * torch.randn(500, 32)).requires_grad_()
    ours, plain = r_drop_both_ways(h, e, torch.randint(500, (600,)), torch.bfloat16)
    assert_close_in_bf16(ours, plain, (h, e))


def test_bf16_stays_close_to_fp32():
    h, e = torch.randn(600, 32, requires_grad=True), (0.3 * torch.randn(500, 32)).requires_grad_()
    q = sparsify((torch.randn(600, 500) * 3).softmax(1), TeacherCache())
    with torch.autocast("cpu", torch.bfloat16):
        ours = soft_cross_entropy(h, e, q)
    plain = -(dense(q, 500) * (h @ e.T).log_softmax(1)).sum()
    assert_close_in_bf16(ours, plain, (h, e))


@pytest.mark.parametrize(
    ("target", "lead"),
    [("token", 10.1), ("smoothed", 10.1), ("smoothed", 8.5), ("cache", 10.1), ("teacher", 10.1)],
)
def test_a_confident_models_gradient_in_bf16_is_as_exact_as_torchs(target, lead):
    """A lead of 10.1 over 499 other entries gives p = 0.98, and one of 8.5 gives 0.91."""
    e = F.normalize(torch.randn(500, 256))
    tokens = torch.randint(500, (300,))
    h = (lead + 0.1 * torch.randn(300, 1)) * e[tokens]
    teacher = Softmax(1.1 * h, e.clone())
    cache = Sparse(
        torch.stack([tokens.roll(1), tokens, tokens], 1),
        torch.tensor([[0.002, 0.499, 0.499]] * 300),
    )
    inputs = h.requires_grad_(), e.requires_grad_()
    smoothing = 0.1 if target == "smoothed" else 0
    q = (1 - smoothing) * F.one_hot(tokens, 500) + smoothing / 500
    q = {
        "cache": dense(cache, 500),
        "teacher": (teacher.states @ teacher.embedding.T).softmax(1),
    }.get(target, q)

    exact = F.cross_entropy(h @ e.T, q, reduction="sum")
    with torch.autocast("cpu", torch.bfloat16):
        if target == "teacher":  # its logits are rounded too
            q = (teacher.states @ teacher.embedding.T).float().softmax(1)
        torchs = F.cross_entropy((h @ e.T).float(), q, reduction="sum")
        if target in ("cache", "teacher"):
            ours = soft_cross_entropy(h, e, cache if target == "cache" else teacher)
        else:
            ours = cross_entropy(h, e, tokens, smoothing)
    gradients = [torch.autograd.grad(loss, inputs) for loss in (ours, torchs, exact)]
    for got, theirs, wanted in zip(*gradients, strict=True):
        assert (got - wanted).norm() < 1.1 * (theirs - wanted).norm()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("weights", [[0.9], [0.45, 0.3, 0.25], [0.1] * 10])
def test_16_bit_products_round_neither_the_target_nor_the_losss_weight(dtype, weights):
    """With H = 0, p is 1/256 exactly. A column of ones in E then shows the sum of p - q."""
    h = torch.zeros(50, 8, requires_grad=True)
    e = torch.ones(256, 8)
    q = Sparse(torch.randint(4, (50, len(weights))), torch.tensor([weights] * 50))
    with torch.autocast("cpu", dtype):
        loss = 0.3 * soft_cross_entropy(h, e, q)
    (gradient,) = torch.autograd.grad(loss, h)
    torch.testing.assert_close(gradient, torch.full_like(h, 0.3 * (1 - sum(weights))))


def test_a_smoothed_target_sums_to_1_in_bf16():
    """With E = 0, p is 1/256 exactly, and with H = 1 the gradient of E sums p - q over tokens."""
    h = torch.ones(64, 8)
    e = torch.zeros(256, 8, requires_grad=True)
    tokens = torch.randint(256, (64,))
    with torch.autocast("cpu", torch.bfloat16):
        ours = cross_entropy(h, e, tokens, 0.1)
    plain = F.cross_entropy(h @ e.T, tokens, label_smoothing=0.1, reduction="sum")
    assert_same(ours, plain, [e])
