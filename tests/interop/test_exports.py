"""Which kinds of model can be exported."""

from pathlib import Path

import ctranslate2
import pytest
import torch

from pbdmt import PbdmtError, Translator
from pbdmt.cli.convert import Format, Quantization, export
from pbdmt.networks.stored import Model


def test_exports_take_tags_drop_a_second_decoder_and_refuse_parallel_decoders(whole):
    export(whole.store["mrasp2"], Path("served"), Format.ctranslate2, Quantization.float32)
    model = Model.load(whole.store["mrasp2"])
    source = ["<lang:en>", *model.source.segmenter.split("The dog waits.", "en")]
    banned = [
        [model.target.tokens[i]] for i in model.target.reserved if i != model.target.tag("qab")
    ]
    (found,) = ctranslate2.Translator("served", intra_threads=1).translate_batch(
        [source],
        [["<lang:qab>"]],
        beam_size=1,
        min_decoding_length=2,
        max_decoding_length=5,
        suppress_sequences=banned,
    )
    (ours,) = Translator(model).translate(["The dog waits."], source="en", target="qab", beam=1)
    assert ours.startswith(model.target.segmenter.join(found.hypotheses[0][1:], "qab"))
    export(whole.store["multi-300k-en-qaa"], Path("plain"), Format.fairseq)
    assert not [
        n for n in torch.load("plain/model.pt", weights_only=False)["model"] if "masked" in n
    ]
    with pytest.raises(PbdmtError, match="non-autoregressive"):
        export(whole.store["pbd-nat-en-qaa"], Path("no"), Format.fairseq)
