"""Decoding with models of several languages."""

import numpy as np
import pytest
import torch
from equations import load

from pbdmt import PbdmtError, Translator
from pbdmt.corpus.subwords.vocabulary import EOS
from pbdmt.corpus.text import read_lines
from pbdmt.networks.packing import Packed


@pytest.mark.parametrize("asked", ["xx", "qad", "deu", None])
def test_an_unknown_language_is_an_error_that_lists_the_known(whole, asked):
    with pytest.raises(PbdmtError, match="en, qaa, qab, qac"):
        Translator.load(whole.store["mrasp2"]).translate(["A dog."], source="en", target=asked)


@torch.no_grad()
def test_decoding_builds_trainings_inputs_and_forces_and_strips_the_tag(whole):
    model, examples = load(whole, "m-transformer")
    network, batch = model.network, examples.batch(np.array([0]))
    assert [model.source.tokens[side.tokens[0]] for side in (batch.source, batch.target)] == [
        "<lang:en>",
        "<lang:qaa>",
    ]
    line = next(read_lines(whole.store["train.en-qaa.clean"] / "en.txt"))
    for language in ("qaa", "qab"):
        ids = [model.target.tag(language)]
        while ids[-1] != EOS and len(ids) < min(39, 2 * len(batch.source.tokens) + 11):
            states = network.decode(Packed.of([[*ids, EOS]]), network.encode(batch.source)).output
            logits = network.embedding("output") @ states[-1]
            logits[[*model.target.reserved, *[EOS] * (len(ids) == 1)]] = -torch.inf
            ids.append(int(logits.argmax()))
        (found,) = Translator(model).translate([line], source="en", target=language, beam=1)
        assert found == model.target.decode(ids[1:], language)


@pytest.mark.parametrize("name", ["mrasp2", "mask-predict-en-qaa", "pbd-nat-en-qaa"])
def test_every_decoder_keeps_lines_whatever_their_length_and_batch(whole, name):
    lines = ["The dog waits.", "", "A cat. " * 60, "x" * 37, "x" * 38, "x" * 39, "?"]
    translator = Translator(load(whole, name)[0])
    together = translator.translate(lines, source="en", target="qaa")
    assert together == [
        translator.translate([line], source="en", target="qaa")[0] for line in lines
    ]
    assert together[1] == ""
    assert "<" not in "".join(together)
