"""Lines of text, in any compression and encoding."""

import bz2
import gzip
import lzma
from pathlib import Path

import pytest
from corpus.helpers import ENGLISH, GERMAN, PAIRS, lines_file, pairs, read, saved_file

from pbdmt import PbdmtError
from pbdmt.corpus.text import read_aligned, read_lines


def test_only_lf_ends_a_line():
    lines = ["a\u2028b", "c\x85d", "e\rf", "g\x0ch"]
    assert list(read_lines(saved_file("x", "\n".join(lines) + "\n"))) == lines


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_compression_a_byte_order_mark_and_crlf_change_nothing(pack):
    assert list(read_lines(saved_file("x", pack("\ufeffBZh é\r\n\r\nlast".encode())))) == [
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
        list(read_lines(saved_file("x", content)))


def test_the_limit_on_a_line():
    with pytest.raises(PbdmtError, match="line 2 has over 10,000,000 characters"):
        pairs(b"cat\tKatze\n" + b"a" * 10_000_001)


def test_blank_last_lines_and_an_old_macs_line_ends_do_not_unalign_two_files():
    Path("a").write_text("\r".join(ENGLISH) + "\r")
    lines_file("b", [*GERMAN, "", " "])
    assert read("a", "b")[0] == list(read_aligned([Path("a"), Path("b")])) == PAIRS
