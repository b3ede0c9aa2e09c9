"""Escaped corpora."""

from pathlib import Path

from corpus.helpers import built_corpus, lines_file, pairs, read, tsv

from pbdmt.files.versioned import read_json


def test_entities_are_written_out_only_where_a_corpus_is_escaped():
    Path("c").write_text("Tom&apos;s &amp;quot;hat&#34;\tToms Hut &amp; R&D;\nYes\tJa\n")
    found, reading = read("c")
    assert found[0] == ('Tom\'s "hat"', "Toms Hut &amp; R&D;")
    assert "wrote out entities such as &amp; in 1 rows" in reading.summary()
    manual = [("Write &amp; for '&'.", "Schreib &amp; für '&'.")]
    assert pairs(tsv(manual)) == manual
    folder = built_corpus(
        files={"en": lines_file("a", ["It&apos;s"]), "qaa": lines_file("b", ["x"])}
    )
    assert (folder / "en.txt").read_text() == "It's\n"
    assert read_json(folder / "counts.json") == {"read": 1, "unescaped": 1}
