"""Scoring text in any script, and in any Unicode form."""

import unicodedata

import pytest

from pbdmt.evaluation.metrics import LABELS, Metric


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
