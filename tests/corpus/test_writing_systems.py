"""Text in other scripts is cleaned and scored fairly."""

import unicodedata

import pytest
import tiny
from corpus.helpers import read, reason_to_drop

from pbdmt.corpus.text import read_lines
from pbdmt.evaluation.metrics import Metric

NTREX = tiny.SHARED / "samples" / "ntrex"


@pytest.mark.slow
@tiny.needs_shared
@pytest.mark.parametrize("language", ["yor", "jpn", "tha", "tam", "zho-TW", "hin"])
def test_professional_translations_are_kept_and_score_100(language):
    files = NTREX / "newstest2019-src.eng.txt", NTREX / f"newstest2019-ref.{language}.txt"
    found, _ = read(*files, pair=f"en-{language}")
    assert sum(reason_to_drop(*row) is None for row in found) >= 0.995 * 1997
    reference = list(read_lines(files[1]))
    metric = Metric("bleu", language, [reference])
    for form in ("NFC", "NFD"):
        output = [unicodedata.normalize(form, line) for line in reference]
        assert metric.score(output) == pytest.approx(100)
