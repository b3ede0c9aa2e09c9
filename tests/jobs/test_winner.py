"""Choosing among translations of the development set."""

import pytest
import sacrebleu

from pbdmt.corpus.demo.generate import generate
from pbdmt.jobs.winner import judge
from pbdmt.study.settings.corpora import Generated

REFERENCE = list(generate(Generated(lines=200, seed=1), "en"))


def spoilt(every):
    return ["Nothing." if number % every == 0 else line for number, line in enumerate(REFERENCE)]


def test_the_winner_has_its_leads_over_the_runner_up_and_the_baseline():
    outputs = {"baseline": spoilt(2), "poor": spoilt(3), "close": spoilt(50), "best": spoilt(70)}
    choice = judge(outputs | {"its copy": spoilt(70)}, REFERENCE, "en", spread=0.5)
    bleu = {
        name: sacrebleu.corpus_bleu(lines, [REFERENCE]).score for name, lines in outputs.items()
    }
    assert (choice["winner"], choice["metric"]) == ("best", "bleu")
    close, baseline = choice["leads"]
    assert (close["over"], baseline["over"]) == ("close", "baseline")
    assert baseline["value"] == pytest.approx(bleu["best"] - bleu["baseline"])
    assert close["ci_low"] < 0 < baseline["ci_low"]


def test_chrf_decides_where_bleu_is_near_zero():
    one_lucky_line = [*REFERENCE[:20], *["zzz"] * 180]
    misspelt = [line.replace(" ", "x ").replace(".", "x") for line in REFERENCE]
    outputs = {"lucky": one_lucky_line, "misspelt": misspelt}
    lucky, other = (sacrebleu.corpus_bleu(lines, [REFERENCE]).score for lines in outputs.values())
    assert 5 > lucky > other
    choice = judge(outputs, REFERENCE, "en", spread=0.5)
    assert (choice["winner"], choice["metric"]) == ("misspelt", "chrf")
