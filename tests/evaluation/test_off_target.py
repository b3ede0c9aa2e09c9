"""Which language a translation is in."""

import tiny

from pbdmt.corpus.demo.generate import generate
from pbdmt.corpus.text import read_lines
from pbdmt.evaluation.metrics import Metric
from pbdmt.evaluation.off_target import Identifier
from pbdmt.study.settings.corpora import Generated


def test_off_target_counts_other_languages_and_empty_lines():
    def text(code, seed):
        return list(generate(Generated(lines=50, seed=seed), code))

    identifier = Identifier({code: text(code, 1) for code in ("en", "qaa", "qad")})
    outputs = text("qaa", 2) + text("qad", 2)[:20] + text("en", 2)[:20] + ["", "..."] * 5
    assert Metric("off_target", "qaa", [outputs], identifier).score(outputs) == 0.5


@tiny.needs_shared
def test_the_identifier_knows_real_sentences():
    (folder,) = (tiny.SHARED / "mirror").glob("*/multi30k/*/*/data/task1/raw")
    codes = ("en", "de", "fr", "cs")
    identify = Identifier({code: read_lines(folder / f"val.{code}.gz") for code in codes})
    for code in codes:
        found = [identify(line) for line in read_lines(folder / f"test_2018_flickr.{code}.gz")]
        assert found.count(code) > 0.995 * len(found)
