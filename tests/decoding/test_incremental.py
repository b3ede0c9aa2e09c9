"""The decoder with cached keys and values."""

import pytest
import tiny
import torch
from networks.helpers import VARIANTS, jittered

from pbdmt.corpus.subwords.vocabulary import EOS
from pbdmt.decoding.incremental import IncrementalDecoder
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.packing import Packed


@pytest.mark.parametrize("variant", VARIANTS)
@torch.no_grad()
def test_cached_steps_give_the_distributions_of_teacher_forcing(variant):
    network = jittered(EncoderDecoder(tiny.network(**variant), 30))
    source, targets = Packed.of(tiny.sentences([5, 2, 9])), tiny.sentences([6, 6, 6], seed=1)
    states = network.decode(Packed.of(targets), network.encode(source)).output
    decoder, steps = IncrementalDecoder(network, source), []
    for tokens in torch.tensor([[EOS, *target[:-1]] for target in targets]).T:
        steps.append(decoder.step(tokens))
    torch.testing.assert_close(
        torch.stack(steps, 1).flatten(0, 1)[:, :30],
        (states @ network.embedding("output").T).log_softmax(1),
    )
