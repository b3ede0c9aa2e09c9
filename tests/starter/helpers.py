"""Corpora for `pbdmt init`."""

from pathlib import Path

from pbdmt.corpus.demo.generate import generate
from pbdmt.study.specs.text import Generated

AWKWARD = "my café's $(touch oops) #1: a.tsv"


def demo_tsv(name, *languages, lines=300, seed=1):
    sides = [generate(Generated(lines=lines, seed=seed), code) for code in languages]
    Path(name).write_text("".join("\t".join(row) + "\n" for row in zip(*sides, strict=True)))
    return name


def rows_of(project):
    return [row.system for row in project.plan.tables["methods"].rows]
