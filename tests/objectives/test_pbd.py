"""Each loss, and its gradient, against the paper's equation written plainly."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from equations import assert_same, load
from tiny import LM, PBD, TRANSFORMER, project

from pbdmt import PbdmtError
from pbdmt.batching.examples import Examples
from pbdmt.corpus.subwords.vocabulary import EOS
from pbdmt.networks.stored import Model
from pbdmt.objectives.base import Forward
from pbdmt.objectives.pbd import pbd_loss
from pbdmt.objectives.self_distillation import choose_targets, pretraining_loss
from pbdmt.objectives.teachers import CachedTeacher, ExactTeacher
from pbdmt.objectives.translation import translation_loss
from pbdmt.study.model_settings import TeacherCache
from pbdmt.study.objectives.pbd import BidirectionalDistillation
from pbdmt.study.objectives.translation import CrossEntropy
from pbdmt.study.specs.teachers import TeacherCacheSpec
from pbdmt.training.teacher_cache import cache_teacher, sparsify


def dense(q, size):
    return torch.zeros(len(q.ids), size, dtype=q.weights.dtype).scatter_add(1, q.ids, q.weights)


def test_pretraining_loss_is_equations_1_to_7(built):
    model, examples = load(built, LM)
    lm, text = model.network, examples.batch(np.arange(3)).as_text(model.config.languages)
    is_target = choose_targets(text.tokens >= 0, 0.2)
    real, masks = lm.hidden(text, is_target)
    plain = 0
    for i, mask in zip(is_target.nonzero().flatten(), masks, strict=True):
        p_theta = (lm.embedding @ F.gelu(lm.theta.weight @ mask + lm.theta.bias)).softmax(0)
        p_omega = (lm.embedding @ F.gelu(lm.omega.weight @ real[i] + lm.omega.bias)).softmax(0)
        plain += 0.5 * -(p_theta.detach() * p_omega.log()).sum() - p_theta[text.tokens[i]].log()
    assert_same(pretraining_loss(lm, text, is_target, 0.5), plain, lm.parameters())


def test_every_position_is_masked_at_the_rate():
    chosen = torch.stack([choose_targets(torch.ones(50, dtype=bool), 0.2) for _ in range(2000)])
    assert chosen.sum(1).unique().tolist() == [10]
    assert (chosen.float().mean(0) - 0.2).abs().max() < 0.04
    assert choose_targets(torch.tensor([True]), 0.2).tolist() == [True]


def test_translation_loss_is_smoothed_in_training_only(built):
    model, examples = load(built, TRANSFORMER)
    forward = Forward(model, examples.batch(np.arange(3)))
    logits = forward.decoder.output @ model.network.embedding("output").T
    for training, smoothing in ((True, 0.1), (False, 0.0)):
        model.network.train(training)
        plain = F.cross_entropy(
            logits, forward.batch.target.tokens, label_smoothing=smoothing, reduction="sum"
        )
        assert_same(
            translation_loss(CrossEntropy(), forward).total, plain, model.network.parameters()
        )


def state_after(stack, layer, run):
    """A layer's output, caught as the network runs."""
    caught = []
    hook = stack.layers[layer].register_forward_hook(lambda _, __, output: caught.append(output))
    run()
    hook.remove()
    return caught[0]


@pytest.mark.parametrize("stack", ["encoder", "decoder"])
@pytest.mark.parametrize(
    ("layer", "index", "normalise"), [(1, 0, False), (-2, 0, True), (2, 1, False)]
)
def test_pbd_loss_is_equations_8_to_11(built, stack, layer, index, normalise):
    """Written a token at a time. The decoder is given y_<t only, and meets the row for y_t."""
    (student, examples), (teacher, _) = load(built, PBD), load(built, LM)
    network, lm, plain = student.network, teacher.network, 0
    for number in range(2):
        one = examples.batch(np.array([number]))
        x, y = one.source.tokens, one.target.tokens
        p_omega = (
            (lm.one_pass(one.as_text(teacher.config.languages)) @ lm.embedding.T)
            .softmax(1)
            .detach()
        )
        source = network.encode(one.source)
        if stack == "encoder":
            states = state_after(network.encoder, index, lambda one=one: network.encode(one.source))
            rows = zip(states, p_omega[: len(x)], strict=True)
        else:
            rows = []
            for t in range(len(y)):
                # EOS stands where y_t was, so this pass cannot have seen y_t.
                prefix = type(one.target).of([[*y[:t].tolist(), EOS]])
                states = state_after(
                    network.decoder, index, lambda p=prefix, s=source: network.decode(p, s)
                )
                rows.append((states[-1], p_omega[len(x) + t]))
        for h, p in rows:
            h = (h - h.mean()) / (h.var(correction=0) + 1e-5).sqrt() if normalise else h
            plain -= (p * (network.embeddings["shared"] @ h).log_softmax(0)).sum()

    settings = BidirectionalDistillation(
        stack=stack, teacher=LM, layer=layer, normalise=normalise, weight=2
    )
    ours = pbd_loss(settings, ExactTeacher(teacher), Forward(student, examples.batch(np.arange(2))))
    assert_same(ours.total, 2 * plain, network.parameters())


def test_the_teacher_gets_no_gradient(built):
    (student, examples), (teacher, _) = load(built, PBD), load(built, LM)
    settings = built.plan.specs[PBD].objectives["decoder_pbd"]
    pbd_loss(
        settings, ExactTeacher(teacher), Forward(student, examples.batch(np.arange(4)))
    ).total.backward()
    assert all(weight.grad is None for weight in teacher.network.parameters())
    assert student.network.embeddings["shared"].grad.abs().sum() > 0


def test_pbd_changes_the_weights_and_adds_none(built):
    plain, pbd = (Model.load(built.store[name]).network.state_dict() for name in (TRANSFORMER, PBD))
    assert {name: w.shape for name, w in plain.items()} == {
        name: w.shape for name, w in pbd.items()
    }
    assert not torch.equal(plain["embeddings.shared"], pbd["embeddings.shared"])


def test_sampling_is_unbiased_and_top_k_is_not():
    p = (2 * torch.randn(1, 100)).softmax(1)
    sampled, top = (
        dense(sparsify(p.expand(20_000, -1), TeacherCache(method=m, entries=8)), 100)
        for m in ("sample", "top_k")
    )
    torch.testing.assert_close(sampled.sum(1), torch.ones(20_000))
    assert (sampled - p).abs().max() < 1 / 8
    assert (sampled.mean(0) - p).abs().max() < 0.002
    assert (top.mean(0) - p).abs().max() > 0.02


@pytest.mark.parametrize(
    ("method", "entries", "tolerance"), [("top_k", 10_000, 0.003), ("sample", 64, 0.02)]
)
def test_the_cache_holds_each_tokens_own_row(built, tmp_path, method, entries, tolerance):
    teacher = Model.load(built.store[LM])
    teacher.network.omega.weight.data *= 3  # sharpen it, so that a wrong row would show
    teacher.save(tmp_path)
    data = built.plan.specs[PBD].data[0]
    both_ways = (data, data.with_changes({"languages": data.languages[::-1]}))
    spec = TeacherCacheSpec(
        teacher=LM, data=both_ways, cache=TeacherCache(method=method, entries=entries)
    )
    (out := tmp_path / "cache").mkdir()
    cache_teacher(spec, {**built.store, LM: tmp_path}, out)
    batch = Examples(both_ways, built.store, teacher).batch(np.array([250, 3, 77, 301]))
    for cached, exact in zip(CachedTeacher(out)(batch), ExactTeacher(teacher)(batch), strict=True):
        p = (exact.states @ exact.embedding.T).softmax(1)
        error = (dense(cached, p.shape[1]) - p).abs()
        assert (error < tolerance + 0.1 * p).all()
        assert not ((dense(cached, p.shape[1]).roll(1, 0) - p).abs() < tolerance + 0.1 * p).all()


@pytest.mark.parametrize("method", [None, "top_k"])
def test_a_temperature_divides_the_teachers_logits(built, method):
    student, examples = load(built, PBD)
    lm, _ = load(built, LM)
    forward = Forward(student, examples.batch(np.arange(3)))
    exact, _ = ExactTeacher(lm)(forward.batch)
    logits = exact.states @ exact.embedding.T
    taught = exact
    if method:
        taught = sparsify(logits.softmax(1), TeacherCache(method=method, entries=10))
        logits = logits.masked_fill(dense(taught, logits.shape[1]) == 0, -torch.inf)
    settings = BidirectionalDistillation(stack="encoder", teacher="lm", layer=1, temperature=2.5)
    student_logits = forward.encoder.layers[0] @ student.network.embedding("source").T
    plain = F.cross_entropy(student_logits, (logits / 2.5).softmax(1), reduction="sum")
    loss = pbd_loss(settings, lambda _: (taught, None), forward)
    assert loss.total.item() == pytest.approx(plain.item(), rel=1e-5)


def test_a_sampled_cache_takes_no_temperature():
    with pytest.raises(PbdmtError, match=r"Set distillation\.cache\.method to top_k"):
        project(distillation={"temperature": 2, "cache": {"method": "sample"}})
