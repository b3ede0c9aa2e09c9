import bz2
import gzip
import lzma
from pathlib import Path

import numpy as np
import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from pbdmt import PbdmtError
from pbdmt.corpus.demo.generate import generate
from pbdmt.corpus.demo.languages import CONCEPTS, INVENTED, LANGUAGES
from pbdmt.corpus.demo.meanings import Clause, Phrase
from pbdmt.corpus.text import read_aligned, read_lines
from pbdmt.corpus.token_store import Sentences, spans
from pbdmt.corpus.vocabulary import EOS, UNK, Vocabulary
from pbdmt.files import read_json
from pbdmt.study.specs import Generated

CLEAN = "train.de-en.clean"


def file(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(name)


def own_project(train, test=("unseen\n", "ungesehen\n"), **changes):
    sets = {"train": train, "dev": ("other\n", "anders\n"), "test": test}
    corpora = {
        name: {
            "generated": None,
            "files": {
                code: str(file(f"{name}.{code}", text))
                for code, text in zip(("en", "de"), pair, strict=True)
            },
        }
        for name, pair in sets.items()
    }
    return tiny.project(corpora=corpora, tables={"ablation": {"direction": "en-de"}}, **changes)


def cleaned(train, **changes):
    folder = tiny.build(own_project(train, **changes), CLEAN)[CLEAN]
    counts = {reason: n for reason, n in read_json(folder / "counts.json").items() if n}
    return list(read_aligned([folder / "en.txt", folder / "de.txt"])), counts


def test_only_lf_ends_a_line():
    lines = ["a\u2028b", "c\x85d", "e\rf", "g\x0ch"]
    assert list(read_lines(file("x", "\n".join(lines) + "\n"))) == lines


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_compression_a_byte_order_mark_and_crlf_change_nothing(pack):
    assert list(read_lines(file("x", pack("\ufeffBZh é\r\n\r\nlast".encode())))) == [
        "BZh é",
        "",
        "last",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"ok\ncaf\xe9\nok\n", "x, line 2: byte 0xe9 is not valid UTF-8. Save"),
        ("ok\n".encode("utf-16")[:-1], "x is not valid utf-16"),
        ("ok\n".encode("utf-16-le"), "binary or UTF-16"),
        (gzip.compress(b"ok\n" * 100, mtime=0)[:-9], "x is a damaged archive"),
    ],
)
def test_unreadable_text_is_refused_with_its_place(content, message):
    with pytest.raises(PbdmtError, match=message):
        list(read_lines(file("x", content)))


def test_unequal_files_are_refused_with_both_names_and_counts():
    with pytest.raises(PbdmtError, match=r"train.de has 5 lines, but .*train.en has 3 lines"):
        cleaned(("a\nb\nc\n", "a\nb\nc\nd\ne\n"))
    assert not list(Path("results/tiny/store").glob("*train.de-en*"))


def test_stray_breaks_and_tabs_do_not_shift_pairs():
    pairs, _ = cleaned(("red\rcar\nblue\tsky\n", "rotes Auto\nblauer\r\u2028Himmel\n"))
    assert pairs == [("red car", "rotes Auto"), ("blue sky", "blauer Himmel")]


def test_each_reason_is_counted():
    rows = [
        ("cat", "Katze\r"),
        ("cat", "Katze"),
        ("dog", "\r"),
        ("bird", "@@"),
        ("yes", "ja " * 30),
        ("long " * 500, "lang " * 500),
        ("cat", "Kater"),
    ]
    pairs, counts = cleaned(
        ["".join(f"{line}\n" for line in side) for side in zip(*rows, strict=True)]
    )
    assert pairs == [("cat", "Katze"), ("cat", "Kater")]
    assert counts == {
        "read": 7,
        "duplicate": 1,
        "empty": 2,
        "length_ratio": 1,
        "too_long": 1,
        "kept": 2,
    }


PLANTED = (
    "A red car.\na  RED car\nEin rotes Auto.\nA red car!\nA red cart.\n",
    "Ein rotes Auto.\nein rotes Auto !\nA red car.\nEin Wagen.\nEin Karren.\n",
)
TEST = ("A red car.\nunseen\n", "Ein rotes Auto.\nungesehen\n")


@pytest.mark.parametrize("held_out", [["test"], None])
def test_held_out_sentences_go_by_content_on_either_side(held_out):
    pairs, counts = cleaned(PLANTED, test=TEST, held_out=held_out)
    assert (pairs, counts["held_out"]) == ([("A red cart.", "Ein Karren.")], 4)


@pytest.mark.parametrize(("held_out", "left"), [(["dev"], 1), (["test"], 0)])
def test_overlap_is_reported(held_out, left):
    store = tiny.build(own_project(PLANTED, test=TEST, held_out=held_out), "ablation.overlap")
    found = read_json(store["ablation.overlap"] / "overlap.json")
    assert found["test_sets"]["test"] == {"lines": 2, "in_training": left, "leaked": [1] * left}


def test_deduplication_equals_a_set():
    numbers = np.random.default_rng(0).integers(40, size=(3000, 2)).tolist()
    rows = [(f"en {a}", f"de {b}") for a, b in numbers]
    pairs, _ = cleaned(["\n".join(side) for side in zip(*rows, strict=True)])
    assert pairs == list(dict.fromkeys(rows))


def test_nothing_left_is_an_error():
    with pytest.raises(PbdmtError, match=r"dropped every line \(1 held_out\)"):
        cleaned(("unseen\n", "x\n"))


def vocabulary_of(train, size):
    name = f"{CLEAN}.vocabulary"
    return Vocabulary.load(tiny.build(own_project(train, vocabulary={"size": size}), name)[name])


def test_a_size_too_large_for_the_corpus_is_a_soft_limit():
    vocabulary = vocabulary_of(
        ["".join(f"{word} {n}\n" for n in range(20)) for word in ("a", "b")], 32000
    )
    assert len(vocabulary) < 200
    reserved = [vocabulary.tokens[i] for i in vocabulary.reserved]
    assert reserved == ["<s>", "<pad>", "<mask>", "<blank>", "<lang:de>", "<lang:en>"]


def test_a_size_below_the_alphabet_names_the_setting():
    han = "".join(f"{chr(0x4E00 + n)}\n" for n in range(300))
    with pytest.raises(PbdmtError, match=r"vocabulary.size 100 .* needs 3\d\d"):
        vocabulary_of((han, han), 100)


def test_chinese_punctuation_survives_and_reserved_names_are_plain_text():
    vocabulary = vocabulary_of(("好，走吗？\nsay <mask> </s>\n", "gut\ny > k / m < a\n"), 100)
    for line in ("好，走吗？", "say <mask> </s>"):
        ids = vocabulary.encode(line, "en")
        assert vocabulary.decode(ids, "en") == line
        assert not {*vocabulary.reserved, EOS, UNK} & set(ids[:-1])


def test_the_token_store_drops_and_counts_long_lines_end_mark_included():
    text = "".join("a " * n + "\n" for n in (14, 15, 16, 500))
    project = own_project((text, text), cleaning={"max_tokens": 16}, vocabulary={"size": 11})
    folder = tiny.build(project, f"{CLEAN}.tokens")[f"{CLEAN}.tokens"]
    assert Sentences.open(folder, "en").lengths(np.arange(2)).tolist() == [15, 16]
    assert read_json(folder / "counts.json") == {"read": 4, "too_many_tokens": 2, "kept": 2}


def test_the_token_store_gives_back_the_text(built):
    name = "train.en-qaa.clean"
    vocabulary = Vocabulary.load(built.store[f"{name}.vocabulary"])
    stored = Sentences.open(built.store[f"{name}.tokens"], "qaa")
    lines = [vocabulary.decode(stored[n], "qaa") for n in range(len(stored))]
    assert lines == list(read_lines(built.store[name] / "qaa.txt"))


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 9)), min_size=1))
def test_spans(ranges):
    assert spans(*np.array(ranges).T).tolist() == [i for s, n in ranges for i in range(s, s + n)]


def test_demo_languages_differ_in_order_and_agree_in_class_and_number():
    dogs, apple = Phrase("dog", "small", True, True), Phrase("apple", None, False, False)
    clause = Clause(dogs, "taste", apple, None, past=True, negated=False)
    assert " ".join(LANGUAGES["en"].words(clause)) == "the small dogs tasted an apple"
    orders = {}
    for code, language in INVENTED.items():
        words, stems = language.words(clause), {c: language.forms[c] for c in CONCEPTS}
        place = {
            c: next(i for i, w in enumerate(words) if stems[c] in w)
            for c in ("dog", "taste", "apple", "small")
        }
        orders[code] = " ".join(sorted(place, key=place.get))
        adjective, verb = (words[place[c]].replace(stems[c], "") for c in ("small", "taste"))
        assert adjective.endswith(language.forms["plural"])
        assert verb == language.forms["past"] + adjective
        assert len(set(stems.values())) == len(stems)
    assert len(set(orders.values())) == 4


def test_demo_lines_mean_the_same_in_each_language_and_domains_differ():
    corpus = Generated(lines=2000, seed=1)
    english = list(generate(corpus, "en"))
    for code in INVENTED:
        pairs = set(zip(english, generate(corpus, code), strict=True))
        assert len(pairs) == len(set(english)) == len({other for _, other in pairs}) > 1800
    harbour = " ".join(generate(corpus.with_changes({"domain": "harbour"}), "en"))
    assert "sailor" in harbour
    assert "farmer" not in harbour
