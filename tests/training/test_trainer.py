"""One update."""

from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
from tiny import LM, PBD, TRANSFORMER
from training.helpers import NO_DROPOUT, gradient, make_trainer

from pbdmt import PbdmtError
from pbdmt.batching.order import every_batch
from pbdmt.corpus.subwords.vocabulary import Vocabulary
from pbdmt.networks.stored import Model
from pbdmt.training.execution import Execution
from pbdmt.training.process_group import ProcessGroup
from pbdmt.training.trainer import Trainer


def test_accumulating_equals_one_large_batch(built):
    found = []
    for groups in ([np.arange(12)], [np.arange(2), np.arange(2, 12)]):
        trainer = make_trainer("cpu", built, PBD, network=NO_DROPOUT, training={"clip_norm": 0})
        losses, norm, *_ = trainer.update(
            1, [trainer.examples.batch(group) for group in groups], 0.01
        )
        found.append(
            (losses, norm, {n: t for n, t in trainer.optimiser.state.items() if n.endswith("mean")})
        )
    torch.testing.assert_close(*found, rtol=1e-4, atol=1e-6)


def test_recomputing_changes_no_gradient(whole):
    calls = []
    plain = make_trainer("cpu", whole, "pbd-mt")
    other = make_trainer("cpu", whole, "pbd-mt", Execution(recompute=True))
    other.model.network.decoder.layers[0].self_attention.register_forward_hook(
        lambda *_: calls.append(1)
    )
    torch.testing.assert_close(gradient(other), gradient(plain))
    assert len(calls) == 2


def test_the_heaviest_batch_comes_first_and_covers_both_sides(monkeypatch):
    Path("en").write_text("".join(f"a {n}\n" for n in range(1000)) + "b\n")
    Path("qaa").write_text("".join(f"c {n}\n" for n in range(1000)) + "d e " * 60 + "\n")
    corpora = {"train": {"generated": None, "files": {"en": "en", "qaa": "qaa"}}}
    project = tiny.project(corpora=corpora, cleaning={"max_ratio": 99})
    spec = project.plan.specs[TRANSFORMER]
    store = tiny.build(project, *project.plan.named[TRANSFORMER].inputs)
    examples = Trainer(spec, store, ProcessGroup(torch.device("cpu"))).examples
    heaviest = examples.heaviest(200)
    for batch in every_batch(examples, 200):
        for real, made_up in ((batch.source, heaviest.source), (batch.target, heaviest.target)):
            assert real.layout.real.numel() <= len(made_up.tokens)
            assert real.layout.real.shape[1] <= made_up.layout.real.shape[1]

    def full(trainer, module, batch, *_, **__):
        assert len(batch.target.tokens) == len(heaviest.target.tokens)
        raise torch.OutOfMemoryError

    monkeypatch.setattr(Trainer, "backward", full)
    with pytest.raises(PbdmtError, match="recompute=true"):
        tiny.build(project, tiny.TRANSFORMER)


@pytest.mark.parametrize(
    "reorder", [lambda tokens: tokens[:-5], lambda tokens: tokens[:9] + tokens[:8:-1]]
)
@pytest.mark.parametrize("role", ["teacher", "parent"])
def test_another_vocabulary_is_refused_even_at_the_same_size(built, reorder, role):
    name = LM if role == "teacher" else TRANSFORMER
    original = Model.load(built.store[name])
    other = Vocabulary(reorder(original.source.tokens), original.source.segmenter)
    Model.new(original.config, other, other).save(Path.cwd())
    spec = built.plan.specs[PBD].with_changes(
        {"initialise": [{"model": name}]} if role == "parent" else {}
    )
    with pytest.raises(PbdmtError, match="ids mean different tokens"):
        Trainer(spec, {**built.store, name: Path.cwd()}, ProcessGroup(torch.device("cpu")))
