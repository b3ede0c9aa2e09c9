"""AdamW, Muon and the learning-rate schedules."""

import pytest
import tiny
import torch

from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.study.model_settings import Training
from pbdmt.training.optimiser import Optimiser, learning_rate, orthogonalise


@pytest.mark.parametrize(
    ("decay", "rates"),
    [
        ("linear", [0.5, 1, 0.75, 0.5, 0.25]),
        ("inverse_sqrt", [0.5, 1, (2 / 3) ** 0.5, 0.5**0.5, 0.4**0.5]),
        ("constant", [0.5, 1, 1, 1, 1]),
    ],
)
def test_schedules(decay, rates):
    settings = Training(steps=5, batch_tokens=1, learning_rate=1, warmup=2, decay=decay)
    assert [learning_rate(settings, step) for step in range(1, 6)] == pytest.approx(rates)


@pytest.mark.parametrize(("kind", "tolerance"), [("adamw", 1e-6), ("muon", 1e-3)])
def test_the_optimiser_equals_torchs(kind, tolerance):
    """torch's Muon works in bf16, hence its tolerance; three steps move a weight by about 0.005."""
    ours, theirs = EncoderDecoder(tiny.network(), 30), EncoderDecoder(tiny.network(), 30)
    theirs.load_state_dict(ours.state_dict())
    settings = Training(
        steps=3, batch_tokens=1, learning_rate=0.01, optimiser=kind, weight_decay=0.5
    )
    named = dict(theirs.named_parameters())
    hidden = [
        n for n, p in named.items() if kind == "muon" and p.ndim == 2 and "embeddings" not in n
    ]
    groups = [
        {"params": [p], "weight_decay": 0.5 if p.ndim == 2 else 0.0}
        for n, p in named.items()
        if n not in hidden
    ]
    plain = [torch.optim.AdamW(groups, lr=0.01, betas=(0.9, 0.98))]
    if hidden:
        plain.append(
            torch.optim.Muon(
                [named[n] for n in hidden],
                lr=0.01,
                weight_decay=0.5,
                adjust_lr_fn="match_rms_adamw",
            )
        )
    optimiser = Optimiser(ours, settings, torch.float32)
    for scale in (1e-3, 1, 1e-2):  # the second is clipped
        for own, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            other.grad = scale * torch.randn_like(other)
            own.grad = 7 * other.grad
        norm = torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1.0)
        assert optimiser.step(0.01, tokens=7) == pytest.approx(float(norm), rel=1e-5)
        for other in plain:
            other.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=tolerance, rtol=0)


def test_orthogonalising_flattens_the_singular_values():
    values = torch.linalg.svdvals(
        orthogonalise(torch.randn(3, 16, 40) * torch.logspace(0, 1, 16)[:, None])
    )
    assert 0.6 < values.min() < values.max() < 1.25


def test_orthogonalising_drops_a_dead_units_subnormal_momentum_and_nothing_else():
    momentum = torch.randn(3, 16, 40) * torch.logspace(-4, -10, 40)
    momentum[..., -10:] = 1e-41
    update = orthogonalise(momentum)
    assert not update[..., -10:].any()
    assert update[..., :-10].all()
