"""The translation network, and so its layers and packing."""

import pytest
import tiny
import torch
from networks.helpers import VARIANTS, jittered, torch_stack

from pbdmt.corpus.subwords.vocabulary import EOS
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.packing import Packed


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
