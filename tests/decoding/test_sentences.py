"""What is done around the network, which here is a stand-in that does as each test says.

The vocabularies are real, and learnt from model-written pairs.
"""

import itertools
from pathlib import Path
from types import SimpleNamespace

import pytest
import regex
import tiny
import torch

from pbdmt import Translator
from pbdmt.corpus.marking import mark_text
from pbdmt.corpus.subwords.vocabulary import Vocabulary, learn_vocabulary
from pbdmt.corpus.text import stored_rows, write_aligned
from pbdmt.corpus.words import MARKERS
from pbdmt.decoding.search import Scored, Search
from pbdmt.networks.stored import ModelConfig
from pbdmt.study.base import Ref
from pbdmt.study.model_settings import Decoding
from pbdmt.study.specs.text import MarkedTextSpec
from pbdmt.study.specs.vocabularies import VocabularySpec

SENTENCES = [
    ("I can't see my book here.", "Nu-mi văd cartea aici."),
    ("We need water, and Tom helped me.", "Avem nevoie de apă, iar Tom m-a ajutat."),
    ("Where is Mary? She is at home!", "Unde este Mary? Ea este acasă!"),
    ('He said "no" - so I am tired.', 'El a zis "nu" - deci sunt obosit.'),
    ("Yes, we like this quick brown fox, Tom.", "Da, ne place această vulpe jucăușă, Tom."),
]
PAIRS = [*SENTENCES * 40, *((f"I have {n} books.", f"Am {n} cărți.") for n in range(200))]


def vocabulary(folder, pairs, *, is_taught):
    inputs = {name: Path(folder, name) for name in ("text", "marked", "vocabulary")}
    for path in inputs.values():
        path.mkdir()
    write_aligned([inputs["text"] / "en.txt", inputs["text"] / "ro.txt"], pairs)
    mark_text(MarkedTextSpec(text=Ref("text"), languages=("en", "ro")), inputs, inputs["marked"])
    text = Ref("marked" if is_taught else "text")
    spec = VocabularySpec(texts=(text,), languages=("en", "ro"), size=400, algorithm="bpe")
    learn_vocabulary(spec, inputs, inputs["vocabulary"])
    return Vocabulary.load(inputs["vocabulary"])


@pytest.fixture
def network(monkeypatch, tmp_path):
    """It copies what it reads, unless `writes` says otherwise."""
    network = SimpleNamespace(read=[], writes=lambda text: text, score=-0.1)

    def of_text(_, lines, *__):
        network.read += lines
        return [[Scored(network.writes(line), network.score)] for line in lines]

    def translator(*, is_taught=True, pairs=PAIRS):
        known = vocabulary(tmp_path, pairs, is_taught=is_taught)
        config = ModelConfig(
            network=tiny.network(), languages=("en", "ro"), directions=("en-ro",), decodes_by="beam"
        )
        model = SimpleNamespace(
            source=known,
            target=known,
            config=config,
            decoding=Decoding(),
            usual_direction=None,
            device=torch.device("cpu"),
        )
        return Translator(model)

    monkeypatch.setattr(Search, "of_text", of_text)
    network.translator = translator
    return network


either_kind = pytest.mark.parametrize("is_taught", [True, False])


def test_marked_pairs_have_the_same_markers_on_both_sides_in_place_of_what_is_copied(tmp_path):
    known = vocabulary(tmp_path, PAIRS, is_taught=True)
    rows = list(stored_rows(tmp_path / "marked", ["en", "ro"]))
    marked = [row for row in rows if set(row[0]) & set(MARKERS)]
    assert [row for row in rows if row not in marked] == PAIRS
    assert len(marked) == pytest.approx(len(PAIRS) / 4, rel=0.2)
    for english, romanian in marked:
        assert sorted(filter(MARKERS.count, english)) == sorted(filter(MARKERS.count, romanian))
    assert {(f"I have {each} books.", f"Am {each} cărți.") for each in MARKERS} <= set(marked)
    assert known.characters.issuperset(MARKERS)


@either_kind
@pytest.mark.parametrize(
    ("line", "read", "written"),
    [
        ("I can’t see.", ["I can't see."], "I can't see."),
        ("He said “no” — so…", ['He said "no" - so...'], 'He said "no" - so...'),
        ("Ｗhere is Ｔom？", ["Where is Tom?"], "Where is Tom?"),
        ("TOM HELPED ME. I CAN'T SEE MARY.", ["Tom helped me.", "I can't see Mary."], None),
        ("Where Is My Book?", ["Where is my book?"], None),
        ("we need water", ["We need water"], None),
        ("Tom helped me. Mary is at home.", ["Tom helped me.", "Mary is at home."], None),
        ("He said no. We need water.", ["He said no.", "We need water."], None),
        ("We need approx. Tom here.", ["We need approx. Tom here."], None),
        ("“I am tired. We need water.”", ["I am tired.", "We need water."], None),
        ("(I am tired. We need water.)", ["I am tired.", "We need water."], None),
        ("'I am tired. We need water.'", ["I am tired.", "We need water."], None),
        ('"Where is Tom?" we said.', ["Where is Tom?", "We said."], None),
        ('He said "no".', ['He said "no".'], None),
        ("  - I am tired.\t\t2. We need water.\t", ["I am tired.", "We need water."], None),
        ("<p>I am tired. We need water.</p>", ["I am tired.", "We need water."], None),
    ],
)
def test_the_network_reads_plain_sentences_and_the_rest_is_put_back(
    network, is_taught, line, read, written
):
    assert network.translator(is_taught=is_taught).translate([line]) == [written or line]
    assert [text for text in network.read if text] == read


def test_straight_marks_become_curly_for_a_model_that_knows_only_those(network):
    pairs = [(a.replace("'", "’").replace('"no"', "“no”"), b.replace('"', "")) for a, b in PAIRS]
    network.translator(pairs=pairs).translate(['I can\'t see "my" book.'])
    assert "I can’t see “my” book." in network.read


def test_a_script_without_case_or_spaces_is_left_whole(network):
    pairs = [
        ("我们需要水，他们在家。", "We need water."),
        *((f"我有{n}本书。", f"I have {n} books.") for n in range(200)),
    ]
    network.writes = lambda text: "It is " + "".join(filter(MARKERS.count, text)) + "."
    translator = network.translator(pairs=pairs)
    assert translator.translate(["我们在IBM。我有907本书,他们在家。"]) == ["It is IBM. It is 907."]
    assert network.read == [f"我们在{MARKERS[0]}。", f"我有{MARKERS[0]}本书，他们在家。"]


def test_a_taught_model_gets_a_marker_for_each_number_and_new_name(network):
    line = "Tom and Zuri Okafor have 1,250.75 books at https://a.org/b?c=D. Zuri helped B12."
    (found,) = network.translator().translate_in_detail([line])
    one, two, three = MARKERS[:3]
    assert network.read == [f"Tom and {one} have {two} books at {three}.", f"{one} helped {two}."]
    assert found.translation == line
    assert "copied" in found.flags  # only its capital spoke for the second Zuri


PROTECTED = [
    "%s",
    "%1$s",
    "%(name)s",
    "{0}",
    "{{user}}",
    "${x}",
    "a.b@c.org",
    "www.c.org/d",
    "`f(x)`",
]


@either_kind
@pytest.mark.parametrize(
    "writes",
    [lambda text: "Nu.", lambda text: f"{text} {text}", lambda text: " ".join(text.split()[::-1])],
    ids=["loses", "repeats", "moves"],
)
def test_whatever_the_network_does_each_placeholder_comes_out_once(network, is_taught, writes):
    network.writes = writes
    translator = network.translator(is_taught=is_taught)
    pairs = list(itertools.product(PROTECTED, repeat=2))
    lines = [f"I see {a} and my {b} here" for a, b in pairs] + [" and ".join(PROTECTED)]
    for line, output in zip(lines, translator.translate(lines), strict=True):
        assert [output.count(each) for each in PROTECTED] == [
            line.count(each) for each in PROTECTED
        ]
        assert not regex.search(r"[\p{Co}\p{Cn}]", output)


def test_an_untaught_model_gets_a_name_that_it_copies_and_its_number_is_set_right(network):
    network.writes = lambda text: regex.sub(r"\d+", "4", text.replace("%s", "")).replace(
        "Tom ", "Toms "
    )
    translator = network.translator(is_taught=False)
    line = "I see %s and 47 books."
    assert translator.translate_in_detail([line])[0].translation == line
    assert "I see Tom and 47 books." in network.read


@either_kind
def test_tags_go_around_the_translation_of_their_words(network, is_taught):
    romanian = {"We like this book.": "Cartea aceasta ne place.", "this": "Asta", "book": "Carte"}
    network.writes = lambda text: romanian.get(text, text)
    line = 'We like <b>this</b> <a href="x.html">book</a>.'
    assert network.translator(is_taught=is_taught).translate([line]) == [
        '<a href="x.html">Cartea</a> <b>aceasta</b> ne place.'
    ]


@either_kind
def test_a_glossarys_terms_are_used(network, is_taught):
    glossary = {"brown fox": "vulpe roșcată", "fox": "vulpoi", "me": "eu"}
    lines = ["Brown fox is at home.", "We like this Fox here.", "WE LIKE THIS FOX."]
    assert network.translator(is_taught=is_taught).translate(lines, glossary=glossary) == [
        "Vulpe roșcată is at home.",
        "We like this vulpoi here.",
        "WE LIKE THIS VULPOI.",
    ]


@pytest.mark.parametrize(
    ("line", "written", "score", "flags"),
    [
        ("We need water.", "Avem nevoie de apă.", -0.1, []),
        ("I have 1,000 books.", "Am 1.000 de cărți.", -0.1, []),
        ("I have 47 books.", "Am cărți.", -0.1, ["number"]),
        ("We need water.", "Avem nevoie de nevoie de apă.", -0.1, ["repetition"]),
        ("We need water.", "Avem apă.", -3.0, ["low_score"]),
        (
            "Zygomorphic quixotry jeopardizes vexillology.",
            "Avem nevoie de apă aici.",
            -0.1,
            ["unfamiliar"],
        ),
        ("We need water, and Tom helped me.", "Apă.", -0.1, ["short"]),
        ("We need water.", "We need water.", -0.1, ["untranslated"]),
        ("Нам нужна вода.", "", -0.1, ["untranslated"]),
    ],
)
def test_flags(network, line, written, score, flags):
    network.writes, network.score = lambda _: written, score
    assert network.translator(is_taught=False).translate_in_detail([line])[0].flags == flags


@either_kind
def test_a_tag_does_not_cut_into_a_placeholder_or_a_number(network, is_taught):
    lines = ["I see <b>{0}</b> here.", "I see <i>%1$s</i> and <b>1,250</b> books."]
    assert network.translator(is_taught=is_taught).translate(lines) == lines
