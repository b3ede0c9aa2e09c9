import csv
import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sacrebleu
import tiny
from sacrebleu.significance import PairedTest
from typer.testing import CliRunner

from pbdmt import PbdmtError
from pbdmt.cli.main import app
from pbdmt.evaluation.intervals import Uncertain
from pbdmt.evaluation.metrics import Metric
from pbdmt.evaluation.published import Published
from pbdmt.evaluation.results import evaluate
from pbdmt.evaluation.runs import RowRun
from pbdmt.evaluation.significance import estimate, resamples
from pbdmt.study.tables import Column

WMT21 = tiny.SHARED / "samples" / "wmt21-scores"
PUBLISHED = Published(tiny.ROOT / "config" / "published.csv")
REFERENCE = [" ".join(random.Random(n).choices("abcdefghijkl", k=12)) for n in range(300)]


def score(hypotheses, *references, to):
    arguments = [
        "score",
        str(hypotheses),
        "--to",
        to,
        "--json",
        *(f"--ref={r}" for r in references),
    ]
    return json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)


def noisy(share, seed=0):
    generator = random.Random(f"{share} {seed}")
    return [
        " ".join("x" if generator.random() < share else w for w in line.split())
        for line in REFERENCE
    ]


@tiny.needs_shared
def test_every_published_wmt21_score():
    rows, found = (
        list(csv.DictReader((WMT21 / "published.tsv").read_text().splitlines(), delimiter="\t")),
        {},
    )
    assert len(rows) == 16
    for row in rows:
        files = (row["hypothesis"], *row["references"].split(","))
        if files not in found:
            found[files] = score(*(WMT21 / name for name in files), to=files[0][-2:])
        assert found[files][row["metric"]] == pytest.approx(float(row["published"]), abs=1e-6)
        assert (
            found[files]["signatures"][row["metric"]].split("|")[:-1]
            == row["signature"].split("|")[:-1]
        )


def test_it_agrees_with_the_sacrebleu_command_when_only_the_first_line_is_right():
    Path("ref").write_text("\n".join(REFERENCE[:3]) + "\n")
    Path("hyp").write_text("\n".join([REFERENCE[0], *REFERENCE[5:7]]) + "\n")
    command = [
        sys.executable,
        "-m",
        "sacrebleu",
        "ref",
        "-i",
        "hyp",
        "-m",
        "bleu",
        "chrf",
        "-b",
        "-w",
        "8",
    ]
    theirs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    ours = score("hyp", "ref", to="en")
    assert [ours["bleu"], ours["chrf"]] == pytest.approx(theirs)
    assert ours["bleu"] < 50


def test_unequal_lengths_are_never_cut_off():
    with pytest.raises(PbdmtError, match="3 translations for 1 references"):
        Metric("bleu", "en", [[line] for line in REFERENCE[:3]]).score(REFERENCE[:3])


def test_tokenized_bleu_scores_moses_tokens_under_its_own_name():
    hypothesis, reference = "the well-known man isn't old.", "the well-known man isn't here."
    plain, tokenized = (Metric(name, "en", [[reference]]) for name in ("bleu", "tokenized_bleu"))
    by_hand = sacrebleu.corpus_bleu(
        ["the well-known man isn 't old ."], [["the well-known man isn 't here ."]], tokenize="none"
    )
    assert tokenized.score([hypothesis]) == pytest.approx(by_hand.score)
    assert plain.score([hypothesis]) < by_hand.score - 5
    assert "tok:13a" in plain.signature
    assert "pretok:moses-en" in tokenized.signature


@pytest.mark.parametrize("name", ["bleu", "tokenized_bleu"])
@pytest.mark.parametrize("language", ["zh", "zho", "zh_Hant"])
def test_the_language_chooses_the_tokenizer(name, language):
    by_hand = 100 * (5 / 6 * 3 / 5 * 2 / 4 * 1 / 3) ** 0.25
    assert Metric(name, language, [["今天天气不好"]]).score(["今天天气很好"]) == pytest.approx(
        by_hand
    )


def test_a_missing_mecab_is_noticed_at_planning(monkeypatch):
    monkeypatch.setattr("sacrebleu.tokenizers.tokenizer_ja_mecab.MeCab", None)
    Path("x").write_text("x\n")
    corpus = {"generated": None, "files": {"en": "x", "ja": "x"}}
    with pytest.raises(PbdmtError, match=r"pip install 'sacrebleu\[ja\]'"):
        tiny.project(
            corpora=dict.fromkeys(["train", "dev", "test"], corpus),
            tables={"ablation": {"direction": "en-ja"}},
        )


def test_intervals_and_p_values_agree_with_sacrebleu():
    metric, draws = Metric("bleu", "en", [REFERENCE]), resamples(len(REFERENCE), 0)
    systems = [("base", noisy(0.2)), ("near", noisy(0.2, 1)), ("far", noisy(0.17))]
    base, *others = (estimate(metric, lines, draws) for _, lines in systems)
    low, high = Uncertain(base, (), 0).interval
    theirs = sacrebleu.BLEU().corpus_score(systems[0][1], [REFERENCE], n_bootstrap=1000)
    assert (base.value, (high - low) / 2) == (
        pytest.approx(theirs.score),
        pytest.approx(theirs._ci, rel=0.15),
    )
    tested = PairedTest(
        systems, {"BLEU": sacrebleu.BLEU()}, [REFERENCE], test_type="ar", n_samples=2000
    )()[1]["BLEU"]
    assert [Uncertain(other - base, (), 0).p_value for other in others] == pytest.approx(
        [r.p_value for r in tested[1:]], abs=0.06
    )
    assert Uncertain(base - base, (), 0.25).p_value == 1


WMT14 = (Column("wmt14", "en-de"),)


def results(outputs, full_scale=False, columns=WMT14, trial=False, facts=None):
    table = (
        tiny.project()
        .plan.tables["ablation"]
        .model_copy(update={"columns": dict.fromkeys(columns, "x")})
    )
    runs = [
        RowRun(system, seed, "", {}, facts or {}, dict.fromkeys(columns, lines))
        for system, seeds in outputs.items()
        for seed, lines in enumerate(seeds, 1)
    ]
    return evaluate(
        table, runs, dict.fromkeys(columns, REFERENCE), PUBLISHED, full_scale, None, trial
    )


@pytest.mark.parametrize(
    ("shares", "verdict"),
    [
        ([0.1], "reproduced"),
        ([0.3], "contradicted"),
        ([0.2], "inconclusive"),
        ([0.02, 0.25], "inconclusive"),
    ],
)
def test_verdicts(shares, verdict):
    """In the last case the mean gain is large, but it hangs on one seed."""
    baseline = [noisy(0.2, seed) for seed, _ in enumerate(shares, 1)]
    (finding,) = results(
        {"Transformer": baseline, "PBD-MT": [noisy(share) for share in shares]}
    ).findings
    assert (finding.verdict, finding.seeds, finding.published_delta) == (verdict, len(shares), 1.8)
    bleu = [
        np.mean([sacrebleu.corpus_bleu(x, [REFERENCE]).score for x in row])
        for row in (map(noisy, shares), baseline)
    ]
    assert finding.measured_delta == pytest.approx(bleu[0] - bleu[1])


def test_neither_a_trial_nor_a_row_that_stopped_early_decides_a_claim():
    outputs = {"Transformer": [noisy(0.2)], "PBD-MT": [noisy(0.1)]}
    curve = [{"step": 1, "loss": 6.0, "bleu": 5.0}, {"step": 2, "loss": 3.0, "bleu": 20.0}]
    steep = {"stage": "train_model", "key": "k", "metrics": {"validations": curve}}
    verdicts = [
        results(outputs, **how).findings[0].verdict
        for how in ({"facts": {tiny.LM: steep}}, {"trial": True}, {"facts": {tiny.PBD: steep}})
    ]
    assert verdicts == ["reproduced", "inconclusive", "inconclusive"]


def test_a_scores_interval_and_p_value_cover_trainings_luck():
    """On the same output the test set has no luck to give, but another seed would differ."""
    lines = [*REFERENCE[:-1], "x"]
    scores = results({"Transformer": [lines], "PBD-MT": [REFERENCE]}).scores
    perfect = next(s for s in scores if (s.system, s.metric) == ("PBD-MT", "bleu"))
    assert (perfect.ci_low, perfect.ci_high) == pytest.approx((100 - 2.776 * 0.5, 100), abs=1e-3)
    assert perfect.p_value > 0.5


@pytest.mark.parametrize(
    ("full_scale", "published"),
    [(False, []), (True, [("tokenized_bleu", 27.3), ("compound_split_bleu", 27.3)])],
)
def test_published_scores_appear_only_at_full_scale(full_scale, published):
    scores = results({"Transformer": [noisy(0.2)]}, full_scale).scores
    assert [(s.metric, s.published) for s in scores if s.published] == published


def test_the_average_is_a_row():
    scores = results(
        {"Transformer": [noisy(0.2)]}, columns=(Column("a", "en-de"), Column("b", "en-de"))
    ).scores
    first, _, average = (s for s in scores if s.metric == "bleu")
    assert (average.direction, average.value) == ("average", pytest.approx(first.value))
    assert average.ci_high - average.ci_low < 0.85 * (first.ci_high - first.ci_low)
