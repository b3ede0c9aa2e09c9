"""Which validated weights make the final model."""

import pytest
import tiny

from pbdmt.files.versioned import read_json
from pbdmt.study.choosing import has_stopped_improving
from pbdmt.study.model_settings import Training
from pbdmt.training.selection import selected_steps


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


@pytest.mark.parametrize(
    ("bleu", "select", "stops"), [(1, "last", False), (9, "last", True), (9, "chrf", False)]
)
def test_patience_goes_by_chrf_where_bleu_is_near_zero_or_chrf_selects(bleu, select, stops):
    validations = [{"step": n, "loss": 3, "bleu": bleu, "chrf": 10 + n} for n in (1, 2, 3)]
    settings = Training(steps=9, batch_tokens=1, learning_rate=1, patience=2, select=select)
    assert has_stopped_improving(validations, settings) == stops


def test_a_single_validation_gets_an_earlier_one_that_shows_the_pace_and_selects_nothing():
    project = tiny.project(translator={"training": {"steps": 8, "validations": 1}})
    metrics = read_json(tiny.build(project, tiny.TRANSFORMER)[tiny.TRANSFORMER] / "metrics.json")
    assert [figures["step"] for figures in metrics["validations"]] == [6, 8]
    settings = Training(steps=8, batch_tokens=1, learning_rate=1, validations=1, select="loss")
    assert selected_steps([{"step": 6, "loss": 1.0}, {"step": 8, "loss": 2.0}], settings) == [8]
