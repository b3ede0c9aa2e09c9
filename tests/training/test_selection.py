"""Which validated weights make the final model."""

import pytest

from pbdmt.study.model_settings import Training
from pbdmt.training.selection import has_stopped_improving, selected_steps


@pytest.mark.parametrize(
    ("select", "steps"), [("last", [3, 2]), ("loss", [2, 1]), ("bleu", [3, 1]), ("chrf", [1, 2])]
)
def test_the_best_step_comes_first_and_a_tie_goes_to_the_later(select, steps):
    validations = [
        {"step": 1, "loss": 2.0, "bleu": 9.0, "chrf": 30.0},
        {"step": 2, "loss": 2.0, "bleu": 5.0, "chrf": 20.0},
        {"step": 3, "loss": 3.0, "bleu": 9.0, "chrf": 10.0},
    ]
    settings = Training(
        steps=3, batch_tokens=1, learning_rate=1, validations=3, select=select, average=2
    )
    assert selected_steps(validations, settings) == steps


@pytest.mark.parametrize(
    ("losses", "bleus", "warmup", "stops"),
    [
        ([3, 2, 2, 2], [1, 5, 5, 4], 0, True),
        ([3, 2, 2, 2], [1, 5, 4, 6], 0, False),  # BLEU still rises
        ([4, 3, 2, 1], [0, 0, 0, 0], 0, False),  # BLEU has not begun to
        ([3, 4, 2, 3], [5, 4, 4, 4], 0, False),  # only the last brought nothing
        ([3, 4, 4, 4], [5, 4, 4, 4], 3, False),
    ],
)
def test_patience_runs_out_only_when_neither_figure_improves(losses, bleus, warmup, stops):
    validations = [
        {"step": step, "loss": loss, "bleu": bleu}
        for step, (loss, bleu) in enumerate(zip(losses, bleus, strict=True), 1)
    ]
    settings = Training(steps=9, batch_tokens=1, learning_rate=1, warmup=warmup, patience=2)
    assert has_stopped_improving(validations, settings) == stops
