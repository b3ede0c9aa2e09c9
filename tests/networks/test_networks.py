import pytest
import tiny
import torch
from torch import nn

from pbdmt.corpus.vocabulary import EOS
from pbdmt.decoding.incremental import IncrementalDecoder
from pbdmt.networks.dropout import dropout
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.masked_lm import MaskedLM, Text, contextual_mask
from pbdmt.networks.packing import Packed

VARIANTS = [
    {"norm": "pre"},
    {"norm": "post", "positions": "learned", "activation": "gelu", "embedding_norm": True},
]
MASK = 4


def jittered(network):
    """So that no bias is zero and no norm is the identity."""
    for weight in network.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    return network.double().eval()


def torch_layer(layer, x, settings, mask=None, memory=None):
    """Our layer's weights run through torch's own layer, on one sentence [T, D]."""
    kind = nn.TransformerEncoderLayer if memory is None else nn.TransformerDecoderLayer
    sizes = settings.width, settings.heads, settings.feed_forward
    plain = kind(*sizes, 0.0, settings.activation, norm_first=settings.norm == "pre").double()
    own, cross, feed = layer.self_attention, layer.cross_attention, layer.feed_forward
    weights = {}
    for part in ("weight", "bias"):
        modules = {"self_attn.out_proj": own.out, "linear1": feed.up, "linear2": feed.down}
        blocks = [own, feed] if cross is None else [own, cross, feed]
        modules |= {f"norm{number}": block.norm for number, block in enumerate(blocks, 1)}
        weights[f"self_attn.in_proj_{part}"] = getattr(own.qkv, part)
        if cross is not None:
            modules["multihead_attn.out_proj"] = cross.out
            weights[f"multihead_attn.in_proj_{part}"] = torch.cat(
                [getattr(cross.q, part), getattr(cross.kv, part)]
            )
        weights |= {f"{name}.{part}": getattr(module, part) for name, module in modules.items()}
    arguments = (x, mask) if memory is None else (x, memory, mask)
    return torch.func.functional_call(plain, weights, arguments, strict=True)


def torch_stack(stack, embedded, positions, **arguments):
    x = stack.input_norm(embedded * stack.network.width**0.5 + stack.positions[positions])
    for layer in stack.layers:
        x = torch_layer(layer, x, stack.network, **arguments)
    return stack.output_norm(x)


@pytest.mark.parametrize("variant", VARIANTS)
def test_packed_batches_equal_torchs_layers_on_single_sentences(variant):
    network = jittered(EncoderDecoder(tiny.network(**variant), 30))
    sources, targets = tiny.sentences([5, 1, 9]), tiny.sentences([2, 7, 4], seed=1)
    ours = network.decode(Packed.of(targets), network.encode(Packed.of(sources))).output

    table, plain = network.embedding("source"), []
    for source, target in zip(sources, targets, strict=True):
        memory = torch_stack(network.encoder, table[source], torch.arange(len(source)))
        future = torch.ones(len(target), len(target), dtype=torch.bool).triu(1)
        shifted, positions = table[[EOS, *target[:-1]]], torch.arange(len(target))
        plain.append(torch_stack(network.decoder, shifted, positions, mask=future, memory=memory))

    torch.testing.assert_close(ours, torch.cat(plain))
    direction, weights = torch.randn_like(ours), list(network.parameters())
    gradients = [torch.autograd.grad(out, weights, direction) for out in (ours, torch.cat(plain))]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("variant", VARIANTS)
@torch.no_grad()
def test_cached_steps_give_the_logits_of_teacher_forcing(variant):
    network = jittered(EncoderDecoder(tiny.network(**variant), 30))
    source, targets = Packed.of(tiny.sentences([5, 2, 9])), tiny.sentences([6, 6, 6], seed=1)
    states = network.decode(Packed.of(targets), network.encode(source)).output
    decoder, steps = IncrementalDecoder(network, source), []
    for tokens in torch.tensor([[EOS, *target[:-1]] for target in targets]).T:
        steps.append(decoder.step(tokens))
        decoder.select(torch.arange(3))
    torch.testing.assert_close(
        torch.stack(steps, 1).flatten(0, 1), states @ network.embedding("output").T
    )


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_independently_and_keeps_the_mean(rate):
    masks = torch.stack([dropout(torch.ones(50, 40), rate, training=True) for _ in range(500)])
    assert masks.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    assert float((masks == 0).float().mean()) == pytest.approx(rate, abs=0.003)
    assert (masks.mean(0) - 1).abs().max() < 0.25  # no element is favoured
    for pair in ((masks[1:], masks[:-1]), (masks[..., 1:], masks[..., :-1])):
        assert abs(torch.corrcoef(torch.stack(pair).flatten(1))[0, 1]) < 0.01
    assert dropout(masks, rate, training=False) is masks


class TestMaskedLM:
    """A pair of 4 + 3 tokens, then a monolingual sentence of 5."""

    targets = torch.tensor([0, 1, 0, 0, 1, 0, 1, 0, 0, 1, 0, 0], dtype=torch.bool)

    @pytest.fixture
    def lm(self):
        return jittered(MaskedLM(tiny.network(layers={"encoder": 3}), 30, 2, MASK))

    def text(self, change=None):
        sources, targets = (
            Packed.of(tiny.sentences([4, 5])),
            Packed.of([*tiny.sentences([3], seed=1), []]),
        )
        text = Text.of(sources, targets, torch.tensor([[0, 1], [1, 1]]))
        if change is not None:
            text.tokens[change] = 5
        return text

    def test_positions_restart_and_each_half_has_its_language(self):
        assert self.text().positions.tolist() == [0, 1, 2, 3, 0, 1, 2, 0, 1, 2, 3, 4]
        assert self.text().languages.tolist() == [0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1]

    def test_a_token_sees_itself_and_the_context(self):
        visible = contextual_mask(torch.tensor([[True, False, True, False]]))[0]
        assert visible.int().tolist() == [[1, 0, 1, 0], [1, 1, 1, 0], [1, 0, 1, 0], [1, 0, 1, 1]]

    @pytest.mark.parametrize("position", [1, 4, 6, 9])
    def test_changing_a_target_changes_only_its_own_state_and_no_mask(self, lm, position):
        real, masks = lm.hidden(self.text(), self.targets)
        changed_real, changed_masks = lm.hidden(self.text(position), self.targets)
        assert (real != changed_real).any(1).nonzero().flatten().tolist() == [position]
        assert torch.equal(masks, changed_masks)

    def test_changing_the_context_reaches_its_whole_sequence_and_no_other(self, lm):
        before, after = (
            torch.cat(lm.hidden(text, self.targets)) for text in (self.text(), self.text(0))
        )
        assert (before != after).any(1).tolist() == [True] * 7 + [False] * 5 + [True] * 3 + [False]

    def test_no_real_token_sees_a_mask(self, lm):
        real, masks = lm.hidden(self.text(), self.targets)
        lm.embedding.data[MASK] = torch.randn(16)
        changed_real, changed_masks = lm.hidden(self.text(), self.targets)
        assert torch.equal(real, changed_real)
        assert (masks != changed_masks).any(1).all()

    def test_it_equals_the_papers_figure_2_in_torchs_layers(self, lm):
        text = self.text()
        tokens = [*text.tokens[:7].tolist(), MASK, MASK, MASK]
        positions, languages = [0, 1, 2, 3, 0, 1, 2, 1, 0, 2], [0, 0, 0, 0, 1, 1, 1, 0, 1, 1]
        hidden = torch.tensor(
            [[k != q and k not in (0, 2, 3, 5) for k in range(10)] for q in range(10)]
        )
        embedded = lm.embedding[tokens] + lm.languages[languages]
        plain = torch_stack(lm.encoder, embedded, positions, mask=hidden)
        real, masks = lm.hidden(text, self.targets)
        torch.testing.assert_close(torch.cat([real[:7], masks[:3]]), plain)
        unmasked = torch_stack(lm.encoder, embedded[:7], positions[:7])
        torch.testing.assert_close(lm.one_pass(text)[:7], nn.functional.gelu(lm.omega(unmasked)))
