"""TSV and CSV."""

from pathlib import Path

from corpus.helpers import as_csv, pairs, read


def test_a_spreadsheets_first_quoted_cell_may_come_late():
    rows = [(f"cat {n}", f"Katze {n}") for n in range(1500)] + [('the "cat"', "Katze")]
    assert pairs(as_csv(rows, "\t")) == rows


def test_a_row_with_a_stray_tab_is_counted_and_not_guessed():
    Path("c").write_text("one\teins\na\tb\tc\n\ntwo\tzwei\nalone\nthree\tdrei\n")
    rows, reading = read("c")
    assert [en for en, _ in rows] == ["one", "two", "three"]
    assert reading.summary()[-2:] == [
        "skipped 1: empty row",
        "skipped 2: not 2 columns, first on line 2",
    ]


def test_an_unquoted_comma_that_spills_only_an_empty_cell_is_skipped():
    Path("c").write_text(
        "id,en,de,note\n1,No, thanks.,Nein danke.,\n2,Go.,Geh.,\n3,Hi.,Hallo.,ok\n"
    )
    found, reading = read("c")
    assert (found, reading.skipped["not 4 columns"]) == ([("Go.", "Geh."), ("Hi.", "Hallo.")], 1)
