"""Corpora for `pbdmt init`."""

from pathlib import Path
from urllib.parse import urlsplit

import tiny

from pbdmt.corpus.demo.generate import generate
from pbdmt.starter.survey import UserCorpus, survey_corpus
from pbdmt.study.reading import Hints
from pbdmt.study.settings.corpora import Generated

AWKWARD = "my café's $(touch oops) #1: a.tsv"


def demo_tsv(name, *languages, lines=300, seed=1):
    sides = [generate(Generated(lines=lines, seed=seed), code) for code in languages]
    Path(name).write_text("".join("\t".join(row) + "\n" for row in zip(*sides, strict=True)))
    return name


def rows_of(project):
    return [row.system for row in project.plan.tables["methods"].rows]


def survey_of_mirrored(corpus, languages):
    """What `pbdmt init` would find in a corpus of the catalogue."""
    urls = [urlsplit(corpus.files[language].url) for language in languages]
    paths = tuple(tiny.SHARED / "mirror" / (url.netloc + url.path) for url in urls)
    given = UserCorpus("train", languages, paths)
    return survey_corpus(given, Hints(), trusted=True, on_command_line=False)
