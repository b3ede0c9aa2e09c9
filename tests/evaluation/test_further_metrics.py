"""The metrics that must be asked for: chrF++, TER and a user's own."""

import json
import re
from pathlib import Path

import pytest
import tiny
from evaluation.made_up import REFERENCE, noisy
from sacrebleu.metrics import CHRF, TER

from pbdmt import PbdmtError
from pbdmt.cli.score import chosen_metrics, score
from pbdmt.corpus.text import write_lines
from pbdmt.evaluation.metrics import Metric


@pytest.mark.parametrize(("name", "theirs"), [("chrf++", CHRF(word_order=2)), ("ter", TER())])
def test_scores_and_signatures_are_sacrebleus(name, theirs):
    references = [REFERENCE[:30], noisy(0.2)[:30]]
    output = [" ".join(line.split()[::-1][:9]) for line in noisy(0.3)[:30]]
    metric = Metric(name, "en", references)
    assert metric.score(output) == pytest.approx(theirs.corpus_score(output, references).score)
    assert metric.signature == str(theirs.get_signature())


@pytest.mark.parametrize(
    ("language", "reference", "output", "characters"),
    [("zh", "今天天气不好", "今天天气很好", 6), ("th", "กขคงจ", "กขคงฉ", 5)],
)
def test_ter_counts_characters_where_no_spaces_part_words(language, reference, output, characters):
    assert Metric("ter", language, [[reference]]).score([output]) == pytest.approx(100 / characters)


def test_ter_refuses_a_line_that_would_take_minutes():
    with pytest.raises(PbdmtError, match="one has 5,000"):
        Metric("ter", "en", [["a b"]]).score(["a " * 5000])


def test_the_docs_own_metric(capsys):
    (code,) = re.findall(r"```python\n(.*?)```", (tiny.ROOT / "docs/results.md").read_text(), re.S)
    Path("numbers_check.py").write_text(code)
    write_lines(Path("source"), ["3 Hunde", "4 und 5", "keine", "7"])
    write_lines(Path("output"), ["3 dogs", "4 and 6", "none", "7"])
    names = ["numbers_check.py:numbers_kept"]
    score(Path("output"), [Path("output")], "en", True, Path("source"), names)
    printed = json.loads(capsys.readouterr().out)
    assert printed["numbers_kept"] == 0.75
    assert "python:numbers_check.py:numbers_kept" in printed["signatures"]["numbers_kept"]


def own(code, written="mine.py:mine"):
    Path("mine.py").write_text(code)
    (metric,) = chosen_metrics([written], "en", [["a"], ["b"]], None, None)
    return metric


def test_an_edit_of_an_imported_file_changes_the_signature():
    signatures = set()
    for number in (1, 2):
        Path("neighbour.py").write_text(f"N = {number}")
        signatures.add(own("import neighbour\ndef mine(*_): return neighbour.N").signature)
    assert len(signatures) == 2


@pytest.mark.parametrize(
    ("code", "written", "message"),
    [
        ("def mine(*_):\n  return 1 / 0", "mine.py:mine", "mine.py, line 2: ZeroDivisionError"),
        ("def mine(*_): pass", "mine.py:mine", "finite number, but for line 1 it returned None"),
        ("def mine(*_): return float('nan')", "mine.py:mine", "it returned nan"),
        ("def mine(*_): pass", "mine.py:mind", "Did you mean 'mine'"),
        ("def mine(*_): pass", "mine.py", "name a function as FILE.py:FUNCTION"),
        ("def bleu(*_): pass", "mine.py:bleu", "Rename your function"),
    ],
)
def test_a_fault_in_a_users_metric_is_named(code, written, message):
    with pytest.raises(PbdmtError, match=message):
        own(code, written).score(["a"])
