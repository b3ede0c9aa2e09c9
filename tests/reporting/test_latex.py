"""Tables and figures in a two-column article, as real LaTeX sets it."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
import tiny
from evaluation.made_up import REFERENCE, noisy
from reporting.finished_run import RESULTS, plant
from reporting.finished_run import _a_finished_run as _a_finished_run

from pbdmt.cli.compare import compare
from pbdmt.corpus.text import write_lines
from pbdmt.errors import PbdmtError
from pbdmt.reporting.latex import latex_floats
from pbdmt.reporting.tables import Grid, Number
from pbdmt.workflow.results.report import update_report
from pbdmt.workflow.results.tables import make_table

pytestmark = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")),
    reason="needs Debian's texlive-latex-recommended and poppler-utils",
)

# The ACL's page, whose columns are narrower than those of LaTeX's own two-column article.
ARTICLE = r"""
\documentclass[11pt,twocolumn]{article}
\usepackage[a4paper,margin=2.5cm,columnsep=0.6cm]{geometry}
\usepackage{booktabs,PACKAGES}
\begin{document}
Text. BODY
\end{document}
"""


def typeset(body, packages="booktabs"):
    """The text of the PDF, in which nothing sticks out of its column or its page."""
    Path("paper.tex").write_text(ARTICLE.replace("PACKAGES", packages).replace("BODY", body))
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert not re.search("Overfull|too large|multiply", done.stdout), done.stdout
    command = ["pdftotext", "-layout", "paper.pdf", "-"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_every_recorded_table_fits_the_page_as_it_is():
    tables = sorted(tiny.ROOT.glob("results/recorded/multi30k/tables/*.tex"))
    text = typeset("\n".join(rf"Text. \input{{{table}}}\clearpage" for table in tables))
    assert text.count("Bold is the best") >= 3 * len(tables) > 0


def test_a_users_names_come_out_as_they_were_written():
    names = [r"\input{x} 50% & #1", "*[2pt] <b> a--b", "λ ≤ 0.5, naïve", "x" + "/folder" * 20]
    grid = Grid(["a|b", "$x$"], [[name, "-1.5"] for name in names])
    text = typeset(latex_floats(grid, r"\end{table} %", "}", "x", notes=["a\n\\undefined"]))
    for expected in (r"\input{x} 50% & #1", names[1], "λ ≤ 0.5", "a|b", "$x$", r"\end{table} %"):
        assert expected.replace(" ", "") in text.replace(" ", "")
    assert text.count("−1.5") == len(names)


def test_a_table_too_wide_and_too_tall_for_a_page_loses_no_cell():
    header = ["BLEU", *(f"wmt{n // 4} en-x{n}" for n in range(14))]
    rows = [
        [f"System {row}", *(Number(row + n / 100, 2, 0.5) for n in range(14))] for row in range(45)
    ]
    groups = {n + 1: f"wmt{n // 4}" for n in range(14)}
    text = typeset(latex_floats(Grid(header, rows, groups), "Title", "Caption.", "x"))
    assert set(re.findall(r"\d+\.\d\d", text)) - {"0.50"} == {
        f"{row}.{n:02}" for row in range(45) for n in range(14)
    }


def test_compare_bolds_the_best_and_marks_what_differs_in_one_column():
    for name, lines in [("ref", REFERENCE), ("a", noisy(0.3)), ("b", noisy(0.3, 2))]:
        write_lines(Path(name), lines)
    write_lines(Path("c"), noisy(0.1))
    table = Path("table.tex")
    compare("a", ["b", "c"], [Path("ref")], "en", metric_names=["bleu", "ter"], latex=table)
    rows = {line[0]: line for line in table.read_text().splitlines() if line[1:3] == " &"}
    marks = {name: (row.count("textbf"), row.count("dagger")) for name, row in rows.items()}
    assert marks == {"a": (0, 0), "b": (0, 0), "c": (2, 2)}
    assert r"\begin{table}" in table.read_text()
    assert "tok:13a" in table.read_text()
    assert "luck of training" in " ".join(typeset(r"\input{table}").split())


def test_a_studys_figures_fit_a_column_with_text_that_can_be_read():
    project = tiny.project()
    plant(project, "pbd-mt", seed=1, wrong_lines=0)
    make_table(project, "ablation")
    update_report(project)
    figures = [RESULTS / "figures" / f"{name}.pdf" for name in ("gains", "learning_curves")]
    body = "".join(rf"\par\noindent\includegraphics{{{figure}}}" for figure in figures)
    text = typeset(body + rf"\input{{{RESULTS}/tables/ablation}}", packages="graphicx")
    assert "gain in BLEU" in text
    for figure in figures:
        command = ["pdftohtml", "-xml", "-zoom", "1", "-stdout", figure]
        layout = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        assert min(map(int, re.findall(r'<fontspec [^>]*size="(\d+)"', layout))) >= 7
        assert b"/Type3" not in figure.read_bytes()


def test_a_study_chooses_its_tables_title_caption_metrics_and_columns():
    chosen = {
        "title": "Main 100%",
        "caption": "Ours.",
        "metrics": "chrf",
        "columns": ["gain", "test"],
    }
    project = tiny.project(tables={"ablation": {"latex": chosen}})
    plant(project, "pbd-mt", seed=1, wrong_lines=0)
    make_table(project, "ablation")
    text = " ".join(typeset(rf"\input{{{RESULTS}/tables/ablation}}").split())
    assert "Table 1: Main 100%. Ours. The data is" in text
    assert re.search(r"chrF gain en-qaa .* PBD-MT \+[\d.]+ 100.0", text)
    assert not re.search("Table 2|core-min|BLEU", text)


@pytest.mark.parametrize("key", ["metrics", "columns"])
def test_an_unknown_choice_is_refused_before_any_training(key):
    with pytest.raises(PbdmtError, match=f"ablation.latex.{key}: unknown"):
        tiny.project(tables={"ablation": {"latex": {key: "nothing"}}})
