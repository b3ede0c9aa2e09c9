"""Decoding with the demo's Transformer. These tests are together since it is costly to train."""

from decoding.helpers import plain_search, search

from pbdmt import Translator
from pbdmt.decoding import translator as translator_module
from pbdmt.networks.stored import Model
from pbdmt.study.model_settings import Decoding


def test_cached_and_uncached_search_agree_on_a_trained_model(demo):
    model = Model.load(demo.model)
    sources = [model.source.encode(line, "en") for line in demo.source[:6]]
    banned = model.target.reserved
    plain = [
        plain_search(model.network, source, 40, Decoding(beam=3), banned) for source in sources
    ]
    assert search(model.network, sources, [40] * 6, Decoding(beam=3), banned) == plain


def test_the_demos_transformer_translates_most_held_out_sentences_exactly(demo):
    output = Translator.load(demo.model).translate(demo.source)
    assert sum(map(str.__eq__, output, demo.reference)) > 0.8 * len(output)


def test_line_i_belongs_to_line_i_whatever_the_batches(demo, monkeypatch):
    translator, lines = Translator.load(demo.model), demo.source[:9] + demo.source[:3]
    alone = [translator.translate([line])[0] for line in lines]
    monkeypatch.setattr("pbdmt.decoding.search.BATCH_TOKENS", 200)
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
        parts = list(translator._search._encode_in_parts(line, "en"))
        assert max(map(len, parts)) <= 16
        assert [i for part in parts for i in part[:-1]] == model.source.encode(line, "en")[:-1]
