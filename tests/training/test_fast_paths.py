"""The fast paths against the plain ones, as far as a CPU and the meta device can check them."""

from functools import partial

import numpy as np
import pytest
import tiny
import torch
import torch.nn.functional as F
from training.helpers import NO_DROPOUT, loss_and_gradient, make_trainer

from pbdmt import Translator
from pbdmt.decoding import incremental
from pbdmt.networks import products
from pbdmt.networks.layers import Attention
from pbdmt.objectives import loss_kernels, output_loss
from pbdmt.training.execution import Execution


def trainer(built, how=None, device="cpu", name=tiny.PBD, precision="fp32", **changes):
    """PBD-MT runs its teacher here, in place of reading a cache."""
    if name == tiny.PBD:
        exact = {"teacher": tiny.LM}
        changes["objectives"] = {"encoder_pbd": exact, "decoder_pbd": exact}
    return make_trainer(device, built, name, how, training={"precision": precision}, **changes)


def first_pass(trainer, sentences=9):
    return loss_and_gradient(trainer, trainer.examples.batch(np.arange(sentences)))


def assert_same_within_rounding(found, wanted, precision):
    loss, gradient = found
    wanted_loss, wanted_gradient = wanted
    tolerance = 1e-5 if precision == "fp32" else 0.02
    assert (gradient - wanted_gradient).norm() < tolerance * wanted_gradient.norm()
    assert loss.item() == pytest.approx(wanted_loss.item(), rel=1e-3)


def flash_by_sentence(q, k, v, q_offsets, k_offsets, longest_q, longest_k, rate, causal, debug):
    """What FlashAttention's documentation says that it computes."""
    assert q_offsets.dtype == k_offsets.dtype == torch.int32
    assert (longest_q, longest_k) == (q_offsets.diff().max(), k_offsets.diff().max())
    queries = q.split(q_offsets.diff().tolist())
    keys, values = (x.split(k_offsets.diff().tolist()) for x in (k, v))
    mixed = [
        F.scaled_dot_product_attention(*(x.transpose(0, 1) for x in one), is_causal=causal)
        for one in zip(queries, keys, values, strict=True)
    ]
    return (torch.cat(mixed, 1).transpose(0, 1),)


@pytest.mark.parametrize("name", [tiny.PBD, tiny.LM])
def test_packed_attention_gives_the_padded_ones_gradient(built, monkeypatch, name):
    wanted = first_pass(trainer(built, name=name, network=NO_DROPOUT))
    calls = []
    monkeypatch.setattr(Attention, "takes_packed", lambda *_: True)
    monkeypatch.setattr(
        torch.ops.aten,
        "_flash_attention_forward",
        lambda *given: calls.append(1) or flash_by_sentence(*given),
    )
    found = first_pass(trainer(built, name=name, network=NO_DROPOUT))
    torch.testing.assert_close(found, wanted, atol=1e-4, rtol=1e-4)
    # Two encoder layers, two decoder layers and the teacher's one. Pretraining has its own mask.
    assert len(calls) == (2 + 4 + 1 if name == tiny.PBD else 0)


@pytest.mark.filterwarnings("ignore:.*meta")
def test_the_real_kernel_takes_our_shapes_in_both_directions(built):
    on_meta = trainer(built, Execution(fast_paths=["packed_attention"]), "meta")
    network = on_meta.model.network.bfloat16()
    batch = on_meta.examples.batch(np.arange(9))
    output = network.decode(batch.target, network.encode(batch.source)).output
    assert output.shape == (len(batch.target.tokens), 16)
    nodes, pending = set(), [output.grad_fn]
    while pending:
        if (node := pending.pop()) and node not in nodes:
            nodes.add(node)
            pending += [following for following, _ in node.next_functions]
    assert sum("FlashAttention" in node.name() for node in nodes) == 6
    output.sum().backward()
    assert all(weight.grad.shape == weight.shape for weight in network.parameters())


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_the_fused_loss_gives_the_plain_ones_gradient(built, monkeypatch, precision):
    calls = []
    fused = loss_kernels._plain_softmax_loss
    monkeypatch.setattr(
        loss_kernels, "_compiled_softmax_loss", lambda: lambda *z: calls.append(1) or fused(*z)
    )
    wanted = first_pass(trainer(built, precision=precision))
    assert not calls
    found = first_pass(trainer(built, Execution(fast_paths=["fused_loss"]), precision=precision))
    assert len(calls) == 3
    assert_same_within_rounding(found, wanted, precision)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_a_cpus_padded_products_give_the_plain_ones_gradient(built, monkeypatch, precision):
    monkeypatch.setattr(products, "FEWEST_MULTIPLICATIONS", 1)
    monkeypatch.setattr(products, "_mkl_is_slow", lambda: True)
    # Where a dropout mask starts depends on its size, and so on the spare rows.
    monkeypatch.setattr(torch, "randint", lambda *_: torch.tensor(7))
    with torch.profiler.profile() as profile:
        found = first_pass(trainer(built, precision=precision))
    assert "_PaddedLinear" in {event.key for event in profile.key_averages()}
    translation = Translator.load(built.store[tiny.PBD]).translate(["The dog waits."])
    for module in (products, output_loss, loss_kernels, incremental):
        monkeypatch.setattr(module, "takes_onednn", lambda *_: False)
    wanted = first_pass(trainer(built, precision=precision))
    assert_same_within_rounding(found, wanted, precision)
    assert Translator.load(built.store[tiny.PBD]).translate(["The dog waits."]) == translation


def test_cached_weights_follow_the_updates(built):
    weights = []
    for how in (Execution(), Execution(fast_paths=["cached_weights"])):
        own = trainer(built, how, precision="bf16")
        for step in range(3):
            own.update(step, [own.examples.batch(np.arange(step, 9))] * 2, rate=0.01)
        weights.append(own.model.network.state_dict())
    assert own.model.network.encoder.layers[0].feed_forward.up.weight_copy.dtype == torch.bfloat16
    torch.testing.assert_close(*weights, atol=0, rtol=0)


@pytest.mark.slow
def test_whole_layers_compile_once_for_every_shape_and_give_the_same_gradient(built, monkeypatch):
    graphs = []
    counting = partial(torch.compile, backend=lambda graph, _: graphs.append(graph) or graph)
    monkeypatch.setattr(torch, "compile", counting)
    torch.compiler.reset()
    plain = trainer(built, network=NO_DROPOUT)
    compiled = trainer(built, Execution(compile=True), network=NO_DROPOUT)
    for sentences in (9, 4, 1, 16, 23):
        found, wanted = (first_pass(own, sentences) for own in (compiled, plain))
        torch.testing.assert_close(found, wanted, atol=1e-4, rtol=1e-4)
        assert len(graphs) == 3  # an encoder's layer, a decoder's, and the teacher's


@pytest.mark.parametrize(("width", "is_packed"), [(16, True), (24, False)])
def test_flash_attention_takes_only_the_heads_that_it_has_kernels_for(width, is_packed):
    attention = Attention(tiny.network(width=width, heads=2))
    attention.packed = True
    assert attention.takes_packed(torch.ones(1, dtype=torch.bfloat16)) == is_packed
