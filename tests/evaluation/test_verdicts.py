"""What an interval says of a claim, and which rows may say anything."""

import math

import pytest

from pbdmt.evaluation.statistics.verdicts import improves_fast, outlasts_memory, verdict
from pbdmt.study.model_settings import Training
from pbdmt.training.optimiser import learning_rate


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("published", ["reproduced", "contradicted", "inconclusive"]),
        ("ours", ["holds", "fails", "undecided"]),
    ],
)
def test_only_a_published_claim_is_reproduced(source, words):
    assert [verdict(source, *test) for test in [(1, 0.04), (-1, 0.04), (1, 0.06)]] == words
    assert verdict(source, 1, None) == words[2]


@pytest.mark.parametrize(
    ("loss", "bleu", "fast"), [(3.6, 8.0, True), (3.1, 8.0, False), (3.6, 9.5, False)]
)
def test_a_model_improves_fast_if_both_loss_and_bleu_do(loss, bleu, fast):
    validations = [
        {"step": 200, "loss": 9.0, "bleu": 0.0},
        {"step": 300, "loss": loss, "bleu": bleu},
        {"step": 400, "loss": 3.0, "bleu": 10.0},
    ]
    assert improves_fast(validations) == fast


@pytest.mark.parametrize("weight_decay", [0, 0.05, 0.22, 0.26, 0.44])
def test_a_schedule_outlasts_its_memory_if_decay_leaves_under_a_tenth(weight_decay):
    training = Training(
        steps=2400, warmup=160, batch_tokens=1024, learning_rate=8e-3, weight_decay=weight_decay
    )
    left = math.prod(1 - weight_decay * learning_rate(training, step) for step in range(1, 2401))
    assert outlasts_memory(training.model_dump()) == (left < 0.1)
    assert not outlasts_memory(training.with_changes(decay="constant").model_dump())


def test_a_model_whose_bleu_is_still_zero_improves_fast_by_its_chrf():
    validations = [
        {"step": 30, "loss": 5.0, "bleu": 0.0, "chrf": 8.0},
        {"step": 40, "loss": 4.0, "bleu": 0.0, "chrf": 12.0},
    ]
    assert improves_fast(validations)
