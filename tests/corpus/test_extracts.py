"""Text from archives and markup whose format is stated."""

import gzip
from pathlib import Path

import pytest
import stand_ins
import tiny

from pbdmt import PbdmtError
from pbdmt.corpus.sources.extracts import extract_lines
from pbdmt.corpus.text import read_lines
from pbdmt.study.specs.text import Extract

SAMPLES = tiny.SHARED / "samples"


def extract(path, language="en", **inside):
    return list(extract_lines(Extract(file="file", **inside), Path(path), language, path))


@tiny.needs_shared
def test_real_files():
    for code, role, same in (("de", "ref", 3003), ("en", "src", 2999)):
        ours = extract(SAMPLES / f"sgm/newstest2014-deen-{role}.{code}.sgm", format="sgml")
        theirs = read_lines(SAMPLES / f"wmt-plain/newstest2014.en-de.{code}")
        assert sum(a.split() == b.split() for a, b in zip(ours, theirs, strict=True)) >= same
    english, french = (
        extract(SAMPLES / "tmx/all.en-fr.tmx", code, format="tmx") for code in ("en", "fr")
    )
    assert len(english) == len(french) == (SAMPLES / "tmx/all.en-fr.tmx").read_text().count("<tu ")
    assert all(english + french)
    sides = [
        extract(SAMPLES / "opus-moses/en-fr.txt.zip", member=f"*.{code}") for code in ("en", "fr")
    ]
    assert len(sides[0]) == len(sides[1]) > 10


@pytest.mark.parametrize("name", ["a.tgz", "a.tar", "a.zip"])
def test_members_are_read_in_order_of_name_and_never_written_out(name):
    members = {
        "./d/2.en": b"c\n",
        "./d/1.en": gzip.compress(b"a\r\nb"),
        "../out.en": b"x\n",
        "d/1.de": b"y\n",
    }
    stand_ins.archive(Path(name), members)
    assert extract(name, member="d/*.en") == ["a", "b", "c"]
    assert extract(name, member="d/1.de") == ["y"]
    assert [path.name for path in Path.cwd().iterdir()] == [name]
    with pytest.raises(PbdmtError, match=r"has no member d/3\.en\. It has: \./d/2\.en"):
        extract(name, member="d/3.en")
    Path(name).write_bytes(Path(name).read_bytes()[:100])
    with pytest.raises(PbdmtError, match="Fetch it again"):
        extract(name, member="d/*.en")


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("sgml", '<doc>\n<seg id="1">one\ntwo & <3</seg>\n<SEG id=2></SEG>', ["one two & <3", ""]),
        ("sgml", '<?xml version="1.0"?>\n<seg id="1"> a &amp; b </seg>', ["a & b"]),
        ("ted", "<url>u</url>\n<talkid>1</talkid>\n<title>T</title>\n <3 you \n", ["T", "<3 you"]),
        ("tsv", 'a\t"b\tc\nshort\n', ['"b', ""]),
        (
            "tmx",
            '<tmx><body><tu><tuv xml:lang="EN-us"><seg>a\n<ph>{b}</ph><hi>c</hi>d</seg></tuv></tu>'
            '<tu><tuv lang="de"><seg>e</seg></tuv></tu></body></tmx>',
            ["a cd", ""],
        ),
    ],
)
def test_segments_are_flattened_and_a_missing_one_keeps_its_line(kind, text, expected):
    Path("file").write_text(text)
    assert extract("file", format=kind, column=2) == expected


def test_tmx_reads_no_external_entity():
    Path("secret").write_text("secret")
    Path("file").write_text(
        '<!DOCTYPE tmx [<!ENTITY x SYSTEM "secret">]>'
        '<tmx><body><tu><tuv lang="en"><seg>&x;</seg></tuv></tu></body></tmx>'
    )
    with pytest.raises(PbdmtError, match="declares XML entities"):
        extract("file", format="tmx")
