"""Importing public models, with transformers as the oracle."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
import torch
import transformers
from interop.transformers_oracle import load, our_ids, our_limit, our_logits, pbdmt
from public_models import TAGS, TRANSLATORS, text
from safetensors.torch import load_file, save_file

from pbdmt import PbdmtError, Translator
from pbdmt.corpus.subwords.vocabulary import UNK
from pbdmt.networks.stored import Model
from pbdmt.study.public_networks import public_network

LANGUAGES = ("en", "de")
SOURCES = [*text("en", 3, seed=5), "The ﬁrst farmer … waits."]
TARGETS = text("qaa", 4, seed=5)


def imported(folder, *options):
    pbdmt("import", f"hf:{folder}", "model", *options)
    return Model.load(Path("model"))


def their_ids(model, tokenizer, kind):
    """The oracle's id of each of our target tokens that it has, found by the token's text."""
    names = {"<lang:en>": 0, "<lang:de>": 1}
    ids = getattr(tokenizer, "target_encoder", None) or tokenizer.get_vocab()
    pairs = {}
    for number, token in enumerate(model.target.tokens):
        if token in names:
            tag = TAGS[kind][names[token]]
            is_m2m = kind == "m2m100"
            pairs[number] = tokenizer.get_lang_id(tag) if is_m2m else ids[tag]
        elif token in ids:
            pairs[number] = ids[token]
    return pairs


def assert_agreement(model, folder, kind, languages, sources, targets):
    tokenizer, oracle = load(folder)
    if kind in TAGS:
        tokenizer.src_lang, tokenizer.tgt_lang = TAGS[kind]
    request = ">>deu<< " if kind == "marian_multilingual" else ""
    ids = their_ids(model, tokenizer, kind)

    requests = [request + line for line in sources]
    batch = tokenizer(requests, text_target=targets, padding=True, return_tensors="pt")
    is_real = batch["labels"] != tokenizer.pad_token_id
    batch["labels"] = batch["labels"].masked_fill(~is_real, -100)
    with torch.no_grad():
        expected = oracle(**batch).logits[is_real][:, list(ids.values())]
    logits = our_logits(model, sources, targets, languages)[:, list(ids)]
    torch.testing.assert_close(logits, expected, atol=1e-4, rtol=0)

    # What a translation may not contain is our choice, and so is its greatest length.
    allowed = {ids[number] for number in ids if number not in model.target.reserved}
    banned = [[n] for n in range(oracle.lm_head.out_features) if n not in allowed]
    start = oracle.config.decoder_start_token_id
    prefix = [start]
    if model.config.language_tags:
        tag = ids[model.tag(model.target, languages[1])]
        prefix = [tag] if kind == "mbart" else [tokenizer.eos_token_id, tag]
    oracle.generation_config = transformers.GenerationConfig()
    for line, asked in zip(sources, requests, strict=True):
        inputs = tokenizer([asked], return_tensors="pt")
        (output,) = oracle.generate(
            **inputs,
            decoder_input_ids=torch.tensor([prefix]),
            decoder_start_token_id=prefix[0],
            eos_token_id=tokenizer.eos_token_id,
            bad_words_ids=banned,
            min_new_tokens=1,
            max_new_tokens=our_limit(inputs),
        ).tolist()
        words = [token for token in output[len(prefix) :] if token != tokenizer.eos_token_id]
        assert [ids[token] for token in our_ids(model, line, languages)] == words


@pytest.mark.parametrize("kind", TRANSLATORS)
def test_logits_and_greedy_output_are_those_of_transformers(public, kind):
    model = imported(public(kind), "--languages", *LANGUAGES)
    assert_agreement(model, public(kind), kind, LANGUAGES, SOURCES, TARGETS)


@pytest.mark.slow
@pytest.mark.long
def test_the_real_bart_agrees_and_summarises():
    name = "facebook/bart-large-cnn"
    output = pbdmt("import", f"hf:{name}@37f520fa929c961707657b28798b30c003dd100b", "model")
    assert "is licensed under mit" in output
    model = Model.load(Path("model"))
    story = "A storm closed the harbour on Monday. Ferries will not sail until Friday."
    assert_agreement(model, name, "bart", ("en", "en"), [story], ["No ferries sail this week."])
    (summary,) = Translator(model).translate([story], beam=1, split=False)
    assert "Friday" in summary


@pytest.mark.parametrize(
    ("kind", "options", "directions"),
    [
        ("marian", (), ["en-de"]),
        ("bart", (), ["en-en"]),
        ("mbart", ("--from", "en", "--to", "ro"), ["en-ro"]),
        ("nllb", ("--languages", "zh,Arabic"), ["ar-zh", "zh-ar"]),
    ],
)
def test_directions_come_from_the_model_or_the_options(public, kind, options, directions):
    model = imported(public(kind), *options)
    assert list(model.config.directions) == directions
    source, target = directions[0].split("-")
    assert Translator(model).translate(["The dog waits."], source=source, target=target)


def test_a_language_takes_the_row_of_its_macrolanguage_and_likeliest_script(public):
    model = imported(public("nllb"), "--languages", "zh", "ar")
    tokenizer, oracle = load(public("nllb"))
    for ours, theirs in {"zh": "zho_Hans", "ar": "arb_Arab", "fr": "fra_Latn"}.items():
        expected = oracle.model.shared.weight[tokenizer.convert_tokens_to_ids(theirs)]
        assert model.translator.embedding("source")[model.source.tag(ours)].equal(expected)


@pytest.mark.parametrize("kind", ["marian", "m2m100", "nllb", "mbart", "bart"])
def test_trimming_keeps_the_texts_logits_and_other_text_is_cut_smaller(public, kind):
    whole = imported(public(kind), "--languages", *LANGUAGES)
    shutil.rmtree("model")
    Path("a.txt").write_text(SOURCES[0] + "\n")
    Path("b.txt").write_text(TARGETS[0] + "\n")
    small = imported(public(kind), "--languages", *LANGUAGES, "--trim-to", "a.txt", "b.txt")
    assert len(small.target) < len(whole.target) - 40
    kept = [whole.target.ids[token] for token in small.target.tokens]
    expected = our_logits(whole, SOURCES[:1], TARGETS[:1], LANGUAGES)[:, kept]
    torch.testing.assert_close(our_logits(small, SOURCES[:1], TARGETS[:1], LANGUAGES), expected)
    for line in text("en", 20, seed=6):
        ids = small.source.encode(line, "en")
        assert UNK not in ids
        assert small.source.decode(ids, "en") == line


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("nllb", (), "name two or more --languages, of: .* de, "),
        ("mbart", ("--languages", "en", "sw"), "no target language sw"),
        ("marian", ("--languages", "de", "en"), "no source language de"),
        ("marian", ("--languages", "en", "de", "fr"), "one direction at a time"),
        ("marian_multilingual", (), "Give --languages SOURCE TARGET"),
        ("xlm_roberta", (), "its architecture is xlm-roberta. pbdmt imports Marian"),
        ("marian", ("--dictionary", "dict.txt"), "brings its own tokenizer"),
    ],
)
def test_wrong_options_are_explained(public, kind, options, message):
    with pytest.raises(PbdmtError, match=message):
        imported(public(kind), *options)
    assert not Path("model").exists()


@pytest.fixture
def copy(public):
    return Path(shutil.copytree(public("marian"), "copy"))


def change_config(folder, name="config.json", **changes):
    (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | changes))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", None, "no config.json"),
        ("config.json", "{", "config.json is damaged"),
        ("model.safetensors", None, "no weights"),
        ("model.safetensors", "version https://git-lfs", "weights cannot be read"),
        ("source.spm", None, "tokenizer cannot be read"),
    ],
)
def test_a_missing_or_damaged_file_is_named(copy, name, content, message):
    (copy / name).unlink()
    if content:
        (copy / name).write_text(content)
    with pytest.raises(PbdmtError, match=message):
        imported(copy)


def test_a_missing_weight_is_not_filled_at_random(copy):
    weights = load_file(copy / "model.safetensors")
    del weights["model.encoder.layers.0.fc1.bias"]
    save_file(weights, copy / "model.safetensors", {"format": "pt"})
    with pytest.raises(PbdmtError, match=r"lack model\.encoder\.layers\.0\.fc1\.bias"):
        imported(copy)


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_an_old_pickle_is_read_only_if_it_is_plain_tensors(copy):
    weights = load_file(copy / "model.safetensors")
    (copy / "model.safetensors").unlink()
    torch.save({**weights, "more": MakesAFolder()}, copy / "pytorch_model.bin")
    with pytest.raises(PbdmtError, match="more than plain tensors"):
        imported(copy)
    assert not Path("ran").exists()
    torch.save(weights, copy / "pytorch_model.bin")
    assert (
        imported(copy)
        .translator.encoder.layers[0]
        .feed_forward.up.bias.equal(weights["model.encoder.layers.0.fc1.bias"])
    )


def test_a_models_own_code_never_runs(copy):
    (copy / "own.py").write_text("import os; os.mkdir('ran')")
    change_config(copy, auto_map={"AutoConfig": "own.A", "AutoModelForSeq2SeqLM": "own.B"})
    change_config(copy, "tokenizer_config.json", auto_map={"AutoTokenizer": ["own.C", None]})
    assert imported(copy).config.directions == ("en-de",)
    assert not Path("ran").exists()


def test_a_missing_extra_is_named_and_an_imported_model_does_without_it(public, monkeypatch):
    assert "forbids commercial use" in pbdmt("import", f"hf:{public('marian')}", "first")
    monkeypatch.setitem(sys.modules, "transformers", None)
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(PbdmtError, match=r"pip install '\.\[transformers\]'"):
        imported(public("marian"))
    assert Translator.load("first").translate(["The dog waits."])


def test_a_marian_with_an_output_matrix_of_its_own_is_told_a_remedy_that_works(public):
    folder = Path(shutil.copytree(public("marian"), "own"))
    weights = load_file(folder / "model.safetensors")
    shared = weights["model.shared.weight"]
    for stack in ("encoder", "decoder"):
        weights[f"model.{stack}.embed_tokens.weight"] = shared.clone()
    weights["lm_head.weight"] = shared + 0.1 * torch.randn_like(shared)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(PbdmtError, match='"tie_word_embeddings": false'):
        imported(folder)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"tie_word_embeddings": False}))
    assert_agreement(imported(folder), folder, "marian", LANGUAGES, SOURCES, TARGETS)


def test_t5_is_not_taken_for_a_masked_lm(tmp_path):
    transformers.T5Config().save_pretrained(tmp_path)
    with pytest.raises(PbdmtError, match=r"is t5.*Translate with it elsewhere"):
        public_network(tmp_path)
