"""Filters, held-out sentences, repeats and shards."""

import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import tiny
from corpus.helpers import ENGLISH, cleaned, lines_file, own_project, reason_to_drop

from pbdmt import PbdmtError
from pbdmt.corpus.matching import matching_form
from pbdmt.corpus.subwords.token_store import Sentences
from pbdmt.corpus.subwords.vocabulary import Vocabulary
from pbdmt.corpus.text import stored_rows
from pbdmt.files.versioned import read_json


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


@pytest.mark.parametrize(
    "translation",
    [
        "பள்ளிகள் நாளை மீண்டும் திறக்கப்படுகின்றன.",
        "სკოლები ხვალ ხელახლა გაიხსნება მოსწავლეებისთვის.",
        "学校明天复课。",
    ],
)
def test_the_length_ratio_is_fair_to_every_script(translation):
    assert reason_to_drop("Schools reopen.", translation) is None
    assert reason_to_drop("Schools reopen.", " ".join([translation] * 6)) == "length_ratio"
    assert reason_to_drop(" ".join(ENGLISH * 2), translation) == "length_ratio"


PLANTED = (
    "A red car.\na  RED car\nEin rotes Auto.\nA red car!\nA red cart.\n",
    "Ein rotes Auto.\nein rotes Auto !\nA red car.\nEin Wagen.\nEin Karren.\n",
)
TEST = ("A red car.\nunseen\n", "Ein rotes Auto.\nungesehen\n")


@pytest.mark.parametrize("held_out", [["test"], None])
def test_held_out_sentences_go_by_content_on_either_side(held_out):
    pairs, counts = cleaned(PLANTED, test=TEST, held_out=held_out)
    assert (pairs, counts["held_out"]) == ([("A red cart.", "Ein Karren.")], 4)


@pytest.mark.parametrize(
    ("plain", "capitals"),
    [("Kapı açık.", "KAPI AÇIK."), ("İki inek", "İKİ İNEK"), ("Ο δρόμος", "Ο ΔΡΟΜΟΣ")],
)
def test_capitals_hide_no_held_out_sentence(plain, capitals):
    assert matching_form(plain) == matching_form(capitals)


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


@pytest.mark.parametrize("shard_sentences", [100, 9])
def test_shards_hold_what_one_job_would(shard_sentences):
    """Repeats in other spacing, and in another corpus, must meet in one shard."""
    for code, word in (("en", "a"), ("qaa", "b")):
        Path(code).write_text("".join(f"{word} {n % 7}\n{word}  {n % 9} \n\n" for n in range(20)))
    files = {"files": {"en": "en", "qaa": "qaa"}, "sentences": 60}
    corpora = {"one": files, "two": files, "train": {"sentences": 200, "generated": {"lines": 12}}}
    results = []
    for size in (10**6, shard_sentences):
        project = tiny.project(
            corpora=corpora,
            cleaning={"shard_sentences": size},
            tables={"ablation": {"train": ["one", "two", "train"]}},
        )
        text = "one_and_2_more.en-qaa.clean"
        store = tiny.build(project, f"{text}.tokens")
        rows = list(stored_rows(store[text], ["en", "qaa"]))
        vocabulary = Vocabulary.load(store[f"{text}.vocabulary"])
        stored = Sentences.open(store[f"{text}.tokens"], "qaa")
        assert [stored[n] for n in range(len(stored))] == [
            vocabulary.encode(line, "qaa") for _, line in rows
        ]
        results.append((Counter(rows), read_json(store[text] / "counts.json")))
    assert len(project.plan.specs[text].shards) == math.ceil(320 / shard_sentences)
    assert results[0] == results[1]


def test_only_the_languages_that_cleaning_wronged_are_trained_again():
    def revision(code):
        corpus = {"generated": None, "files": {"en": lines_file("x", "x"), code: "x"}}
        corpora = dict.fromkeys(["train", "dev", "test"], corpus)
        plan = tiny.project(corpora=corpora, tables={"ablation": {"direction": f"en-{code}"}}).plan
        return next(spec.revision for spec in plan.specs.values() if spec.stage == "clean")

    assert list(map(revision, ["de", "ru", "zh", "ta", "th", "tr", "el"])) == [1, 1, 1, 2, 2, 2, 2]
