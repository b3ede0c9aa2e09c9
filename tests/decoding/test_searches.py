"""N-best lists, sampling, MBR, ensembles and scores, as `Translator` offers them."""

from dataclasses import replace
from statistics import fmean

import pytest
import sacrebleu
import tiny
import torch

from pbdmt import PbdmtError, Translator
from pbdmt.decoding import search
from pbdmt.networks.stored import Model
from pbdmt.study.model_settings import AsScored, Decoding

LINES = ["The farmer sees a horse.", "A dog waits.", "The child paints a wagon. A cat sleeps."]
EN_QAA = {"source": "en", "target": "qaa"}


@pytest.fixture(scope="module")
def translator(whole):
    return Translator.load(whole.store[tiny.TRANSFORMER], exact=True)


def texts(found):
    return [each.translation for each in found.alternatives]


def test_an_nbest_list_starts_with_the_translation_and_has_no_text_twice(translator):
    *lists, blank, copied = translator.translate_in_detail([*LINES, "", "42"], nbest=4)
    assert [each.translation for each in lists] == translator.translate(LINES)
    for found in lists:
        assert found.alternatives[0] == found._replace(alternatives=())
        assert 1 < len(set(texts(found))) == len(texts(found)) <= 4
    scores = [each.score for each in lists[0].alternatives]
    assert scores == sorted(scores, reverse=True)
    assert (texts(blank), texts(copied)) == ([""], ["42"])
    assert len(texts(translator.translate_in_detail(LINES, nbest=12)[0])) > 5


def test_every_alternative_keeps_its_placeholders(translator):
    (found,) = translator.translate_in_detail(["  The farmer sees <b>%s</b>."], nbest=3)
    for text in texts(found):
        assert text.startswith("  ")
        assert [text.count(part) for part in ("%s", "<b>", "</b>")] == [1, 1, 1]


def test_samples_follow_from_the_seed_and_the_line_alone(translator):
    together = translator.translate(LINES, sample=True)
    assert together == [translator.translate([line], sample=True)[0] for line in LINES]
    assert together != translator.translate(LINES, sample=True, seed=2)
    assert translator.translate(LINES, sample=True, top_k=1) == translator.translate(LINES, beam=1)


def test_mbr_takes_the_sample_that_sacrebleu_finds_closest_to_all(translator):
    drawn = translator.translate_in_detail(LINES, sample=True, nbest=12, as_is=True)
    for found, chosen in zip(drawn, translator.translate(LINES, mbr=12, as_is=True), strict=True):
        samples = texts(found)
        assert len(samples) == 12
        utilities = [
            fmean(sacrebleu.sentence_chrf(sample, [other]).score for other in samples)
            for sample in samples
        ]
        assert chosen == samples[utilities.index(max(utilities))]


def test_a_model_that_was_scored_with_mbr_takes_it_unless_told_otherwise(whole, translator):
    model = Model.load(whole.store[tiny.TRANSFORMER])
    by_mbr = Translator(replace(model, as_scored=AsScored(decoding=Decoding(mbr=6))), exact=True)
    assert by_mbr.translate(LINES) == translator.translate(LINES, mbr=6)
    assert by_mbr.translate(LINES, beam=3) == translator.translate(LINES, beam=3)
    assert by_mbr.translate(LINES, mbr=0) == translator.translate(LINES)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"nbest": 0}, "nbest must be from 1"),
        ({"nbest": 10**9}, "nbest must be from 1"),
        ({"nbest": 4, "beam": 2}, "more than beam 2"),
        ({"nbest": 4, "mbr": 2}, "more than mbr 2"),
        ({"mbr": 10**9}, "mbr: Input should be less"),
        ({"mbr": 4, "beam": 2}, "beam has no effect"),
        ({"top_k": 4}, "top_k is only for sampling"),
        ({"sample": True, "temperature": 0}, "temperature: Input should be greater"),
        ({"beams": 4}, "unknown key"),
    ],
)
def test_options_that_make_no_sense_are_refused_before_any_line(translator, options, cause):
    with pytest.raises(PbdmtError, match=cause):
        translator.translate_in_detail([], **options)


def test_a_given_translation_scores_as_in_the_search(demo):
    translator = Translator.load(demo.model)
    found = translator.translate_in_detail(demo.source[:8], as_is=True)
    scores = translator.score(demo.source[:8], [each.translation for each in found])
    assert scores == pytest.approx([each.score for each in found], abs=1e-4)
    assert max(translator.score(demo.source[:8], demo.reference[8:16])) < min(scores)
    assert translator.score([], []) == []
    with pytest.raises(PbdmtError, match="2 lines, and 1 translations"):
        translator.score(["a", "b"], ["c"])
    with pytest.raises(PbdmtError, match="pair 2 is longer"):
        translator.score(["a", "b"], ["c", "dog " * 5000])


def test_an_ensemble_is_neither_member_and_a_model_with_itself_is_that_model(whole, translator):
    first, second = whole.store[tiny.TRANSFORMER], whole.store["pbd-mt-en-qaa"]
    scores = {
        paths: Translator.load(*paths).score(LINES, LINES)
        for paths in [(first,), (second,), (first, first), (first, second)]
    }
    assert scores[first, first] == pytest.approx(scores[first,])
    for joined, *alone in zip(scores[first, second], scores[first,], scores[second,], strict=True):
        assert joined > fmean(alone)  # the log of a mean is above the mean of the logs


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ("mrasp2", "their vocabularies differ"),
        ("mask-predict-en-qaa", "non-autoregressive"),
        (tiny.LM, "is a language model"),
    ],
)
def test_models_that_cannot_be_joined_are_refused_with_the_reason(whole, other, cause):
    with pytest.raises(PbdmtError, match=cause):
        Translator.load(whole.store[tiny.TRANSFORMER], whole.store[other])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"directions": ["qaa-en"]}, "no direction in common"),
        ({"network": {"right_to_left": True}}, "right to left"),
    ],
)
def test_models_of_one_vocabulary_must_also_go_the_same_way(whole, tmp_path, changes, cause):
    model = Model.load(whole.store[tiny.TRANSFORMER])
    replace(model, config=model.config.with_changes(changes)).save(tmp_path)
    with pytest.raises(PbdmtError, match=cause):
        Translator.load(whole.store[tiny.TRANSFORMER], tmp_path)


def test_mask_predict_gives_its_lengths_as_alternatives_and_cannot_sample(whole):
    translator = Translator.load(whole.store["mask-predict-en-qaa"])
    assert len(texts(translator.translate_in_detail(LINES, nbest=3, **EN_QAA)[0])) > 1
    with pytest.raises(PbdmtError, match="non-autoregressive model cannot sample"):
        translator.translate([], mbr=4, **EN_QAA)


@pytest.mark.parametrize("name", ["mrasp2", "mask-predict-en-qaa", "pbd-nat-en-qaa"])
def test_every_decoder_works_in_a_gpus_16_bits(whole, name):
    model = Model.load(whole.store[name])
    exact, halved = (
        Translator(each).translate_in_detail(LINES[:2], **EN_QAA)
        for each in (model, search._in_16_bits(model))
    )
    assert [each.score for each in halved] == pytest.approx([e.score for e in exact], abs=0.05)


def test_threads_share_the_batches_and_leave_torch_as_it_was(translator, monkeypatch):
    monkeypatch.setattr(search, "BATCH_TOKENS", 50)
    alone = translator.translate(LINES)
    torch.set_num_threads(2)
    shared = translator.translate(LINES)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    assert (shared, threads) == (alone, 2)
