"""Which kinds of model can be exported."""

import contextlib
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


@pytest.mark.parametrize("has_tags", [False, True])
def test_the_code_in_an_exports_readme_translates_as_we_do(has_tags, whole, demo):
    model = whole.store["mrasp2"] if has_tags else demo.model
    export(model, Path("served"), Format.ctranslate2, Quantization.float32)
    Path("served/decoding.json").write_text('{"decoding": {"beam": 1, "length_penalty": 1}}')
    readme = Path("served/README.md").read_text()
    assert "What pbdmt does around the network" in readme
    code = {}
    with contextlib.chdir("served"):
        example = readme.split("```python")[1].split("```")[0]
        exec(example.replace('Translator(".")', 'Translator(".", intra_threads=1)'), code)
    lines = demo.source[:20]
    ours = Translator.load(model).translate(lines, source="en", target="qaa", beam=1, as_is=True)
    theirs = [code["translate"](line) for line in lines]
    # The barely trained model never ends, and the two count its limit differently.
    assert [line[:20] if has_tags else line for line in theirs] == [
        line[:20] if has_tags else line for line in ours
    ]
