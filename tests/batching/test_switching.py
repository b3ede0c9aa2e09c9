"""Dictionaries, the lexicon, substitution and sampling."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
from equations import load

from pbdmt import PbdmtError
from pbdmt.batching.examples import Examples
from pbdmt.batching.side import Editor, Side
from pbdmt.batching.switching import Switcher
from pbdmt.corpus.dictionaries.dictionary import FILE
from pbdmt.corpus.dictionaries.lexicon import Lexicon, build_lexicon
from pbdmt.corpus.subwords.segmenters import Spaces
from pbdmt.corpus.subwords.vocabulary import SPECIALS, Vocabulary
from pbdmt.networks.masked_lm import MaskedLM
from pbdmt.objectives.base import Forward
from pbdmt.objectives.self_distillation import self_distillation_loss
from pbdmt.study.model_settings import Substitution
from pbdmt.study.objectives.language_models import SelfDistilledMasking
from pbdmt.study.specs.dictionaries import LexiconSpec

TEXT = {
    "en": "the the The dog dog cat sun@@ flower .",
    "de": "der Hund Hund hund Katze Sonnen@@ blu@@ me",
    "fr": "le chien chat",
}
PAIRS = {
    "en-de": "the der\nthe unseen\ndog hund\ncat\tkatze\nsunflower sonnenblume\n",
    "en-fr": "the le\ndog chien\ncat chat\n",
}
PIECES = dict.fromkeys(" ".join(TEXT.values()).split())
VOCABULARY = Vocabulary([*SPECIALS, *PIECES], Spaces())


class Joined(Spaces):
    def split(self, text, language):
        return (
            text.replace("sunflower", "sun@@ flower")
            .replace("Sonnenblume", "Sonnen@@ blu@@ me")
            .split()
        )

    def join(self, pieces, language):
        return " ".join(pieces).replace("@@ ", "")


def lexicon(monkeypatch, pairs=PAIRS):
    monkeypatch.setattr(Vocabulary, "load", lambda _: Vocabulary(VOCABULARY.tokens, Joined()))
    for code, text in TEXT.items():
        Path(f"{code}.txt").write_text(text + "\n")
    for pair, text in pairs.items():
        Path(pair).mkdir()
        Path(pair, FILE).write_text(text)
    spec = LexiconSpec(dictionaries={pair: pair for pair in pairs}, texts=["."], vocabulary=".")
    Path("out").mkdir()
    build_lexicon(spec, {name: Path(name) for name in [".", *pairs]}, Path("out"))
    return Lexicon.load(Path("out"), VOCABULARY)


@pytest.fixture
def switch(monkeypatch):
    """Many switched copies of a line, with a * on each token that is flagged."""
    made = lexicon(monkeypatch)

    def switch(line, language="en", room=99, copies=4000, **settings):
        ids = VOCABULARY.encode(line, language)
        switcher = Switcher(
            Editor(VOCABULARY, room, made), {0: (Substitution(**settings), language)}
        )
        plain = Side.plain(np.array(ids * copies), np.full(copies, len(ids)))
        side, _ = switcher(plain, np.zeros(copies, dtype=int), np.random.default_rng(0))
        tokens, lengths, flags = side.shown, side.lengths, side.switched
        marked = [
            VOCABULARY.tokens[i] + "*" * bool(flag) for i, flag in zip(tokens, flags, strict=True)
        ]
        lines = [" ".join(part) for part in np.split(np.array(marked), lengths.cumsum()[:-1])]
        assert all(line.endswith(" </s>") for line in lines)
        return {line[:-5]: n / copies for line, n in Counter(lines).items()}

    return switch


def shares(expected):
    return pytest.approx(expected, abs=0.025)


def test_whole_words_are_replaced_at_the_rate_and_flagged(switch):
    assert switch("sun@@ flower flower .", rate=0.3) == shares(
        {"sun@@ flower flower .": 0.7, "Sonnen@@* blu@@* me* flower .": 0.3}
    )
    assert switch("Sonnen@@ blu@@ me", "de", rate=1) == {"sun@@* flower*": 1}
    assert switch("sun@@ dog", rate=1) == {"sun@@ dog": 1}


def test_words_are_found_in_any_case_and_written_in_the_commonest(switch):
    assert set(switch("The", rate=1)) == {"der*", "le*"}
    assert set(switch("dog", rate=1)) == {"Hund*", "chien*"}
    assert switch("hund Hund", "de", rate=1) == {"dog* dog*": 1}


def test_ras_touches_a_share_of_sentences_in_one_language_and_only_common_words(switch):
    found = switch("the dog cat", rate=1, sentences=0.4, one_language=True, commonest=2)
    assert found == shares({"the dog cat": 0.6, "der* Hund* cat": 0.2, "le* chien* cat": 0.2})
    assert len(switch("the dog", rate=1)) == 4


def test_deeper_entries_are_rarer_and_never_in_the_sentences_own_language(switch):
    # The second entry leads on to German or back to French, and a third back to English.
    assert switch("chat", "fr", rate=1, depth=2) == shares({"cat*": 2 / 3 + 1 / 6, "Katze*": 1 / 6})
    assert switch("chat", "fr", rate=1, depth=3) == shares({"cat*": 6 / 7, "Katze*": 1 / 7})


def test_what_is_left_is_drawn_from_the_batch_in_the_touched_sentences_alone(switch):
    # Half of the batch's lines stay, so of its tokens that are left, "." makes 2/3 and "cat" 1/3.
    found = switch("cat .", rate=1, sentences=0.5, scramble_rest=True)
    assert found == shares(
        {"cat .": 1 / 2}
        | {f"{word}* .": 1 / 4 * 2 / 3 for word in ("Katze", "chat")}
        | {f"{word}* cat": 1 / 4 * 1 / 3 for word in ("Katze", "chat")}
    )


def test_a_sentence_never_outgrows_the_network(switch):
    assert switch("sun@@ flower", rate=1, room=3) == {"sun@@ flower": 1}


def test_a_dictionary_the_wrong_way_round_is_refused(monkeypatch):
    with pytest.raises(PbdmtError, match="must give a word in de, then one in en"):
        lexicon(monkeypatch, {"de-en": PAIRS["en-de"]})


def test_batches_switch_only_sources_and_the_lm_never_masks_a_switched_word(whole, monkeypatch):
    model, examples = load(whole, "lm")
    clean = Examples(
        [data.with_changes({"switching": None}) for data in examples.datasets], whole.store, model
    )
    batch, original = examples.batch(np.arange(150), (1,)), clean.batch(np.arange(150))
    assert torch.equal(batch.target.tokens, original.target.tokens)
    assert not torch.equal(batch.switched, examples.batch(np.arange(150), (2,)).switched)
    flags = batch.switched.split(batch.source.layout.lengths.tolist())
    for n, flagged in enumerate(flags):
        new, old = (b.source.part(n, n + 1).tokens for b in (batch, original))
        assert flagged.any() != torch.equal(new, old)
        rest = iter(old.tolist())
        assert all(token in rest for token in new[~flagged].tolist())
    seen, masked_pass = [], MaskedLM.masked_pass
    monkeypatch.setattr(MaskedLM, "masked_pass", lambda *a: seen.append(a[1:]) or masked_pass(*a))
    self_distillation_loss(SelfDistilledMasking(mask_ratio=0.9), Forward(model, batch))
    ((text, is_target),) = seen
    assert batch.switched.sum() > 20
    assert not is_target[text.in_source][batch.switched].any()
    assert is_target.sum() == round(0.9 * (len(is_target) - int(batch.switched.sum())))


def test_monolingual_text_is_its_own_target(whole):
    model, examples = load(whole, "mrasp2")
    batch = examples.batch(np.arange(len(examples) - 50, len(examples)))
    x, y = (
        model.source.decode(side.tokens.tolist(), "qac") for side in (batch.source, batch.target)
    )
    assert batch.languages == [("qac", "qac")] * 50
    assert re.search("[a-z]", x)
    assert not re.search("[a-z]", y)


def test_a_part_of_a_corpus_has_just_those_lines():
    def read(**part):
        project = tiny.project(
            corpora={"part": {"part_of": "train", **part}}, tables={"ablation": {"train": "part"}}
        )
        return (
            (tiny.build(project, "part.en-qaa")["part.en-qaa"] / "en.txt").read_text().splitlines()
        )

    assert read(lines=[3, 200]) == read()[2:]
    with pytest.raises(PbdmtError, match="ends before line 201"):
        read(lines=[3, 201])


def test_a_retagged_source_has_the_tag_of_the_language_that_its_words_come_from(whole):
    model, examples = load(whole, "mrasp2")
    (unpaired,) = [data for data in examples.datasets if data.languages == ("qac", "qac")]
    data = unpaired.with_changes({"switching": {"rate": 1, "sentences": 0.5}})
    batch = Examples([data], whole.store, model).batch(np.arange(50))
    seen = set()
    for n, flags in enumerate(batch.switched.split(batch.source.layout.lengths.tolist())):
        source, target = (side.part(n, n + 1).tokens for side in (batch.source, batch.target))
        assert target[0] == model.target.tag("qac")
        seen.add((bool(flags.any()), int(source[0])))
    assert seen == {(True, model.source.tag("en")), (False, model.source.tag("qac"))}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, ["qac"]),
        ({"word_by_word": False}, []),
        ({"parallel": {"en-qac": "more"}}, []),
        ({"dictionaries": {"en-qac": None}}, []),
    ],
)
def test_only_a_language_with_a_dictionary_and_no_pairs_is_learnt_word_by_word(changes, expected):
    others = dict.fromkeys(tiny.EVERY_TABLE["tables"].keys() - {"supervised"})
    plan = tiny.whole(multilingual=changes, tables=others).plan
    for name in ("mrasp2", "pbd-mt"):
        switched = [data for data in plan.specs[name].data if data.switching]
        for setting in ("retag", "scramble_rest"):
            found = [data.languages[0] for data in switched if getattr(data.switching, setting)]
            assert found == expected


def test_a_mixed_sentence_cannot_be_retagged():
    with pytest.raises(PbdmtError, match="retag needs one_language"):
        Substitution.parse({"rate": 0.9, "retag": True})
