"""The plan's estimates, against torch's counts and the recorded runs."""

import re

import pytest
import tiny
import torch
from torch.utils.flop_counter import FlopCounterMode

from pbdmt.files.versioned import read_json
from pbdmt.networks import products
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.masked_lm import MaskedLM
from pbdmt.objectives.base import TrainingProgress
from pbdmt.study.specs import costs
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.public_models import TrimmedVocabularySpec
from pbdmt.training.process_group import ProcessGroup
from pbdmt.training.trainer import Trainer
from pbdmt.workflow.project import Project


@pytest.fixture(scope="module")
def paper():
    return Project.load({"study": "paper"}).plan


def test_networks_have_the_right_number_of_parameters(paper):
    def count(network):
        return sum(weight.numel() for weight in network.parameters())

    with torch.device("meta"):
        changes = {"norm": "post", "positions": "learned", "embedding_norm": False}
        # mRASP's released model, whose two tables of positions each have two unused rows more.
        assert (
            count(EncoderDecoder(paper.specs["mrasp-parent"].network.with_changes(changes), 64_871))
            == 243_313_664 - 4 * 1024
        )
        for name in ("pbd-mt", "pbd-mt-parent", "mask-predict-en-de", "fully-nat-en-de"):
            spec = paper.specs[name]
            assert count(EncoderDecoder(spec.network, 64_873)) == costs.parameters(spec)
        lm = paper.specs["lm"]
        assert count(MaskedLM(lm.network, 64_873, 36, 0)) == costs.parameters(lm)


def test_estimates_agree_with_the_recorded_runs():
    plan, checked = Project.load({"study": "multi30k"}).plan, set()
    for path in (tiny.ROOT / "results/recorded/multi30k/runs").glob("*/*.json"):
        for name, facts in read_json(path)["made_from"].items():
            spec, current = plan.specs.get(name), plan.keys.get(name) == facts["key"]
            if current and isinstance(spec, ModelSpec) and spec.toolkit == "pbdmt":
                estimate = costs.cost(plan.specs[name])
                # How many pieces a trimmed vocabulary keeps is not known before it is made.
                is_trimmed = isinstance(
                    plan.specs[spec.vocabularies["target"]], TrimmedVocabularySpec
                )
                parameters = facts["metrics"]["parameters"]
                assert estimate.parameters == pytest.approx(
                    parameters, rel=0.1 if is_trimmed else 0
                )
                # A model that adopts a trial repeats its metrics. The trial has the cost.
                trained = 0 if spec.adopts_trial else facts["metrics"]["tokens"]
                slack = 0.15 if name == "csp" else 0.12  # its noise lengthens sources
                if re.search(r"-[13]00-", name):  # so few pairs leave their batches half empty
                    assert trained < estimate.tokens < 2 * trained
                else:
                    assert estimate.tokens == pytest.approx(trained, rel=slack)
                checked.add(name)
    assert len(checked) >= 6


@pytest.mark.parametrize(
    "name",
    [
        "lm",
        "pbd-mt",
        "cbbgca-en-qaa",
        "multi-300k-en-qaa",
        "pbd-nat-en-qaa",
        "partial-50-en-qaa",
        "mbart",
    ],
)
def test_estimated_flops_agree_with_torchs_count(whole, name, monkeypatch):
    monkeypatch.setattr(costs, "SENTENCE_TOKENS", 40)
    monkeypatch.setattr(products, "_mkl_is_slow", lambda: False)  # torch counts no oneDNN product
    spec = whole.plan.specs[name]
    if name == "pbd-mt":  # as in the batch, all its examples are then taught
        spec = spec.with_changes({"data": [data for data in spec.data if data.parallel]})
    trainer = Trainer(spec, whole.store, ProcessGroup(torch.device("cpu")))
    batch = trainer.examples.heaviest(2000)
    with FlopCounterMode(display=False) as counter:
        trainer.backward(trainer.alone, batch, TrainingProgress(), 1.0)
    counted = counter.get_total_flops() / (len(batch.source.tokens) + len(batch.target.tokens))
    assert costs.flops_per_token(spec) == pytest.approx(counted, rel=0.2)
