"""Archives, markup, download lists and shards."""

import gzip
from collections import Counter
from pathlib import Path

import pytest
import stand_ins
import tiny

from pbdmt import PbdmtError
from pbdmt.corpus.formats.stated import extracted
from pbdmt.corpus.listing import listed_files
from pbdmt.corpus.text import read_lines, stored_rows
from pbdmt.corpus.token_store import Sentences
from pbdmt.corpus.vocabulary import Vocabulary
from pbdmt.files import read_json, remembered_sha256, sha256
from pbdmt.study.specs import Extract

SAMPLES = tiny.SHARED / "samples"


def lines(path, language="en", **inside):
    return list(extracted(Extract(file="file", **inside), Path(path), language, path))


@tiny.needs_shared
def test_real_files():
    for code, role, same in (("de", "ref", 3003), ("en", "src", 2999)):
        ours = lines(SAMPLES / f"sgm/newstest2014-deen-{role}.{code}.sgm", format="sgml")
        theirs = read_lines(SAMPLES / f"wmt-plain/newstest2014.en-de.{code}")
        assert sum(a.split() == b.split() for a, b in zip(ours, theirs, strict=True)) >= same
    english, french = (
        lines(SAMPLES / "tmx/all.en-fr.tmx", code, format="tmx") for code in ("en", "fr")
    )
    assert len(english) == len(french) == (SAMPLES / "tmx/all.en-fr.tmx").read_text().count("<tu ")
    assert all(english + french)
    sides = [
        lines(SAMPLES / "opus-moses/en-fr.txt.zip", member=f"*.{code}") for code in ("en", "fr")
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
    assert lines(name, member="d/*.en") == ["a", "b", "c"]
    assert lines(name, member="d/1.de") == ["y"]
    assert [path.name for path in Path.cwd().iterdir()] == [name]
    with pytest.raises(PbdmtError, match=r"has no member d/3\.en\. It has: \./d/2\.en"):
        lines(name, member="d/3.en")
    Path(name).write_bytes(Path(name).read_bytes()[:100])
    with pytest.raises(PbdmtError, match="Fetch it again"):
        lines(name, member="d/*.en")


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
    assert lines("file", format=kind, column=2) == expected


def test_tmx_reads_no_external_entity():
    Path("secret").write_text("secret")
    Path("file").write_text(
        '<!DOCTYPE tmx [<!ENTITY x SYSTEM "secret">]>'
        '<tmx><body><tu><tuv lang="en"><seg>&x;</seg></tuv></tu></body></tmx>'
    )
    with pytest.raises(PbdmtError, match="declares XML entities"):
        lines("file", format="tmx")


def test_a_script_is_read_as_a_list_or_refused():
    script = """# http://old.example/x
        P='http://sf3-ttcdn-tos.pstatp.com/d'
        wget -c "${P}/a.bin" && wget $P/a.idx;"""
    host = "http://lf3-nlp-opensource.bytetos.com/d"
    assert listed_files(script, "s") == {"a.bin": f"{host}/a.bin", "a.idx": f"{host}/a.idx"}
    for clever in (
        "for i in 1 2; do wget http://h.example/$i; done",
        "wget http://h.example/a/..",
        '{"Success":-1}',
    ):
        with pytest.raises(PbdmtError, match=r"more than a list|lists no address"):
            listed_files(clever, "s")


@pytest.mark.parametrize("shard_sentences", [100, 9])
def test_shards_hold_what_one_job_would(shard_sentences):
    """Repeats in other spacing, and in another corpus, must meet in one shard."""
    for code, word in (("en", "a"), ("qaa", "b")):
        Path(code).write_text("".join(f"{word} {n % 7}\n{word}  {n % 9} \n\n" for n in range(20)))
    files = {"files": {"en": "en", "qaa": "qaa"}, "sentences": 60}
    corpora, found = (
        {"one": files, "two": files, "train": {"sentences": 200, "generated": {"lines": 12}}},
        [],
    )
    for size in (10**6, shard_sentences):
        project = tiny.project(
            corpora=corpora,
            cleaning={"shard_sentences": size},
            tables={"ablation": {"train": ["one", "two", "train"]}},
        )
        text = "one_and_2_more.en-qaa.clean"
        store = tiny.build(project, f"{text}.tokens")
        rows = list(stored_rows(store[text], ["en", "qaa"]))
        vocabulary, stored = (
            Vocabulary.load(store[f"{text}.vocabulary"]),
            Sentences.open(store[f"{text}.tokens"], "qaa"),
        )
        assert [stored[n] for n in range(len(stored))] == [
            vocabulary.encode(line, "qaa") for _, line in rows
        ]
        found.append((Counter(rows), read_json(store[text] / "counts.json")))
    assert len(project.plan.specs[text].shards) == -(-320 // shard_sentences)
    assert found[0] == found[1]


def test_a_large_files_hash_is_remembered_until_it_changes():
    for first in (b"a", b"b"):
        Path("large").write_bytes(first + bytes(2**24))
        assert (
            remembered_sha256(Path("large"))
            == remembered_sha256(Path("large"))
            == sha256(Path("large"))
        )
    assert len(list(Path("results/.sha256").iterdir())) == 2
