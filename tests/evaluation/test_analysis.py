"""Where systems differ, on model-written outputs whose faults are known."""

import pytest
import sacrebleu
from evaluation.made_up import REFERENCE, noisy

from pbdmt.evaluation.analysis import analyse
from pbdmt.evaluation.analysis.traits import repeats_itself
from pbdmt.evaluation.outputs import ScoredOutputs, System

GERMAN = [
    "Der alte Mann liest im Garten eine Zeitung.",
    "Zwei Kinder spielen mit einem roten Ball.",
    "Die Frau kauft frisches Brot auf dem Markt.",
    "Ein kleiner Hund läuft über die nasse Wiese.",
]
ENGLISH = [
    "The old man is reading a newspaper outside.",
    "Two children are playing with a red ball.",
    "The woman buys fresh bread at the market.",
    "A small dog runs across the wet meadow.",
]


def analysed(reference, *outputs, language="en", source=None, **options):
    systems = [System(str(number), [tuple(lines)]) for number, lines in enumerate(outputs)]
    return analyse(ScoredOutputs(language, [reference], source), systems, **options)


def test_each_fault_shows_in_its_own_trait():
    faulty = [
        GERMAN[0],
        "Deux enfants jouent avec un ballon rouge dans la cour.",
        "The woman buys fresh bread fresh bread there.",
        "",
    ]
    analysis = analysed(ENGLISH, ENGLISH, faulty, source=GERMAN)
    assert analysis.traits[0] == analysis.reference_traits
    assert set(analysis.reference_traits.values()) == {0, 1}
    assert analysis.traits[1] == pytest.approx(
        {
            "length ratio": (9 + 11 + 9) / 36,
            "empty lines": 25,
            "lines that repeat": 25,
            "copied words": 100 * 8 / (8 + 10 + 8),
            "copied lines": 25,
            "wrong language": 50,
        }
    )


def test_a_language_that_no_classifier_knows_is_told_from_its_source():
    invented = ["Kolu tami su kolu pena.", "Pena tami kolu sumi lo.", "Sumi lo pena tami kolu."]
    output = [invented[0], invented[1], ENGLISH[3]]
    assert "wrong language" not in analysed(invented, output, language="qaa").traits[0]
    traits = analysed(invented, output, language="qaa", source=ENGLISH[:3]).traits[0]
    assert traits["wrong language"] == pytest.approx(100 / 3)


def test_repeated_punctuation_is_no_fault():
    assert not repeats_itself(("Well", ".", ".", "."))


def test_a_length_bucket_has_the_bleu_of_its_sentences():
    reference = [line[:9] for line in REFERENCE[:50]] + REFERENCE[50:]
    output = [line[:9] for line in noisy(0.1)[:50]] + noisy(0.4)[50:]
    short, long = analysed(reference, output).by_length
    assert (short.label, short.size, long.label, long.size) == ("0–9", 50, "10–19", 250)
    assert short.scores == pytest.approx(
        [sacrebleu.corpus_bleu(output[:50], [reference[:50]]).score]
    )
    assert long.scores == pytest.approx(
        [sacrebleu.corpus_bleu(output[50:], [reference[50:]]).score]
    )


def test_a_frequency_bucket_has_the_f_measure_of_its_words():
    reference = ["a a rare", "a b odd"]
    output = ["a a a a", "rare b"]  # "rare" is in the wrong sentence
    once, often = analysed(reference, output).by_frequency
    precision, recall = 1 / 2, 1 / 3
    assert once == ("1", 3, pytest.approx([200 * precision * recall / (precision + recall)]))
    precision, recall = 2 / 4, 2 / 3
    assert often == ("2–4", 3, pytest.approx([200 * precision * recall / (precision + recall)]))

    buckets = analysed(reference, output, training_text=["a b"] * 10).by_frequency
    assert [(bucket.label, bucket.size) for bucket in buckets] == [("0", 2), ("10–99", 4)]


def test_the_examples_are_the_lines_that_differ_most_among_those_that_count():
    baseline = [*ENGLISH[:2], "Nothing.", "A small cat runs across the wet meadow."]
    system = [ENGLISH[0], "No.", *ENGLISH[2:]]
    (contrast,) = analysed(ENGLISH, baseline, system).contrasts
    assert [example.line for example in contrast.best + contrast.worst] == [3, 4, 2]
    assert contrast[:3] == (2, 1, 1)
    expected = sacrebleu.sentence_chrf("Nothing.", [ENGLISH[2]]).score
    assert contrast.best[0].baseline_chrf == pytest.approx(expected)
    (contrast,) = analysed(ENGLISH, baseline, system, lines=[0, 3]).contrasts
    assert contrast[:3] == (1, 0, 1)


def test_numbers_and_names_count_where_source_and_reference_share_them():
    source = ["Ana has 3 cats and 1,000 books.", "Then Radu left at 5 pm."]
    reference = ["Ana are 3 pisici și 1.000 de cărți.", "Apoi Radu a plecat la 17."]
    output = ("Ana are 8 pisici și 1 000 de cărți.", "Apoi Tom a plecat la 5.")
    outputs = ScoredOutputs("ro", [reference], source)
    (traits,) = analyse(outputs, [System("a", [output])]).traits
    assert (traits["numbers kept"], traits["names kept"]) == (50, 50)
