"""The noises of CeMAT, mBART, MASS and CSP, on a vocabulary that can be read."""

from collections import Counter
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pbdmt.batching.infilling import span_lengths
from pbdmt.batching.noise import noised
from pbdmt.batching.side import Editor, Side
from pbdmt.corpus.dictionaries.dictionary import FILE
from pbdmt.corpus.dictionaries.lexicon import Lexicon, build_lexicon
from pbdmt.corpus.subwords.segmenters import Spaces
from pbdmt.corpus.subwords.vocabulary import EOS, MASK, SPECIALS, Vocabulary
from pbdmt.study.noises.dual_masking import DualMasking
from pbdmt.study.noises.infilling import Infilling
from pbdmt.study.noises.one_span import SpanMasking, SpanSwitching
from pbdmt.study.specs.dictionaries import LexiconSpec

# A word is its language's letter and a meaning. Every third is two subwords. Only the first ten
# meanings are in the dictionaries.
MEANINGS, KNOWN = "abcdefghijklmnopqrst", "abcdefghij"
LETTERS = {"en": "e", "de": "d", "fr": "f"}
NO_MASKS = {"source": (0, 0), "target": (0, 0), "monolingual": (0, 0)}


class Pieces(Spaces):
    def split(self, text, language):
        pieces = (
            [f"{w}@@", w[::-1] + "x"] if w[-1] in MEANINGS[::3] else [w] for w in text.split()
        )
        return [piece for word in pieces for piece in word]

    def join(self, pieces, language):
        before = ["", *pieces]
        return " ".join(
            p.removesuffix("@@") for b, p in zip(before, pieces, strict=False) if "@" not in b
        )


def line(code, meanings):
    return " ".join(LETTERS[code] + meaning for meaning in meanings)


TEXT = " ".join(line(code, MEANINGS) for code in LETTERS)
VOCABULARY = Vocabulary([*SPECIALS, MASK, "<lang:en>", ".", *Pieces().split(TEXT, "")], Pieces())
M = VOCABULARY.special(MASK)


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lexicon")
    for code in LETTERS:
        (folder / f"{code}.txt").write_text(line(code, MEANINGS) + "\n")
        (folder / code).mkdir()
        Path(folder, code, FILE).write_text("".join(f"e{m} {LETTERS[code]}{m}\n" for m in KNOWN))
    spec = LexiconSpec(dictionaries={"en-de": "de", "en-fr": "fr"}, texts=["."], vocabulary=".")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Vocabulary, "load", lambda _: VOCABULARY)
        build_lexicon(spec, {name: folder / name for name in (".", "de", "fr")}, folder)
    return Editor(VOCABULARY, 99, Lexicon.load(folder, VOCABULARY))


def side(lines):
    ids = [VOCABULARY.encode(text, "en") for text in lines]
    return Side.plain(np.concatenate(ids), np.array([len(i) for i in ids]))


def apply(noise, editor, sources, targets=None, language="en", seed=0):
    languages = (language, "de") if targets else (language, language)
    x, y = side(sources), side(targets or sources)
    return noised(noise, editor, x, y, languages, np.random.default_rng(seed))


def rows(side, values):
    return [row[:-1] for row in np.split(values, side.lengths.cumsum()[:-1])]


def words(ids):
    return VOCABULARY.decode(ids, "en").split()


def whole_words(ids):
    return VOCABULARY.encode(VOCABULARY.decode(ids, "en"), "en") == [*ids, EOS]


def runs(flags):
    return sum(flag for flag, _ in groupby(flags))


sentences = st.lists(st.text(MEANINGS, min_size=1, max_size=12), min_size=1, max_size=5)
seeds = st.integers(0, 2**32)
NOISES = [Infilling(), SpanMasking(), SpanSwitching(), DualMasking()]


@pytest.mark.parametrize(("noise", "pair"), [*((n, False) for n in NOISES), (DualMasking(), True)])
@given(meanings=sentences, seed=seeds, spare=st.sampled_from([0, 50]))
def test_specials_stay_and_the_target_is_whole(editor, noise, pair, meanings, seed, spare):
    sources, german = ([line(code, m) for m in meanings] for code in ("en", "de"))
    room = side(sources).lengths.max() + spare
    x, y = apply(
        noise, Editor(VOCABULARY, room, editor.lexicon), sources, pair and german, seed=seed
    )
    assert (y.tokens == side(german if pair else sources).tokens).all()
    assert x.lengths.max() <= room
    assert np.flatnonzero(x.shown == EOS).tolist() == (x.lengths.cumsum() - 1).tolist()
    assert not x.scored[x.tokens == EOS].any()
    assert not (x.scored & x.switched).any()
    for own in (x, y):
        assert set(own.shown) <= {M, EOS, *VOCABULARY.text_ids}
    assert isinstance(noise, Infilling) or not y.scored[y.tokens == EOS].any()
    assert y.scored.any()


@given(meanings=st.permutations(MEANINGS), count=st.integers(1, 20), seed=seeds)
def test_infilling_drops_whole_words_only_where_it_leaves_a_mask(editor, meanings, count, seed):
    text = line("en", meanings[:count])
    x, y = apply(Infilling(), editor, [text], seed=seed)
    assert y.scored.all()
    assert (y.shown == y.tokens).all()
    assert whole_words(x.shown[(x.shown != M) & (x.shown != EOS)])
    places = {word: n for n, word in enumerate(["<", *text.split(), ">"])}
    shown = ["<", *words(x.shown), ">"]
    assert (MASK, MASK) not in pairwise(shown)
    assert all(places[b] == places[a] + 1 for a, b in pairwise(shown) if MASK not in (a, b))
    assert abs(count + 2 - len(set(shown) - {MASK}) - 0.35 * count) < 1


def test_infilled_spans_are_poisson():
    lengths = np.array(span_lengths(50_000, 30_000, 3.5, np.random.default_rng(0)))
    assert lengths.sum() == 50_000
    found = lengths.mean(), lengths.var(), (lengths == 0).mean()
    assert found == pytest.approx((3.5, 3.5, np.exp(-3.5)), rel=0.1)


def test_infilling_permutes_sentences_if_asked(editor):
    def outputs(**settings):
        x, _ = apply(Infilling(ratio=1e-9, **settings), editor, ["ea eb . ec ed ."] * 20)
        return {" ".join(words(row)) for row in rows(x, x.shown)}

    assert outputs() == {"ea eb . ec ed .", "ec ed . ea eb ."}
    assert outputs(permute=False) == {"ea eb . ec ed ."}


@pytest.mark.parametrize("noise", [SpanMasking(), SpanSwitching()])
@given(meanings=sentences, seed=seeds)
def test_the_decoder_writes_one_span_and_reads_only_what_precedes_each_token(
    editor, noise, meanings, seed
):
    x, y = apply(noise, editor, [line("en", m) for m in meanings], seed=seed)
    parts = (rows(y, y.tokens), rows(y, y.shown), rows(y, y.scored), rows(x, x.shown))
    for tokens, shown, span, source in zip(*parts, strict=True):
        start, stop = np.flatnonzero(span)[[0, -1]] + [0, 1]
        count = len if isinstance(noise, SpanMasking) else lambda ids: len(words(ids))
        assert runs(span) == 1
        assert abs(count(tokens[span]) - count(tokens) / 2) <= 0.5
        assert isinstance(noise, SpanMasking) or whole_words(tokens[span])
        assert shown.tolist() == [t if start <= n + 1 < stop else M for n, t in enumerate(tokens)]
        after = len(tokens) - stop
        assert [*source[:start], *source[len(source) - after :]] == tokens[~span].tolist()


def test_masss_rates(editor):
    x, y = apply(SpanMasking(), editor, [line("en", "bcefhiklno")] * 4000)
    starts = Counter(span.argmax() for span in rows(y, y.scored))
    assert [starts[n] / 4000 for n in range(6)] == pytest.approx([0.3, *[0.1] * 4, 0.3], abs=0.025)
    shown, real = x.shown[y.scored], x.tokens[y.scored]
    assert ((shown == M).mean(), (shown == real).mean()) == pytest.approx((0.8, 0.1), abs=0.012)


@pytest.mark.parametrize(
    ("word", "shares"),
    [("ea", {"da": 0.4, "fa": 0.4, "ea": 0.1, MASK: 0}), ("ek", {MASK: 0.8, "ek": 0.1})],
)
def test_csps_rates(editor, word, shares):
    x, _ = apply(SpanSwitching(), editor, [word] * 4000)
    found = Counter(" ".join(words(row)) for row in rows(x, x.shown))
    assert {word: found[word] / 4000 for word in shares} == pytest.approx(shares, abs=0.025)


@given(english=st.text(MEANINGS, min_size=1), german=st.text(MEANINGS, min_size=1), seed=seeds)
def test_an_aligned_word_is_masked_exactly_when_its_source_is_switched(
    editor, english, german, seed
):
    english, german = english[:30], german[:30] + english[::2][:10]
    x, y = apply(
        DualMasking(**NO_MASKS), editor, [line("en", english)], [line("de", german)], seed=seed
    )
    switched = {word[1] for word in words(x.shown[x.switched])}
    aligned = set(english) & set(german) & set(KNOWN)
    assert switched <= aligned
    assert len(switched) == min(len(aligned), np.ceil(0.15 * len(english)))
    assert words(x.shown) == [("f" if m in switched else "e") + m for m in english]
    assert words(y.tokens[y.scored]) == [f"d{m}" for m in german if m in switched]
    assert ((y.shown == M) == y.scored).all()


def test_a_word_is_switched_through_its_aligned_word_but_never_to_it(editor):
    x, y = side(["da"] * 20), side(["ea"] * 20)
    x, y = noised(DualMasking(**NO_MASKS), editor, x, y, ("de", "en"), np.random.default_rng(0))
    assert words(x.shown) == ["fa"] * 20


@given(meanings=sentences, seed=seeds)
def test_monolingual_text_has_the_same_masks_on_both_sides(editor, meanings, seed):
    lines = [line("en", m) for m in meanings]
    x, y = apply(DualMasking(), editor, lines, seed=seed)
    # The same seed switches the same words, since ACM draws first.
    only_x, only_y = apply(DualMasking(**NO_MASKS), editor, lines, seed=seed)
    assert [w[1] for w in words(only_x.shown[x.switched])] == [
        w[1] for w in words(y.tokens[only_y.scored])
    ]
    assert (y.shown[only_y.scored] == M).all()
    for name in ("tokens", "shown", "scored"):
        assert (getattr(x, name)[~x.switched] == getattr(y, name)[~only_y.scored]).all()


LONG = [line("en", "bcefhi" * 15)] * 600


def shares(side):
    return np.array([row.mean() for row in rows(side, side.scored)])


def test_each_sentence_draws_its_own_masking_rate(editor):
    x, y = apply(DualMasking(aligned=False), editor, LONG, [line("de", "bcefhi" * 15)] * 600)
    _, alone = apply(DualMasking(aligned=False), editor, LONG)
    for own, (low, high) in ((x, (0.1, 0.2)), (y, (0.2, 0.5)), (alone, (0.3, 0.4))):
        quartiles = np.quantile(shares(own), [0, 0.25, 0.5, 0.75, 1])
        assert quartiles == pytest.approx(np.linspace(low, high, 5) + 0.005, abs=0.02)
        assert (own.shown[own.scored] == M).mean() == pytest.approx(0.8, abs=0.015)
    roomy = Editor(VOCABULARY, 200, editor.lexicon)
    assert shares(apply(DualMasking(**NO_MASKS), roomy, LONG)[1]).mean() == pytest.approx(
        0.3, abs=0.01
    )


@pytest.mark.parametrize("targets", [None, [line("de", "bklnoq" * 15)] * 600])
def test_each_switch_changes_what_it_names(editor, targets):
    def both(**settings):
        return apply(DualMasking(**settings), editor, LONG, targets)

    (x, y), (bare_x, bare_y) = both(), both(encoder_mask=False)
    assert x.scored.any()
    assert x.switched.any()
    assert (bare_x.shown == x.tokens).all()
    assert not bare_x.scored.any()
    assert (bare_y.shown == y.shown).all()
    assert not both(aligned=False)[0].switched.any()
    assert (both(dynamic=False)[0].tokens == x.tokens).all()
    assert {share for own in both(dynamic=False, aligned=False) for share in shares(own)} == {
        32 / 90
    }


@pytest.mark.parametrize(("noise", "random_words"), [(SpanSwitching(), 0.05), (DualMasking(), 0)])
def test_a_language_without_a_dictionary_is_masked_and_not_translated(editor, noise, random_words):
    x, _ = apply(noise, editor, ["eb ec"] * 2000, language="xx")
    assert x.scored.any()
    assert len(words(x.shown[x.switched])) / 4000 == pytest.approx(random_words, rel=0.2)
