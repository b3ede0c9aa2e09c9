"""Text in other scripts is cleaned and scored fairly."""

import unicodedata

import pytest
import tiny
from corpus.helpers import read, reason_to_drop

from pbdmt.corpus.text import read_lines
from pbdmt.evaluation.metrics import LABELS, Metric

NTREX = tiny.SHARED / "samples" / "ntrex"


@pytest.mark.parametrize("name", LABELS)
def test_canonically_equal_text_is_equal(name):
    composed = ["Tôi đã đọc hết quyển sách này rồi."]
    decomposed = [unicodedata.normalize("NFD", composed[0])]
    for reference, output in ((composed, decomposed), (decomposed, composed), (composed, composed)):
        metric = Metric(name, "vi", [reference])
        assert metric.score(output) == pytest.approx(100)
        assert metric.signature.endswith("|unicode:NFC") == (reference != output)


@pytest.mark.parametrize(
    ("language", "reference", "tokenizer"),
    [
        ("th", "แมวนอนบนโต๊ะ", "char"),
        ("qaa", "ឆ្មាដេកលើតុ", "char"),
        ("yue", "隻貓瞓喺枱上面", "zh"),
        ("zh", "mao zai zhuo shang shui jiao", "13a"),
        ("hi", "बिल्ली मेज़ पर सो रही है", "13a"),
    ],
)
def test_the_references_script_chooses_the_tokenizer(language, reference, tokenizer):
    metric = Metric("bleu", language, [[reference]])
    assert metric.score([reference]) == pytest.approx(100)
    assert f"|tok:{tokenizer}|" in metric.signature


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
