"""A file as people really save it gives the same pairs as a clean one, or says what is unclear."""

import bz2
import csv
import gzip
import json
import lzma
import re
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
import stand_ins
import tiny
from corpus.helpers import (
    AWKWARD_PAIRS,
    PAIRS,
    archived,
    as_csv,
    built_corpus,
    jsonl,
    pairs,
    read,
    saved_file,
    tmx,
    tsv,
)
from hypothesis import given
from hypothesis import strategies as st

from pbdmt import PbdmtError
from pbdmt.corpus.text import read_lines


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
    "tsv, all quoted": lambda rows: as_csv([("en", "de"), *rows], "\t", csv.QUOTE_ALL),
    "csv": lambda rows: as_csv([("source", "target"), *rows]),
    "csv, titled": lambda rows: as_csv(
        [("My corpus", ""), ("", ""), ("Source (en)", "Target (de)"), *rows], ";"
    ),
    "csv, empty rows": lambda rows: as_csv(
        [("en", "de"), *(r for row in rows for r in (row, ("", ""), ()))]
    ),
    "csv, Excel's": lambda rows: (
        "sep=;\n" + as_csv([("en", "de", ""), *((*row, "") for row in rows)], ";")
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
    "bare tsv, quoted": lambda rows: as_csv(rows, "\t"),
    "bare, titled": lambda rows: tsv([("My corpus", ""), ("", ""), *rows]),
    "bare csv": as_csv,
    "bare semicolons": lambda rows: as_csv(rows, ";"),
    "bare, with ids": lambda rows: tsv(
        (f"s{n}", *row, f"CC-BY 2.0 Attribution: #{n}") for n, row in enumerate(rows)
    ),
    "fast_align": lambda rows: "".join(f"{en} ||| {de}\n" for en, de in rows),
}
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
    text = (WITH_HEADER | BARE)[kind](AWKWARD_PAIRS)
    for save in SAVES:
        for pack in PACKS:
            assert pairs(pack(save(text))) == AWKWARD_PAIRS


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
        (tmx(AWKWARD_PAIRS)[:-30], "not valid XML"),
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


def test_two_files_and_archives_of_them():
    english, german = (
        "".join(f"{line}\n\n" for line in side).encode()
        for side in zip(*AWKWARD_PAIRS, strict=True)
    )
    Path("a").write_bytes(english)
    Path("train.deu.gz").write_bytes(gzip.compress(german.decode().encode("utf-16")))
    assert read("a", "train.deu.gz")[0] == read("train.deu.gz", "a")[0] == AWKWARD_PAIRS
    members = {"README": b"x", "c.de-en.xml": b"<x/>", "c.de-en.de": german, "c.de-en.en": english}
    stand_ins.archive(Path("opus.zip"), members)
    assert read("opus.zip")[0] == AWKWARD_PAIRS
    stand_ins.archive(Path("more.tgz"), members | {"dev.en": b"a", "dev.de": b"b"})
    with pytest.raises(PbdmtError, match=r"which members.*--members"):
        read("more.tgz")
    assert read("more.tgz", members=["c*.de", "c*.en"])[0] == AWKWARD_PAIRS
    Path("b").write_text("one\n")
    with pytest.raises(PbdmtError, match="a has 12 lines, but b has 1"):
        read("a", "b")


def test_shards_are_joined_even_if_they_are_equally_long():
    Path("a").write_text(tsv(PAIRS[:2]))
    Path("b").write_text(tsv(PAIRS[2:4]))
    Path("c").write_text(jsonl(PAIRS[4:]))
    assert read("a", "b")[0] == PAIRS[:4]
    assert read("a", "b", "c")[0] == PAIRS
    with pytest.raises(PbdmtError, match=r"a is a table.*under `read`"):
        built_corpus(files={"en": "a", "qaa": "b"})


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


def test_each_shard_is_read_in_its_own_encoding():
    for name, encoding, row in (("a", "cp1252", PAIRS[0]), ("b", "utf-8", PAIRS[2])):
        record = json.dumps({"en": row[0], "de": row[1]}, ensure_ascii=False)
        saved_file(name, record.encode(encoding))
    rows, _ = read("a", "b", encoding=["cp1252", "utf-8"])
    assert rows == [PAIRS[0], PAIRS[2]]
