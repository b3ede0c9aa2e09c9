"""Grids and frames as Markdown and CSV."""

import csv

import pandas as pd
import tiny

from pbdmt.evaluation.statistics.results import Results
from pbdmt.evaluation.statistics.scores import Score
from pbdmt.reporting.scored_table import ScoredTable
from pbdmt.reporting.table_files import csv_text
from pbdmt.reporting.tables import Grid, markdown_grid


def test_a_users_text_stays_text_in_markdown_and_csv():
    assert markdown_grid(Grid(["a"], [["<b>|[x](y) $1 &amp; ~*"]])).splitlines()[2] == (
        r"| \<b\>\|\[x\](y) \$1 \&amp; \~\* |"
    )
    written = csv_text(pd.DataFrame([["=1+1", "@b", 'c,"d"\n', -0.5]], columns=list("abcd")))
    assert list(csv.reader(written.splitlines(True)))[1] == ["'=1+1", "'@b", 'c,"d"\n', "-0.5"]


def test_csv_rounds_numbers_and_leaves_a_missing_one_empty():
    frame = pd.DataFrame({"system": ["NA", "1"], "seed": [1, 2], "value": [1 / 3, None]})
    assert csv_text(frame) == "system,seed,value\nNA,1,0.33333333\n1,2,\n"


def test_a_full_size_table_shows_the_distance_from_the_published_score():
    table = tiny.project().plan.tables["ablation"]
    lines = [
        Score("ablation", "PBD-MT", "test", "en-qaa", seed, "bleu", value, 0, 100, None, 29.1, "")
        for seed, value in ((1, 28.0), (2, 29.0))
    ]
    scored = ScoredTable(table, [], Results.from_lines(lines, []), [], at_full_size=True)
    baseline, pbd = scored.grid("bleu").rows[:2]
    assert baseline[:3] == ["Transformer", "missing", ""]
    assert list(map(str, pbd[:3])) == ["PBD-MT", "28.5 ± 0.7 (-0.6)", ""]
    assert scored.grid("bleu").rows[-1][:2] == ["PBD-MT (published)", "29.1"]
    small = ScoredTable(table, [], scored.results, [])
    assert not any("published" in row[0] for row in small.grid("bleu").rows)
