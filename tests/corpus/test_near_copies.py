"""Training lines that are nearly test lines, untranslated lines, and ranges of verses.

The sentences are model-written.
"""

from pathlib import Path
from random import Random

import pytest
import tiny
from cli.helpers import pbdmt

from pbdmt.corpus.clean import screened
from pbdmt.corpus.matching import HeldOut, Learned, forms_of, leaked_rows, learned_hashes
from pbdmt.corpus.text import stored_rows
from pbdmt.files.versioned import read_json

FERRY = "The ferry to the island leaves at 9 and returns before the evening tide."
MARKET = "村里的集市每个星期六早上都在河边的广场上举行。"


def is_found(line, held_out=(FERRY, MARKET, "I have 2 cats.")):
    return bool(HeldOut(held_out).found_in(forms_of(line)))


@pytest.mark.parametrize(
    "line",
    [
        f"17 {FERRY}",
        f"3:16 {FERRY}",
        f"{FERRY} [4]",
        f"{FERRY}[citation needed]",
        f"{FERRY}²",
        FERRY.replace("9", "10"),
        f"{FERRY} Tickets are sold on board.",
        f"Be early! {FERRY.upper()}",
        f"１２{MARKET}大家都去。",
    ],
)
def test_a_number_a_note_or_another_sentence_hides_no_test_line(line):
    assert is_found(line)


@pytest.mark.parametrize(
    "line",
    [
        "I have 3 cats.",
        "I have 2 dogs.",
        "I have 2 cats. They sleep.",
        FERRY.replace("ferry", "bus"),
    ],
)
def test_a_line_that_differs_by_a_word_is_no_near_copy(line):
    assert not is_found(line)


def test_a_template_of_several_test_lines_is_no_copy_of_any():
    orders = [f"Your order number {number} has been sent to your address." for number in (1, 2, 3)]
    assert is_found(orders[2], orders[:1])
    assert not is_found(orders[2], orders[:2])
    assert is_found(orders[1], orders[:2])


def test_a_sentence_of_a_test_paragraph_leaks_it_and_a_model_remembers_near_copies():
    rows = [("Nothing else.",), (f"It was late. {FERRY}",)]
    assert list(leaked_rows(rows, [FERRY], Learned([]))) == [1]
    Path("hashes").write_bytes(learned_hashes(forms_of(f"5 {FERRY} [1]")))
    assert list(leaked_rows(rows, [], Learned([Path("hashes")]))) == [1]


ROMANIAN = [
    ("The kettle is on the stove.", "Ceainicul este pe aragaz."),
    ("Our neighbour keeps three goats.", "Vecinul nostru ține trei capre."),
    ("The museum opens in the morning.", "Muzeul se deschide dimineața."),
]
SERBIAN = [
    ("Mlijeko je u hladnjaku pored sira.", "Mleko je u frižideru pored sira."),
    ("Djeca se igraju u dvorištu cijeli dan.", "Deca se igraju u dvorištu ceo dan."),
    ("Vlak kasni deset minuta.", "Voz kasni deset minuta."),
]
PORTUGUESE = [
    ("La casa de mi madre es grande.", "A casa da minha mãe é grande."),
    ("Los estudiantes entraron en la sala.", "Os estudantes entraram na sala."),
    ("Vamos a comprar fruta en el mercado.", "Vamos comprar fruta no mercado."),
]


@pytest.mark.parametrize(
    ("pairs", "copied", "failed"),
    [
        (ROMANIAN, "The file could not be opened.", "untranslated"),
        (ROMANIAN, MARKET, "untranslated"),
        (ROMANIAN, "Ludwig van Beethoven", None),
        (ROMANIAN, "Banco de la Nación Argentina", None),
        (ROMANIAN, "1 234,50 km", None),
        (ROMANIAN, "https://example.org/a/long/address/of/a/page", None),
        (SERBIAN, "Moj brat voli da čita knjige.", None),
        (PORTUGUESE, "Ana come carne de vaca.", None),
    ],
)
def test_a_copy_is_dropped_unless_it_is_a_name_or_the_languages_are_close(pairs, copied, failed):
    *others, last = screened(iter([*pairs, (copied, copied)]), 2000, 4.0)
    assert [each.failed for each in (*others, last)] == [None, None, None, failed]


VERSES = [
    ("<range>", "Lost."),
    ("He rose.", "S-a sculat. A ieșit. A tăcut."),
    ("He left.", "<range>"),
    ("He was silent.", "<range>"),
    ("Night fell, and it rained.", "S-a înnoptat."),
    ("<range>", "A plouat."),
    ("", "Unu. Doi."),
    ("Two.", "<range>"),
    ("The end.", "Sfârșit."),
]
MERGED = [
    ("He rose. He left. He was silent.", "S-a sculat. A ieșit. A tăcut."),
    ("Night fell, and it rained.", "S-a înnoptat. A plouat."),
    ("The end.", "Sfârșit."),
]


def test_ranges_of_verses_are_merged_or_dropped_whole_and_counted():
    for side, name in enumerate(("v.en", "v.ro")):
        Path(name).write_text("".join(f"{row[side]}\n" for row in VERSES))
    done = pbdmt("corpus", "v.en", "v.ro", "--pair", "en-ro")
    assert [tuple(line.split("\t")) for line in done.stdout.decode().splitlines()] == MERGED
    assert b"joined 5 verses" in done.stderr

    train = {"generated": None, "files": {"en": "v.en", "qaa": "v.ro"}}
    store = tiny.build(tiny.project(corpora={"train": train}), "train.en-qaa.clean")
    assert list(stored_rows(store["train.en-qaa.clean"], ["en", "qaa"])) == MERGED
    assert read_json(store["train.en-qaa"] / "counts.json") == {"read": 9, "merged": 5}


def test_the_quick_ways_give_the_forms_of_the_plain_one():
    """A line with a wide space and a footnote mark takes neither."""
    random = Random(0)
    for _ in range(2000):
        line = "".join(random.choices("aB7 .!?,_\t-", k=random.randrange(8)))
        assert forms_of(line) == forms_of(f"\u3000{line}")
        plain = forms_of(f"{line.rstrip('.!? ,_-' + chr(9))}[]")
        assert (forms_of(line).exact, forms_of(line).loose - {""}) == (
            plain.exact,
            plain.loose - {""},
        )
