import itertools
import json
import math
import shutil
from pathlib import Path

import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st

from pbdmt import PbdmtError, Translator
from pbdmt.corpus.vocabulary import BOS, EOS, PAD
from pbdmt.decoding import translator as translator_module
from pbdmt.decoding.beam import beam_search, best_continuations
from pbdmt.decoding.incremental import IncrementalDecoder
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.packing import Packed
from pbdmt.networks.stored import Model
from pbdmt.study.recipes import Decoding


@torch.no_grad()
def log_p(network, source, output):
    """Of each token after each prefix of `output`, with no cache."""
    states = network.decode(Packed.of([[*output, EOS]]), network.encode(Packed.of([source]))).output
    return (states @ network.embedding("output").T).log_softmax(1)


def plain_search(network, source, limit, settings, banned):
    """One sentence, one hypothesis at a time, recomputing everything at every step."""
    going, finished = [(0.0, [])], []
    for length in range(limit + 1):
        candidates = [
            (score + value, [*output, token])
            for score, output in going
            for token, value in enumerate(log_p(network, source, output)[-1].tolist())
            if token not in banned and (length > 0 if token == EOS else length < limit)
        ]
        candidates.sort(reverse=True)
        finished += [c for c in candidates[: settings.beam] if c[1][-1] == EOS]
        going = [c for c in candidates if c[1][-1] != EOS][: settings.beam]
        if len(finished) >= settings.beam:
            break
    return max(
        finished[: settings.beam], key=lambda c: c[0] / len(c[1]) ** settings.length_penalty
    )[1][:-1]


@torch.no_grad()
def search(network, sources, limits, settings, banned):
    return beam_search(
        IncrementalDecoder(network, Packed.of(sources)), torch.tensor(limits), settings, banned
    )


@pytest.mark.parametrize(("beam", "penalty"), [(1, 1.0), (3, 0.0), (5, 1.0), (4, 2.0)])
def test_cached_batched_search_equals_uncached_search(beam, penalty):
    network = (
        EncoderDecoder(tiny.network(layers={"encoder": 1, "decoder": 2}, tie_output=False), 12)
        .double()
        .eval()
    )
    network.decoder.output_norm.bias.data = (
        network.embedding("output")[EOS].detach() * 0.8
    )  # so that some end early
    sources, limits = tiny.sentences([3, 7, 2, 5, 9, 4], size=12), [9, 4, 12, 1, 8, 10]
    settings = Decoding(beam=beam, length_penalty=penalty)
    plain = [
        plain_search(network, *pair, settings, [BOS, PAD])
        for pair in zip(sources, limits, strict=True)
    ]
    assert search(network, sources, limits, settings, [BOS, PAD]) == plain


def test_cached_and_uncached_search_agree_on_a_trained_model(demo):
    model = Model.load(demo.model)
    sources, banned = (
        [model.source.encode(line, "en") for line in demo.source[:6]],
        model.target.reserved,
    )
    plain = [
        plain_search(model.network, source, 40, Decoding(beam=3), banned) for source in sources
    ]
    assert search(model.network, sources, [40] * 6, Decoding(beam=3), banned) == plain


def test_a_beam_wider_than_the_search_space_finds_the_best_output():
    network = EncoderDecoder(tiny.network(), 7).double().eval()
    source, outputs = (
        [6, 6, EOS],
        [list(o) for n in (1, 2, 3) for o in itertools.product([3, 4, 5, 6], repeat=n)],
    )
    best = max(
        outputs, key=lambda o: log_p(network, source, o)[range(len(o) + 1), [*o, EOS]].mean()
    )
    assert search(network, [source], [3], Decoding(beam=100), [BOS, PAD]) == [best]


@given(beam=st.integers(1, 5), size=st.integers(11, 2000), seed=st.integers(0, 99))
def test_ranking_by_blocks_equals_ranking_everything(beam, size, seed):
    torch.manual_seed(seed)
    values, scores = torch.randn(3, beam, size).double(), torch.randn(3, beam).double()
    values[0, :, -1], values[1, :, 1] = 9, -math.inf
    plain = (values + scores[:, :, None]).flatten(1).topk(2 * beam)
    torch.testing.assert_close(best_continuations(values, scores, 2 * beam), tuple(plain))


def test_the_demos_transformer_translates_most_held_out_sentences_exactly(demo):
    output = Translator.load(demo.model).translate(demo.source)
    assert sum(map(str.__eq__, output, demo.reference)) > 0.8 * len(output)


def test_line_i_belongs_to_line_i_whatever_the_batches(demo, monkeypatch):
    translator, lines = Translator.load(demo.model), demo.source[:9] + demo.source[:3]
    alone = [translator.translate([line])[0] for line in lines]
    monkeypatch.setattr(translator_module, "BATCH_TOKENS", 200)
    monkeypatch.setattr(translator_module, "LINES_SORTED_TOGETHER", 7)
    assert translator.translate(iter(lines)) == alone
    assert len(set(alone)) == 9


def test_blank_lines_give_empty_lines(demo):
    output = Translator.load(demo.model).translate(
        ["A dog waits.", "", "   ", "\u200b", "a\u2028b\r☃"]
    )
    assert [bool(line) for line in output] == [True, False, False, False, True]
    assert Translator.load(demo.model).translate([]) == []


def test_an_overlong_line_is_translated_in_parts_and_nothing_is_cut(demo):
    model = Model.load(demo.model)
    short = Model(
        model.config.with_changes({"network": {"max_positions": 16}}),
        model.source,
        model.target,
        model.network,
    )
    lines = [line for line in demo.source if 8 < len(model.source.encode(line, "en")) <= 11][:3]
    translator = Translator(short)
    assert translator.translate([" ".join(lines)]) == [" ".join(translator.translate(lines))]
    for line in ("dog " * 14, "dog " * 15, "dog " * 16, "x" * 500):
        parts = list(translator._parts(line, "en"))
        assert max(map(len, parts)) <= 16
        assert [i for part in parts for i in part[:-1]] == model.source.encode(line, "en")[:-1]


@pytest.mark.parametrize("code", ["xx", "qab", "en", ""])
def test_an_unknown_language_lists_the_known(built, code):
    with pytest.raises(PbdmtError, match=r"unknown target language .* Valid: qaa"):
        Translator.load(built.store[tiny.TRANSFORMER]).translate(["x"], target=code)


def test_misuse_is_explained(built):
    translator = Translator.load(built.store[tiny.TRANSFORMER])
    with pytest.raises(PbdmtError, match="list of lines"):
        translator.translate("one string")
    with pytest.raises(PbdmtError, match="beam: Input should be greater than or equal to 1"):
        translator.translate(["x"], beam=0)
    with pytest.raises(PbdmtError, match="is a language model"):
        Translator.load(built.store[tiny.LM])
    with pytest.raises(PbdmtError, match="nowhere is not a model"):
        Translator.load("nowhere")


def test_a_damaged_or_newer_model_is_explained(built):
    folder = Path(shutil.copytree(built.store[tiny.TRANSFORMER], "model"))
    (folder / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(PbdmtError, match=r"model.safetensors is damaged"):
        Translator.load(folder)
    (folder / "config.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(PbdmtError, match=r"format version 99.*Upgrade"):
        Translator.load(folder)
