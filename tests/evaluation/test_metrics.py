"""The metrics, against sacreBLEU, published scores and sums made by hand."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
import sacrebleu
import tiny
from evaluation.made_up import REFERENCE, noisy
from sacremoses import MosesTokenizer
from typer.testing import CliRunner

from pbdmt import PbdmtError
from pbdmt.cli.main import app
from pbdmt.evaluation.metrics import Metric

WMT21 = tiny.SHARED / "samples" / "wmt21-scores"
NO_DIACRITICS = "tokenized_bleu_no_diacritics"
COMPOUND_SPLIT = "compound_split_bleu"


def score(hypotheses, *references, to):
    arguments = ["score", str(hypotheses), "--to", to, "--json"]
    arguments += [f"--ref={reference}" for reference in references]
    return json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)


@tiny.needs_shared
def test_every_published_wmt21_score():
    rows = list(csv.DictReader((WMT21 / "published.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(rows) == 16
    scores = {}
    for row in rows:
        files = (row["hypothesis"], *row["references"].split(","))
        if files not in scores:
            scores[files] = score(*(WMT21 / name for name in files), to=files[0][-2:])
        assert scores[files][row["metric"]] == pytest.approx(float(row["published"]), abs=1e-6)
        signature = scores[files]["signatures"][row["metric"]]
        assert signature.split("|")[:-1] == row["signature"].split("|")[:-1]  # but for the version


@tiny.needs_shared
def test_tokenized_multi30k_has_the_reference_length_that_wu_et_al_print():
    (path,) = (tiny.SHARED / "mirror").rglob("test_2016_flickr.lc.norm.tok.de")
    references = path.read_text().splitlines()
    outputs = [line.replace(" ein ", " der ").replace("-", " ") for line in references]
    metric = Metric("pretokenized_bleu", "de", [references])
    _, reference_length, *_ = metric.statistics(outputs).sum(axis=0)
    assert reference_length == 12_103
    theirs = sacrebleu.corpus_bleu(outputs, [references], tokenize="none", force=True)
    assert metric.score(outputs) == pytest.approx(theirs.score)


def test_it_agrees_with_the_sacrebleu_command_when_only_the_first_line_is_right():
    Path("ref").write_text("\n".join(REFERENCE[:3]) + "\n")
    Path("hyp").write_text("\n".join([REFERENCE[0], *REFERENCE[5:7]]) + "\n")
    command = [sys.executable, "-m", "sacrebleu", "ref", "-i", "hyp", "-m", "bleu", "chrf"]
    command += ["--score-only", "--width", "8"]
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


def test_the_papers_variants_of_bleu():
    def plain(hypothesis, reference):
        return sacrebleu.corpus_bleu([hypothesis], [[reference]], tokenize="none", force=True).score

    said, meant = (
        "Şi ţara în care stăm este mare, nu mică.",
        "Și țara in care stăm este mare, nu rece.",
    )
    assert Metric(NO_DIACRITICS, "ro", [[meant]]).score([said]) == pytest.approx(
        plain(
            "Si tara in care stam este mare , nu mica .",
            "Si tara in care stam este mare , nu rece .",
        )
    )
    assert Metric("tokenized_bleu", "ro", [[meant]]).score([said]) < 60
    assert (
        Metric(NO_DIACRITICS, "fr", [["Un âne mange là-bas du foin."]]).score(
            ["Un ane mange là-bas du foin."]
        )
        < 100
    )
    said, meant = "the well-known man isn't old.", "the well-known man isn't here."
    split = (
        MosesTokenizer("en")
        .tokenize(s, escape=False, return_str=True)
        .replace("-", " ##AT##-##AT## ")
        for s in (said, meant)
    )
    assert Metric(COMPOUND_SPLIT, "en", [[meant]]).score([said]) == pytest.approx(plain(*split))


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


@pytest.mark.parametrize("damage", [b"", b"not an archive", b"PK\x03\x04 cut short"])
def test_damaged_statistics_are_computed_again(damage):
    metric = Metric("bleu", "en", [REFERENCE])
    before = metric.statistics(noisy(0.2), Path("kept"))
    Path("kept/bleu.npz").write_bytes(damage)
    assert (metric.statistics(noisy(0.2), Path("kept")) == before).all()
