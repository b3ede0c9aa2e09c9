"""Import and export, as far as they can be tested without fairseq."""

import argparse
import io
import os
import struct
from pathlib import Path

import ctranslate2
import numpy as np
import pytest
import sacrebleu
import sentencepiece
import tiny
import torch
from subword_nmt.learn_bpe import learn_bpe
from typer.testing import CliRunner

from pbdmt import PbdmtError, Translator
from pbdmt.cli.main import app
from pbdmt.corpus.sources.fairseq_data import binarised_lines, read_dictionary
from pbdmt.corpus.subwords.segmenters import MosesBpe
from pbdmt.corpus.subwords.vocabulary import Vocabulary
from pbdmt.interop.ctranslate2 import export_ctranslate2
from pbdmt.networks.packing import Packed
from pbdmt.networks.stored import Model


def pbdmt(line, *more):
    result = CliRunner().invoke(app, [*line.split(), *map(str, more)], catch_exceptions=False)
    assert result.exit_code == 0, result.output


def reimport(change=None, options="--sentencepiece out/sentencepiece.model"):
    if change:
        checkpoint = torch.load("out/model.pt", weights_only=False)
        change(checkpoint)
        torch.save(checkpoint, "out/model.pt")
    pbdmt(f"import out/model.pt back --from en --to qaa --dictionary out/dict.en.txt {options}")
    return Model.load(Path("back"))


@pytest.fixture
def exported(built):
    pbdmt("export --format fairseq", built.store[tiny.TRANSFORMER], "out")
    return Model.load(built.store[tiny.TRANSFORMER])


def as_hydra_config(checkpoint):
    flat = vars(checkpoint.pop("args"))
    nested = {
        s: {n[8:]: flat.pop(n) for n in list(flat) if n.startswith(f"{s}_")}
        for s in ("encoder", "decoder")
    }
    checkpoint["cfg"] = {"model": flat | nested}


def as_old_checkpoint(checkpoint):
    weights = checkpoint["model"]
    del weights["decoder.output_projection.weight"]
    for name in [name for name in weights if "q_proj" in name]:
        parts = [weights.pop(name.replace("q_proj", f"{part}_proj")) for part in "qkv"]
        weights[name.replace("q_proj.", "in_proj_")] = torch.cat(parts)
    checkpoint["extra_state"]["meters"] = [np.arange(3), np.float64(1), Path("x")]


@pytest.mark.parametrize("change", [None, as_hydra_config, as_old_checkpoint])
def test_a_round_trip_changes_nothing(exported, change):
    back = reimport(change)
    torch.testing.assert_close(
        back.network.state_dict(), exported.network.state_dict(), rtol=0, atol=0
    )
    assert back.config == exported.config
    assert Translator(back).translate(["A dog waits."]) == Translator(exported).translate(
        ["A dog waits."]
    )


@pytest.mark.parametrize("call", [(os.mkdir, ("ran",)), (exec, ("open('ran', 'w')",))])
def test_pickled_code_never_runs(exported, call):
    class Payload:
        def __reduce__(self):
            return call

    try:
        reimport(lambda checkpoint: checkpoint.update(extra_state=Payload()))
    except PbdmtError as error:
        assert "without running" in str(error)  # noqa: PT017
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: c.pop("model"), "not a fairseq checkpoint"),
        (
            lambda c: c["model"].update({"decoder.embed_length.weight": torch.ones(1)}),
            "no place for decoder.embed_length",
        ),
        (lambda c: c["model"].pop("decoder.layer_norm.bias"), "it has no decoder.layer_norm.bias"),
        (lambda c: setattr(c["args"], "decoder_attention_heads", 1), "differ in attention_heads"),
        (lambda c: setattr(c["args"], "activation_fn", "tanh"), "activation: Input should be"),
        (
            lambda c: c.update(args=argparse.Namespace(cross_self_attention=True)),
            "cross_self_attention",
        ),
        (
            lambda c: Path("out/dict.en.txt").write_text("a 1\n"),
            "150 source embeddings, but the dictionary gives 5",
        ),
    ],
)
def test_what_cannot_be_imported_is_named_and_leaves_nothing(exported, change, message):
    with pytest.raises(PbdmtError, match=f"out/model.pt: .*{message}"):
        reimport(change)
    assert [path.name for path in Path().iterdir()] == ["out"]


@pytest.mark.parametrize("content", [b"", b"hello", b"PK\x03\x04 cut"])
def test_a_file_that_is_no_checkpoint(exported, content):
    Path("out/model.pt").write_bytes(content)
    with pytest.raises(PbdmtError, match="damaged, or is no checkpoint"):
        reimport()


def test_an_existing_folder_is_never_overwritten(exported, built):
    with pytest.raises(PbdmtError, match="out exists already"):
        pbdmt("export --format fairseq", built.store[tiny.PBD], "out")


def test_dictionaries():
    Path("dict").write_text("a 9\n\xa0 3\nLANG_TOK_EN\t-1\n<unk> 1 #fairseq:overwrite\n")
    assert read_dictionary(Path("dict"))[4:] == ["a", "\xa0", "LANG_TOK_EN", "<unk>"]
    for text, message in (
        ("a 1\nb\n", "line 2: a fairseq dictionary"),
        ("a 1\na 2\n", "line 2 repeats 'a'"),
    ):
        Path("dict").write_text(text)
        with pytest.raises(PbdmtError, match=message):
            read_dictionary(Path("dict"))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("x.bin", lambda data: data[:-2], "not the size"),
        ("x.idx", lambda data: data[:-2], "does not hold the 1 sentences"),
        ("x.idx", lambda data: b"TNTIDX", "--dataset-impl mmap"),
        ("dict", lambda data: b"", "ids beyond"),
    ],
)
def test_a_damaged_binarised_corpus_is_refused(name, damage, message):
    Path("dict").write_text("a 1\n")
    Path("x.bin").write_bytes(struct.pack("<2H", 4, 2))
    Path("x.idx").write_bytes(b"MMIDIDX\0\0" + struct.pack("<QBQiq", 1, 8, 1, 2, 0))
    assert list(binarised_lines(Path("x.bin"), Path("dict"))) == ["a"]
    Path(name).write_bytes(damage(Path(name).read_bytes()))
    with pytest.raises(PbdmtError, match=message):
        list(binarised_lines(Path("x.bin"), Path("dict")))


@pytest.mark.parametrize(
    ("known", "pieces"),
    [([], "the do@@ g 's well-fed ."), (["@-@", "&apos;s"], "the do@@ g &apos;s well @-@ fed .")],
)
def test_moses_and_bpe_follow_the_dictionary_and_are_stored(known, pieces):
    codes = io.StringIO()
    learn_bpe(io.StringIO(pieces.replace("do@@ g", "dot doe") + "\n"), codes, 100, min_frequency=1)
    tokens = list(dict.fromkeys(["<s>", "<pad>", "</s>", "<unk>", *known, *pieces.split()]))
    Vocabulary(tokens, MosesBpe(codes.getvalue().encode(), tokens)).save(Path("stored"))
    vocabulary = Vocabulary.load(Path("stored"))
    ids = vocabulary.encode("the dog's well-fed.", "en")
    assert [tokens[i] for i in ids] == [*pieces.split(), "</s>"]
    assert vocabulary.decode(ids, "en") == "the dog's well-fed."


@pytest.mark.parametrize("quantization", ["float32", "int8"])
def test_ctranslate2_translates_as_we_do(demo, quantization):
    pbdmt(f"export --format ctranslate2 --quantization {quantization}", demo.model, "out")
    pieces = sentencepiece.SentencePieceProcessor(model_file="out/sentencepiece.model")
    served = ctranslate2.Translator("out", intra_threads=1)
    results = served.translate_batch(pieces.encode(demo.source, out_type=str), beam_size=1)
    theirs = [pieces.decode(result.hypotheses[0]) for result in results]
    ours = Translator.load(demo.model).translate(demo.source, beam=1)
    if quantization == "float32":
        assert theirs == ours
    else:  # How many close choices flip depends on the CPU's int8 kernels.
        assert sacrebleu.corpus_bleu(theirs, [ours]).score > 95
        assert served.compute_type.startswith("int8")


@pytest.mark.parametrize(
    "settings",
    [
        {"position_scale": 3},
        {"norm": "post", "tie_output": False, "share_embeddings": False},
        {
            "positions": "learned",
            "activation": "gelu",
            "embedding_norm": True,
            "scale_embedding": False,
        },
    ],
)
@torch.no_grad()
def test_ctranslate2_gives_our_probabilities_for_other_shapes(exported, settings):
    model = Model.new(
        exported.config.with_changes({"network": settings}), exported.source, exported.target
    )
    for weight in model.network.eval().parameters():
        weight += 0.1 * torch.randn_like(weight)
    model.save(Path())
    pbdmt("export . ct2 --format ctranslate2 --quantization float32")
    source, target = tiny.sentences([7, 5], size=100)
    states = model.network.decode(
        Packed.of([target]), model.network.encode(Packed.of([source]))
    ).output
    ours = (states @ model.network.embedding("output").T).log_softmax(1)[range(5), target]
    pieces = ([[model.source.tokens[i] for i in ids[:-1]]] for ids in (source, target))
    (theirs,) = ctranslate2.Translator("ct2", intra_threads=1).score_batch(*pieces)
    assert theirs.log_probs == pytest.approx(ours.tolist(), abs=1e-4)


def test_quantising_leaves_the_model_as_it_was(exported):
    before = {name: weight.clone() for name, weight in exported.network.state_dict().items()}
    export_ctranslate2(exported, Path(), "int8")
    torch.testing.assert_close(exported.network.state_dict(), before, rtol=0, atol=0)
