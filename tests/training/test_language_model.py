"""Self-distillation, after real pretraining on the demo's monolingual text."""

import contextlib

import numpy as np
import pytest
import tiny
import torch

from pbdmt.batching.examples import Examples
from pbdmt.files.versioned import read_json
from pbdmt.networks.stored import Model
from pbdmt.training.loop import train

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def pretrained(demo, tmp_path_factory):
    spec, folder = demo.project.plan.specs[tiny.LM], tmp_path_factory.mktemp("lm")
    english = {
        role: [data.with_changes({"languages": ["en"]}) for data in getattr(spec, role)]
        for role in ("data", "dev")
    }
    spec = spec.with_changes({**english, "training": {"steps": 700, "validations": 1}})
    with contextlib.chdir(folder):
        train(spec, demo.store, folder / "lm", folder / "resume", folder / "curves")
    model = Model.load(folder / "lm")
    return (
        model,
        Examples(spec.dev, demo.store, model),
        read_json(folder / "lm" / "metrics.json")["dev"],
    )


@torch.no_grad()
def both_ways(model, examples):
    """The tokens of 48 sentences, P_Omega from one pass, and P_Theta from masking each in turn."""
    lm, tokens, one_pass, in_turn = model.network, [], [], []
    for number in np.linspace(0, len(examples) - 1, 48, dtype=int):
        text = examples.batch(np.array([number])).as_text(["en"])
        tokens.append(text.tokens)
        one_pass.append(lm.one_pass(text))
        in_turn += [
            lm.masked_pass(text, only)[0] for only in torch.eye(len(text.tokens), dtype=torch.bool)
        ]
    return torch.cat(tokens), *(
        (torch.cat(h) @ lm.embedding.T).softmax(1) for h in (one_pass, in_turn)
    )


def test_one_pass_is_close_to_masking_in_turn_and_far_from_a_copy(pretrained):
    model, examples, logged = pretrained
    tokens, one_pass, in_turn = both_ways(model, examples)
    ambiguous = in_turn.amax(1) < 0.5
    assert ambiguous.sum() > 50

    def distance(p, q):  # total variation: 0 if equal, 1 if disjoint
        return float((p - q)[ambiguous].abs().sum(1).mean() / 2)

    assert distance(one_pass, in_turn) < 0.25
    assert distance(one_pass, torch.eye(one_pass.shape[1])[tokens]) > 0.75
    assert distance(one_pass, in_turn.mean(0)) > 0.6  # nor is it just word frequencies

    divergence = (in_turn * (in_turn.log() - one_pass.log())).sum(1).mean()
    assert logged["divergence"] == pytest.approx(float(divergence), abs=1e-3)
    for name, p in (("one_pass", one_pass), ("masked", in_turn)):
        log_loss = -p[range(len(tokens)), tokens].log().mean()
        assert logged[f"{name}_log_loss"] == pytest.approx(float(log_loss), abs=1e-3)


def test_the_lm_learns_what_the_grammar_fixes(pretrained):
    model, examples, logged = pretrained
    tokens, one_pass, _ = both_ways(model, examples)
    assert logged["masked_log_loss"] < 2.0  # word frequencies alone give over 4
    assert one_pass[tokens == (index := model.source.ids["▁not"]), index].mean() > 0.8
