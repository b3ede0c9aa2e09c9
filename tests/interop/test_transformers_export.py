"""Exporting to transformers, with that library and CTranslate2's converter as the oracles."""

import re
import unicodedata
from pathlib import Path

import ctranslate2
import pytest
import tiny
import torch
import yaml
from interop.transformers_oracle import load, our_ids, our_limit, our_logits, pbdmt
from public_models import randomise, text

from pbdmt import PbdmtError, Translator
from pbdmt.corpus.subwords.segmenters import Spaces
from pbdmt.corpus.subwords.vocabulary import EOS, SPECIALS, Vocabulary, train_sentencepiece
from pbdmt.networks.stored import Model, ModelConfig

LANGUAGES = ("en", "de")
SOURCES = text("en", 3, seed=5)
TARGETS = text("qaa", 3, seed=5)
OUR_NETWORKS = {
    "default": ({}, "m2m_100"),
    "untied": ({"tie_output": False, "share_embeddings": False}, "m2m_100"),
    "scaled positions": ({"position_scale": 3}, "m2m_100"),
    "scaled and untied": ({"position_scale": 3, "tie_output": False}, "m2m_100"),
    "two decoders": ({"layers": {"encoder": 1, "decoder": 2, "masked_decoder": 1}}, "m2m_100"),
    "like mRASP2": (
        {"positions": "learned", "embedding_norm": True, "activation": "gelu"},
        "mbart",
    ),
    "post-norm": ({"norm": "post", "embedding_norm": True, "scale_embedding": False}, "bart"),
}


def vocabulary(algorithm="bpe"):
    segmenter = train_sentencepiece(iter(text("en") + text("qaa")), 150, algorithm, LANGUAGES)
    return Vocabulary(segmenter.pieces, segmenter)


def stored(changes, *, tagged=False, source=None, target=None):
    config = ModelConfig(
        network=tiny.network(**changes),
        languages=LANGUAGES,
        directions=["de-en", "en-de"] if tagged else ["en-de"],
        decodes_by="beam",
        language_tags=tagged,
    )
    source = source or vocabulary()
    model = Model.new(config, source, target or source)
    randomise(model.network)
    Path("model").mkdir()
    model.save(Path("model"))
    return Model.load(Path("model"))


def exported(*options, model="model"):
    pbdmt("export", model, "out", "--format", "transformers", *options)
    return load("out")


def assert_agreement(model, tokenizer, oracle, request=""):
    """Check the logits, greedy output, and the greedy output of CTranslate2's conversion."""
    ids = getattr(tokenizer, "target_encoder", None) or tokenizer.get_vocab()
    ids = torch.tensor([ids[token] for token in model.target.tokens])
    is_tagged = model.config.language_tags
    forced = oracle.generation_config.forced_bos_token_id
    prefix = [oracle.generation_config.decoder_start_token_id]
    if forced is not None:
        prefix.append(forced)
    ctranslate2.converters.TransformersConverter("out").convert("served")
    served = ctranslate2.Translator("served", intra_threads=1)

    for source, target in zip(SOURCES, TARGETS, strict=True):
        inputs = tokenizer([request + source], return_tensors="pt")
        words = ids[model.target.encode(target, "de")].tolist()
        shown = prefix + (words if is_tagged and forced is None else words[:-1])
        with torch.no_grad():
            (expected,) = oracle(**inputs, decoder_input_ids=torch.tensor([shown])).logits
        logits = our_logits(model, [source], [target], LANGUAGES)
        torch.testing.assert_close(logits, expected[:, ids], atol=1e-4, rtol=0)

        ours = ids[our_ids(model, source, LANGUAGES)].tolist()
        longest = len(prefix) + our_limit(inputs) + 1
        (output,) = oracle.generate(**inputs, num_beams=1, max_length=longest).tolist()
        assert output == [*prefix, *ours, ids[EOS]]

        pieces = tokenizer.convert_ids_to_tokens
        forced_pieces = pieces(prefix[-1:]) if is_tagged else []
        reserved = [model.target.tokens[number] for number in model.target.reserved]
        if oracle.config.model_type == "marian":
            reserved.remove("<pad>")  # the converter drops it
        (result,) = served.translate_batch(
            [pieces(inputs["input_ids"][0].tolist())],
            [forced_pieces],
            beam_size=1,
            max_decoding_length=len(ours) + len(forced_pieces),
            min_decoding_length=1 + len(forced_pieces),
            suppress_sequences=[[token] for token in reserved],
        )
        written = [token for token in result.hypotheses[0] if token not in reserved]
        assert written[: len(ours)] == pieces(ours)


@pytest.mark.parametrize("tagged", [False, True])
@pytest.mark.parametrize("name", OUR_NETWORKS)
def test_our_networks_compute_the_same_in_transformers_and_ctranslate2(name, tagged):
    changes, family = OUR_NETWORKS[name]
    model = stored(changes, tagged=tagged, source=vocabulary("unigram" if tagged else "bpe"))
    tokenizer, oracle = exported("--from", "en")
    assert oracle.config.model_type == family
    assert_agreement(model, tokenizer, oracle)


@pytest.mark.parametrize("kind", ["marian", "m2m100", "nllb", "mbart", "mbart50", "bart"])
def test_an_imported_model_goes_back_out_and_comes_in_again(public, kind):
    Path("text").write_text("\n".join(SOURCES[:1] + TARGETS[:1]))
    pbdmt("import", f"hf:{public(kind)}", "model", "--languages", *LANGUAGES, "--trim-to", "text")
    model = Model.load(Path("model"))
    assert_agreement(model, *exported("--to", "de"))
    pbdmt("import", "hf:out", "again", "--from", "en", "--to", "de")
    again = Model.load(Path("again"))
    assert again.source.origin.licence == "cc-by-nc-4.0"
    for line in SOURCES:
        before, after = (
            [one.target.tokens[token] for token in our_ids(one, line, LANGUAGES)]
            for one in (model, again)
        )
        assert before == after


def test_marians_separate_vocabularies_go_back_out(public):
    pbdmt("import", f"hf:{public('marian_separate')}", "model")
    logits = []
    for tokenizer, oracle in (load(public("marian_separate")), exported()):
        batch = tokenizer(SOURCES[:1], text_target=TARGETS[:1], return_tensors="pt")
        columns = [
            tokenizer.target_encoder[token]
            for token in sorted(tokenizer.target_encoder)
            if token != "<s>"
        ]
        logits.append(oracle(**batch).logits[:, :, columns])
    torch.testing.assert_close(*logits)


def test_the_tokenizer_normalises_as_we_do():
    segmenter = train_sentencepiece(iter([*text("en"), "Việt café"]), 150)
    model = stored({}, source=Vocabulary(segmenter.pieces, segmenter))
    tokenizer, _ = exported()
    decomposed = unicodedata.normalize("NFD", "Việt café")
    for line in (decomposed, "\ufeff The \t far\xadmer\u00a0waits.\r\n", "The 日本 dog", ""):
        assert tokenizer(line)["input_ids"] == model.source.encode(line, "en")


@pytest.mark.slow
def test_generate_with_no_arguments_is_our_beam_search(demo):
    tokenizer, oracle = exported(model=demo.model)
    lines = demo.source[:40]
    outputs = oracle.generate(**tokenizer(lines, padding=True, return_tensors="pt"))
    ours = Translator.load(demo.model).translate(lines, split=False)
    assert tokenizer.batch_decode(outputs, skip_special_tokens=True) == ours


def card():
    _, metadata, body = Path("out/README.md").read_text().split("---\n", 2)
    return yaml.safe_load(metadata), body


def test_the_card_has_languages_data_scores_and_licence(built):
    exported("--licence", "<b>mine</b>", model=built.store[tiny.PBD])
    metadata, body = card()
    assert metadata["language"] == ["en", "qaa"]
    assert metadata["license"] == "<b>mine</b>"
    assert "6 updates on these corpora, as its study names them: train (en-qaa)." in body
    assert re.search(r"dev \(en-qaa\), its BLEU with greedy search is \d", body)
    assert "<b>" not in body


@pytest.mark.parametrize("kind", ["nllb", "mbart"])
def test_the_card_inherits_a_licence_and_its_code_reaches_another_direction(
    public, kind, monkeypatch
):
    pbdmt("import", f"hf:{public(kind)}", "model", "--languages", *LANGUAGES)
    exported("--from", "de")
    metadata, body = card()
    assert metadata["license"] == "cc-by-nc-4.0"
    assert "forbids commercial use" in body
    ours = our_ids(Model.load(Path("model")), "A sentence.", LANGUAGES)
    monkeypatch.chdir("out")
    names = {}
    for code in re.findall(r"```python\n(.*?)```", body, re.DOTALL):
        exec(code.replace("**inputs", "**inputs, num_beams=1, max_length=12"), names)
    words = names["outputs"][0].tolist()[1 if kind == "mbart" else 2 : -1]
    assert words == ours[: len(words)] != []


@pytest.mark.parametrize(
    ("changes", "vocabularies", "message"),
    [
        ({"norm": "post"}, {}, "post-norm layers, sinusoidal positions and no embedding_norm"),
        ({"positions": "learned"}, {}, "none of Marian, M2M100, mBART and BART"),
        ({"adapters": 4}, {}, "has adapters"),
        ({"output_bias": True}, {}, "which M2M100 lacks"),
        ({}, {"target": Vocabulary([*SPECIALS, "a"], Spaces())}, "a vocabulary for each side"),
        ({}, {"source": Vocabulary([*SPECIALS, "a"], Spaces())}, "segmenter, spaces, has no"),
    ],
)
def test_a_network_with_no_counterpart_is_refused_with_the_reason(changes, vocabularies, message):
    stored(changes, **vocabularies)
    with pytest.raises(PbdmtError, match=message):
        exported()
    assert not Path("out").exists()


def test_the_other_formats_refuse_marian(public):
    pbdmt("import", f"hf:{public('marian')}", "model")
    with pytest.raises(PbdmtError, match="Export it with --format transformers"):
        pbdmt("export", "model", "out", "--format", "fairseq")
