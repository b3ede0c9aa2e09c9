"""Grids and frames as Markdown, LaTeX and CSV."""

import csv

import pandas as pd

from pbdmt.reporting.table_files import csv_text
from pbdmt.reporting.tables import Grid, latex_grid, markdown_grid


def test_a_users_text_stays_text_in_markdown_latex_and_csv():
    assert markdown_grid(Grid(["a"], [["<b>|[x](y) $1 &amp; ~*"]])).splitlines()[2] == (
        r"| \<b\>\|\[x\](y) \$1 \&amp; \~\* |"
    )
    latex = latex_grid(Grid([r"\input{a}_50% & $x$"], []))
    assert r"\textbackslash{}input\{a\}\_50\% \& \$x\$" in latex
    written = csv_text(pd.DataFrame([["=1+1", "@b", 'c,"d"\n', -0.5]], columns=list("abcd")))
    assert list(csv.reader(written.splitlines(True)))[1] == ["'=1+1", "'@b", 'c,"d"\n', "-0.5"]


def test_csv_rounds_numbers_and_leaves_a_missing_one_empty():
    frame = pd.DataFrame({"system": ["NA", "1"], "seed": [1, 2], "value": [1 / 3, None]})
    assert csv_text(frame) == "system,seed,value\nNA,1,0.33333333\n1,2,\n"
