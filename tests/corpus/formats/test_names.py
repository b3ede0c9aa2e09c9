"""What files' names say of their languages."""

import pytest
from corpus.helpers import ENGLISH, GERMAN, PAIRS, lines_file, pairs, read


def test_a_files_name_gives_the_order_of_bare_columns():
    assert pairs("Katze\tcat\n", "news.deu-eng.tsv") == [("cat", "Katze")]
    assert pairs("Katze\tcat\n", "news.deu-eng.tsv", columns=[1, 2]) == [("Katze", "cat")]


@pytest.mark.parametrize("names", [("de_train.txt", "en_train.txt"), ("a.German.1", "a.English.1")])
def test_a_language_anywhere_in_a_files_name_counts(names):
    assert read(lines_file(names[0], GERMAN), lines_file(names[1], ENGLISH))[0] == PAIRS
