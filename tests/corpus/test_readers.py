"""A file as people really save it gives the same pairs as a clean one, or says what is unclear."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
import stand_ins
import tiny
from hypothesis import given
from hypothesis import strategies as st

from pbdmt import PbdmtError
from pbdmt.corpus import streams
from pbdmt.corpus.archives import InputFile
from pbdmt.corpus.formats.files import saved_rows
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.languages import parse_pair
from pbdmt.corpus.text import read_aligned, read_lines
from pbdmt.study.reading import Hints

PAIRS = [
    ("Good morning, Anna.", "Guten Morgen, Anna."),
    ('"Stop," she said.', "„Halt“, sagte sie."),
    ("It is 5\" long; that's all", "Es ist 5 Zoll lang; das wär's"),
    ("Salt & <pepper>", "Salz & <Pfeffer> für alle"),
    ('"Unclosed', "Offen"),
    ("No", "Nein"),
]


def read(*paths, pair="en-de", **hints):
    reading = Reading(parse_pair(pair), Hints.parse(hints))
    return list(saved_rows([InputFile(Path(p), str(p)) for p in paths], reading)), reading


def pairs(content, name="corpus", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read(name, **options)[0]


def tsv(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def sheet(rows, delimiter=",", quoting=csv.QUOTE_MINIMAL):
    csv.writer(
        text := io.StringIO(), delimiter=delimiter, quoting=quoting, lineterminator="\n"
    ).writerows(rows)
    return text.getvalue()


def jsonl(rows, shape=dict):
    return "".join(json.dumps(shape({"de": de, "en": en})) + "\n" for en, de in rows)


def tmx(rows, codes=("EN-us", "deu")):
    def unit(row):
        sides = (
            f'<tuv xml:lang="{c}"><seg>{escape(s)}</seg></tuv>'
            for c, s in zip(codes, row, strict=True)
        )
        return f"<tu>{''.join(sides)}</tu>\n"

    body = "".join(map(unit, rows))
    return f'<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n<tmx><header/><body>{body}</body></tmx>'


def xliff_units(rows, shape):
    return "".join(
        shape.format(f"<source>{escape(en)}</source><target>{escape(de)}</target>")
        for en, de in rows
    )


def xliff_1(rows):
    suggestion = "<alt-trans><source>no</source><target>nein</target></alt-trans>"
    units = xliff_units(rows, f"<trans-unit>{{}}{suggestion}</trans-unit>")
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2">'
        f'<file source-language="en-GB" target-language="de"><body>{units}</body></file></xliff>'
    )


def xliff_2(rows):
    units = xliff_units(rows, "<unit><segment>{}</segment></unit>")
    return f'<xliff version="2.0" srcLang="en" trgLang="de"><file>{units}</file></xliff>'


def wmt_xml(rows):
    sides = (
        "".join(f'<seg id="{n}">{escape(s)}</seg>' for n, s in enumerate(side))
        for side in zip(*rows, strict=True)
    )
    return (
        '<?xml version="1.0"?><dataset><doc><src lang="en"><p>{}</p></src>'
        '<ref lang="de" translator="A">{}</ref>'
        '<ref lang="de" translator="B"><seg id="0">other</seg></ref>'
        '<hyp lang="de"><seg id="0">no</seg></hyp></doc></dataset>'
    ).format(*sides)


def numbered(rows):
    return [(str(n), de, "0.5", en) for n, (en, de) in enumerate(rows)]


WITH_HEADER = {
    "tsv": lambda rows: tsv([("en", "de"), *rows]),
    "tsv, reordered": lambda rows: tsv([("id", "German", "score", "text_eng"), *numbered(rows)]),
    "tsv, titled": lambda rows: "My corpus\n\nSaved\t2026\n" + tsv([("EN-US", "de_DE"), *rows]),
    "tsv, all quoted": lambda rows: sheet([("en", "de"), *rows], "\t", csv.QUOTE_ALL),
    "csv": lambda rows: sheet([("source", "target"), *rows]),
    "csv, titled": lambda rows: sheet(
        [("My corpus", ""), ("", ""), ("Source (en)", "Target (de)"), *rows], ";"
    ),
    "csv, empty rows": lambda rows: sheet(
        [("en", "de"), *(r for row in rows for r in (row, ("", ""), ()))]
    ),
    "csv, Excel's": lambda rows: (
        "sep=;\n" + sheet([("en", "de", ""), *((*row, "") for row in rows)], ";")
    ),
    "jsonl": jsonl,
    "Hugging Face": lambda rows: jsonl(rows, lambda pair: {"id": 1, "translation": pair}),
    "json": lambda rows: json.dumps([{"de": de, "en": en} for en, de in rows], indent=1),
    "json, in one line": lambda rows: json.dumps({"data": [{"de": d, "en": e} for e, d in rows]}),
    "json, by column": lambda rows: json.dumps(
        dict(zip(("en", "de"), zip(*rows, strict=True), strict=True)), indent=1
    ),
    "tsv, in German": lambda rows: tsv([("Nr", "Deutsch", "Wert", "Englisch"), *numbered(rows)]),
    "xliff 1": xliff_1,
    "xliff 2": xliff_2,
    "tmx": tmx,
    "WMT": wmt_xml,
}
BARE = {
    "bare tsv": tsv,
    "bare tsv, quoted": lambda rows: sheet(rows, "\t"),
    "bare, titled": lambda rows: tsv([("My corpus", ""), ("", ""), *rows]),
    "bare csv": sheet,
    "bare semicolons": lambda rows: sheet(rows, ";"),
    "bare, with ids": lambda rows: tsv(
        (f"s{n}", *row, f"CC-BY 2.0 Attribution: #{n}") for n, row in enumerate(rows)
    ),
    "fast_align": lambda rows: "".join(f"{en} ||| {de}\n" for en, de in rows),
}


def archived(name):
    def pack(data):
        stand_ins.archive(Path(name), {"README.md": b"x", "__MACOSX/._c": b"x", "data/c": data})
        return Path(name).read_bytes()

    return pack


SAVES = [
    str.encode,
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: ("\ufeff" + text.rstrip("\n")).encode("utf-16-be"),
]
PACKS = [
    bytes,
    gzip.compress,
    bz2.compress,
    lzma.compress,
    *map(archived, ("a.zip", "a.tar", "a.tgz")),
]


@pytest.mark.parametrize("kind", WITH_HEADER | BARE)
def test_every_way_of_saving_gives_the_same_pairs(kind):
    text = (WITH_HEADER | BARE)[kind](PAIRS)
    for save in SAVES:
        for pack in PACKS:
            assert pairs(pack(save(text))) == PAIRS


sentence = st.text("ab é\"',;|<&\\{\u2028好", min_size=1, max_size=12).map(lambda text: f"x{text}y")
quoting = st.tuples(st.sampled_from(['"', ""]), sentence, st.sampled_from(['"', ""])).map("".join)


@pytest.mark.parametrize("kind", WITH_HEADER)
@given(
    rows=st.lists(st.tuples(quoting, quoting), min_size=1, max_size=5), save=st.sampled_from(SAVES)
)
def test_any_text_survives(kind, rows, save):
    rows = [*rows, ('a "b"', "c")]  # so that a plain TSV cannot also be a quoted one
    assert pairs(save(WITH_HEADER[kind](rows))) == rows


@given(
    st.binary(max_size=60) | st.text('a\t,;"\n\r{}:<>/', max_size=40).map(str.encode),
    st.sampled_from([b"", b"PK\3\4", b"\x1f\x8b", b"<tmx>", b'{"en":', b"\xff\xfe"]),
)
def test_any_bytes_give_pairs_or_an_explanation(data, start):
    try:
        assert all(
            len(row) == 2 and not re.search("[\t\n]", "".join(row)) for row in pairs(start + data)
        )
    except PbdmtError as error:
        assert "corpus" in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"Hello."\t"Hallo."\nBye\tTschüss\n', [('"Hello."', '"Hallo."'), ("Bye", "Tschüss")]),
        ('"One.\tEins.\nTwo."\tZwei.\n', [('"One.', "Eins."), ('Two."', "Zwei.")]),
        ('"one\ntwo"\tzwei\nthree\tdrei\n', [("one two", "zwei"), ("three", "drei")]),
        ('en,de\n"one\r\ntwo","a\tb"\n', [("one two", "a b")]),
        ("red\rcar\tAuto\nsky\tHimmel\n", [("red\rcar", "Auto"), ("sky", "Himmel")]),
        ("cat\tKatze\rdog\tHund\r", [("cat", "Katze"), ("dog", "Hund")]),
        ("cat\tKatze\r\ncat\tKatze\ndog\t\r\n", [("cat", "Katze"), ("cat", "Katze"), ("dog", "")]),
        ("en\tde\ncat\tKatze\nen\tde\ndog\tHund\n", [("cat", "Katze"), ("dog", "Hund")]),
        ('{"en": "a\\nb", "de": 7}\n{"en": "c", "de": null}\n', [("a b", "7")]),
        (
            tmx([("one\ntwo", "X")]).replace("X", "<bpt>&lt;b></bpt>a <hi>b</hi><ph>c</ph>"),
            [("one two", "a b")],
        ),
    ],
)
def test_awkward_rows(text, expected):
    assert pairs(text) == expected


def test_a_spreadsheets_first_quoted_cell_may_come_late():
    rows = [(f"cat {n}", f"Katze {n}") for n in range(1500)] + [('the "cat"', "Katze")]
    assert pairs(sheet(rows, "\t")) == rows


def test_a_row_with_a_stray_tab_is_counted_and_not_guessed():
    Path("c").write_text("one\teins\na\tb\tc\n\ntwo\tzwei\nalone\nthree\tdrei\n")
    rows, reading = read("c")
    assert [en for en, _ in rows] == ["one", "two", "three"]
    assert reading.summary()[-2:] == [
        "skipped 1: empty row",
        "skipped 2: not 2 columns, first on line 2",
    ]


@pytest.mark.parametrize(
    ("content", "cause", "hints"),
    [
        (
            "cat\tKatzé\n".encode("cp1252"),
            "line 1: byte 0xe9.*--encoding cp1252",
            {"encoding": "cp1252"},
        ),
        ("cat\tKatzé\n".encode("utf-16-le"), "--encoding utf-16-le", {"encoding": "utf-16-le"}),
        (
            tmx([("cat", "Katzé")]).encode("cp1252"),
            "not valid XML.*--encoding",
            {"encoding": "cp1252"},
        ),
        ("chat\tKatzé\tcat\n", "3 of its 3 columns.*--columns", {"columns": [3, 2]}),
        (
            "Ours\tEnglish\nKatzé\tcat\n",
            "looks like a header.*--columns",
            {"columns": ["english", "Ours"]},
        ),
        ("fr\tes\ncat\tKatzé\n", "does not name en and de", {"columns": [1, 2]}),
        ("col1,col2\ncat,Katzé\n", "looks like a header", {"skip": 1}),
        (
            "en-US\ten-GB\tde\ncat\tmoggy\tKatzé\n",
            "several of these could be en",
            {"columns": ["en-US", "de"]},
        ),
        (
            '{"a": "cat", "b": "Katzé"}',
            "none of these could be en: a, b.*--columns a,b",
            {"columns": ["a", "b"]},
        ),
        ("cat;Katzé;1,5\n", "both ',' and ';'.*--delimiter", {"delimiter": "semicolon"}),
        (
            'en;de;x\ncat;Katzé;"a" b\n',
            "quotation marks from line 2.*--quotes text",
            {"quotes": "text"},
        ),
    ],
)
def test_an_ambiguous_file_names_the_cause_and_the_option_that_settles_it(content, cause, hints):
    with pytest.raises(PbdmtError, match=cause):
        pairs(content)
    assert pairs(content, **hints) == [("cat", "Katzé")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no sentence in corpus"),
        ("en\tde\n", "no sentence in corpus"),
        ("One, two.\nThree, four.\nFive, six.\n", "give the other's file"),
        (tsv((str(n), "word") for n in range(9)), "1 of its 2 columns"),
        ('{"en": "a", "de": "b"}\n{"en": \n', "line 2 is not one JSON object"),
        ('[\n{"en": "a", "de": "b"}, 7]', "not a JSON array of records"),
        ('# note\n{"en": "a", "de": "b"}', "line 1 is not one JSON object"),
        ('{"en": "\\ud800", "de": "b"}', "line 1 is not one JSON object"),
        ('{"en":' * 5000, "line 1 is not one JSON object"),
        (tmx([("a", "b")], ("en", "fr")), "none of these could be de: en, fr"),
        (tmx(PAIRS)[:-30], "not valid XML"),
        ("<?xml version='1.0'?><other/>", "neither TMX, XLIFF nor WMT's"),
        ("<srcset><seg>a</seg></srcset>", "holds one language"),
        ("<tmx>" + "<a>" * 10**5, "over 100 deep"),
        ('<!DOCTYPE tmx [<!ENTITY e SYSTEM "secret.txt">]><tmx>&e;</tmx>', "declares XML entities"),
        (
            '<!DOCTYPE tmx [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><tmx>&b;</tmx>',
            "declares XML entities",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_no_corpus_is_refused(content, cause):
    with pytest.raises(PbdmtError, match=cause):
        pairs(content)


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        archived("a.zip"),
        archived("a.tgz"),
        lambda data: archived("a.tar")(lzma.compress(data)),
    ],
)
def test_the_limit_on_expansion(pack, monkeypatch):
    monkeypatch.setattr(streams, "FREE_BYTES", 1000)
    with pytest.raises(PbdmtError, match="over 200 times its size"):
        pairs(pack((b"cat" * 300 + b"\tKatze\n") * 5000))


def test_the_limit_on_a_line():
    with pytest.raises(PbdmtError, match="line 2 has over 10,000,000 bytes"):
        pairs(b"cat\tKatze\n" + b"a" * 10_000_001)


def test_two_files_and_archives_of_them():
    english, german = (
        "".join(f"{line}\n\n" for line in side).encode() for side in zip(*PAIRS, strict=True)
    )
    Path("a").write_bytes(english)
    Path("train.deu.gz").write_bytes(gzip.compress(german.decode().encode("utf-16")))
    assert read("a", "train.deu.gz")[0] == read("train.deu.gz", "a")[0] == PAIRS
    members = {"README": b"x", "c.de-en.xml": b"<x/>", "c.de-en.de": german, "c.de-en.en": english}
    stand_ins.archive(Path("opus.zip"), members)
    assert read("opus.zip")[0] == PAIRS
    stand_ins.archive(Path("more.tgz"), members | {"dev.en": b"a", "dev.de": b"b"})
    with pytest.raises(PbdmtError, match=r"which members.*--members"):
        read("more.tgz")
    assert read("more.tgz", members=["c*.de", "c*.en"])[0] == PAIRS
    Path("b").write_text("one\n")
    with pytest.raises(PbdmtError, match="a has 12 lines, but b has 1"):
        read("a", "b")


def test_sgml_sides_must_have_their_documents_in_one_order():
    first, second = '<doc docid="1"><seg>a & b\nc</seg></doc>', '<doc docid="2"><seg id="1"/></doc>'
    for name, text in (("s", first + second), ("r", second + first), ("cut", first[:-12])):
        Path(name).write_text(text)
    assert read("s", "s")[0] == [("a & b c", "a & b c")]
    with pytest.raises(PbdmtError, match="another order"):
        read("s", "r")
    with pytest.raises(PbdmtError, match="line 1: <seg> and </seg> do not pair up"):
        read("s", "cut")


def test_a_files_name_gives_the_order_of_bare_columns():
    assert pairs("Katze\tcat\n", "news.deu-eng.tsv") == [("cat", "Katze")]
    assert pairs("Katze\tcat\n", "news.deu-eng.tsv", columns=[1, 2]) == [("Katze", "cat")]


def test_language_codes():
    for written in (
        "en-de",
        "EN-DE",
        "eng-ger",
        "English-German",
        "eng_Latn-deu_Latn",
    ):
        assert parse_pair(written) == ("en", "de")
    assert parse_pair("en-US-de-DE") == ("en_US", "de_DE")
    assert parse_pair("en-zh-Hant-HK") == ("en", "zh_Hant_HK")
    assert parse_pair("es-419-sr_Latn") == ("es_419", "sr_Latn")
    assert parse_pair("pt-BR-pt-PT") == ("pt_BR", "pt_PT")
    assert pairs("pt-PT\tpt-BR\ncomboio\ttrem\n", pair="pt_BR-pt_PT") == [("trem", "comboio")]
    for written in ("en", "en-eng", "en-Elvish"):
        with pytest.raises(PbdmtError, match=r"not a pair|two different|not a language"):
            parse_pair(written)


def test_a_study_reads_the_same_and_names_its_own_keys():
    Path("c.csv").write_bytes(sheet(PAIRS, ";").encode("cp1252"))

    def build(**hints):
        own = {"generated": None, "read": {"files": "c.csv", "languages": ["en", "qaa"], **hints}}
        return tiny.build(tiny.project(corpora={"test": own}), "test.en-qaa")["test.en-qaa"]

    with pytest.raises(PbdmtError, match="`encoding: cp1252`"):
        build()
    folder = build(encoding="cp1252")
    assert list(read_aligned([folder / "en.txt", folder / "qaa.txt"])) == PAIRS


@tiny.needs_shared
def test_the_real_samples():
    def sample(pattern, pair):
        return read(*sorted((tiny.SHARED / "samples").glob(pattern)), pair=pair)[0]

    def plainly(name):
        return list(read_lines(tiny.SHARED / "samples" / name))

    ours, theirs = sample("sgm/*", "en-de"), sample("wmt-plain/*2014*", "en-de")
    same = [
        sum(a[n].split() == b[n].split() for a, b in zip(ours, theirs, strict=True)) for n in (0, 1)
    ]
    assert same >= [2999, 3003]
    for name, pair in (
        ("tatoeba-manythings/eng-ron.tsv.gz", "en-ro"),
        ("tsv/wikititles-v1.gu-en.tsv", "gu-en"),
    ):
        cut = [
            tuple(map(str.strip, line.split("\t")[:2])) for line in plainly(name) if line.strip()
        ]
        assert sample(name, pair) == cut
    assert len(sample("tmx/*", "fr-en")) == "".join(plainly("tmx/all.en-fr.tmx")).count("<tu ")
    references = re.findall(r"<ref .*?</ref>", "".join(plainly("wmt-xml/sample-src-ref.xml")))
    assert len(sample("wmt-xml/*", "en-ha")) == "".join(references).count("<seg ")
    assert len(sample("opus-moses/*", "en-fr")) == 98
    assert len(sample("wmt-plain/*2016*", "en-ro")) == 1999
