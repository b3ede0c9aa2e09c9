"""Which validated weights make the final model."""

import pytest

from pbdmt.study.recipes import Training
from pbdmt.training.selection import selected_steps


@pytest.mark.parametrize(
    ("select", "steps"), [("last", [3, 2]), ("loss", [2, 1]), ("bleu", [3, 1])]
)
def test_the_best_step_comes_first_and_a_tie_goes_to_the_later(select, steps):
    validations = [
        {"step": 1, "loss": 2.0, "bleu": 9.0},
        {"step": 2, "loss": 2.0, "bleu": 5.0},
        {"step": 3, "loss": 3.0, "bleu": 9.0},
    ]
    settings = Training(
        steps=3, batch_tokens=1, learning_rate=1, validations=3, select=select, average=2
    )
    assert selected_steps(validations, settings) == steps
