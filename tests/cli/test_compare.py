"""pbdmt compare, on files as people have them."""

import csv
import gzip
import json
import math
from pathlib import Path

import pytest
import tiny
from cli.helpers import pbdmt
from evaluation.made_up import REFERENCE, noisy
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from pbdmt import PbdmtError
from pbdmt.cli.compare import compare
from pbdmt.corpus.text import read_lines, write_lines
from pbdmt.evaluation.alignment import require_aligned

WMT21 = tiny.SHARED / "samples/wmt21-scores"
needs_wmt21 = pytest.mark.skipif(not WMT21.is_dir(), reason="needs real data in ../shared")


@pytest.fixture(autouse=True)
def _files():
    write_lines(Path("ref"), REFERENCE)
    write_lines(Path("base"), noisy(0.3))
    write_lines(Path("base2"), noisy(0.3, seed=1))
    write_lines(Path("good"), noisy(0.1))
    write_lines(Path("good2"), noisy(0.1, seed=1))


@pytest.fixture
def compared(capsys):
    def lines(baseline, *systems, references=("ref",), target="en", **options):
        paths = list(map(Path, references))
        compare(str(baseline), list(map(str, systems)), paths, target, as_json=True, **options)
        return json.loads(capsys.readouterr().out)

    return lines


def test_the_command_prints_json_and_says_what_it_does_not_cover():
    done = pbdmt("compare", "base", "good", "Ünï=base", "--ref", "ref", "--to", "en", "--json")
    lines = json.loads(done.stdout)
    promised = ["system", "metric", "value", "delta", "ci_low", "ci_high", "p_value", "verdict"]
    assert list(lines[0])[:8] == promised
    assert [(line["system"], line["verdict"]) for line in lines[:3]] == [
        ("base", "baseline"),
        ("good", "better"),
        ("Ünï", "no difference"),
    ]
    assert [lines[2][key] for key in promised[3:7]] == [0, 0, 0, 1]
    assert b"Training's luck is not covered" in done.stderr


def test_the_warning_names_the_systems_without_seeds(capsys):
    compare("base", ["good,good2", "good"], [Path("ref")], "en")
    assert "not covered for good:" in capsys.readouterr().out
    compare("base,base2", ["good"], [Path("ref")], "en")
    output = capsys.readouterr().out
    assert "not covered" not in output
    assert "tok:13a" in output


@needs_wmt21
def test_wmt21s_published_scores(compared):
    with (WMT21 / "published.tsv").open() as file:
        published = list(csv.DictReader(file, delimiter="\t"))
    for references in {line["references"] for line in published}:
        wanted = [line for line in published if line["references"] == references]
        systems = dict.fromkeys(WMT21 / line["hypothesis"] for line in wanted)
        paths = [WMT21 / name for name in references.split(",")]
        lines = compared(*systems, references=paths, target=references[-2:])
        ours = {(Path(line["system"]).name, line["metric"]): line for line in lines}
        for line in wanted:
            our_line = ours[line["hypothesis"], line["metric"]]
            assert our_line["value"] == pytest.approx(float(line["published"]), abs=1e-9)
            assert our_line["signature"] == line["signature"]


def assert_agrees_with_sacrebleu(lines, systems, reference):
    metrics = {"bleu": BLEU(references=[list(read_lines(reference))])}
    metrics["chrf"] = CHRF(references=[list(read_lines(reference))])
    outputs = [(str(path), list(read_lines(path))) for path in systems]
    _, results = PairedTest(outputs, metrics, None, test_type="bs")()
    theirs = [*results["BLEU"], *results["chrF2"]]
    for line, result in zip(lines, theirs, strict=True):
        assert line["value"] == pytest.approx(result.score)
        if result.p_value is not None:
            # Each of the two is a share of 1,000 draws.
            error = math.sqrt(2 * result.p_value * (1 - result.p_value) / 1000)
            assert line["p_value"] == pytest.approx(result.p_value, abs=3 * error + 0.002)


def test_single_files_get_sacrebleus_p_values(compared):
    systems = [Path("base"), Path("base2"), Path("good")]
    for share in (0.285, 0.29, 0.315):
        systems.append(Path(f"at{share}"))
        write_lines(systems[-1], noisy(share))
    assert_agrees_with_sacrebleu(compared(*systems), systems, Path("ref"))


@needs_wmt21
def test_so_do_wmt21s_systems(compared):
    systems = sorted(WMT21.glob("*de-en.hyp.*"))
    reference = WMT21 / "newstest2021.de-en.ref.A.en"
    assert_agrees_with_sacrebleu(compared(*systems, references=[reference]), systems, reference)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.rstrip().encode(),
        lambda text: gzip.compress(text.encode() + b"\n \n"),
    ],
)
def test_the_same_text_saved_otherwise_shows_no_difference(compared, saved):
    Path("a,b=c").write_bytes(saved(Path("base").read_text()))
    assert compared("base", "a,b=c", metric_names=["bleu"])[1]["verdict"] == "no difference"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "bad is empty"),
        (b"\n" * 300, "bad is empty"),
        (b"a\n" * 299, "bad has 299 lines, but ref has 300 lines"),
        (b"a\n" * 301, "bad has 301 lines, but ref has 300 lines"),
        (b"a\ncaf\xe9\n" * 150, "bad, line 2: byte 0xe9 is not valid UTF-8"),
        (("a\n" * 300).encode("utf-16-le"), "bad, line 1 has a NUL byte"),
        (b"a\n" * 200_001, "bad has over 200,000 lines"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_refused_with_its_cause(compared, content, message):
    Path("bad").write_bytes(content)
    with pytest.raises(PbdmtError, match=message):
        compared("base", "good,bad")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"html": Path("good")}, "good is given twice, and would be overwritten"),
        ({"csv": Path()}, "is a folder"),
        ({"metric_names": ["blue"]}, "unknown metric 'blue'. Did you mean 'bleu'"),
        ({"metric_names": ["comet"]}, "Give it with --source"),
        ({"metric_names": ["comet"], "source": Path("ref")}, "needs an environment of its own"),
        ({"seed_spread": -1}, "must be above 0"),
        ({"target": "Elvish"}, "is not a language"),
    ],
)
def test_a_bad_option_is_refused(compared, options, message):
    with pytest.raises(PbdmtError, match=message):
        compared("base", "good", **options)


def test_a_name_that_looks_like_a_formula_stays_text_in_csv(compared):
    lines = compared("base", "@SUM(1,2)=good", csv=Path("out.csv"))
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert rows[1]["system"] == "'@SUM(1,2)"
    assert float(rows[1]["delta"]) == pytest.approx(lines[1]["delta"])


def test_output_that_looks_tokenized_is_pointed_out(capsys):
    write_lines(Path("subwords"), [line.replace(" ", "@@ ", 1) for line in REFERENCE])
    compare("base", ["subwords"], [Path("ref")], "en", metric_names=["bleu"])
    assert "subwords looks tokenized" in capsys.readouterr().out


@pytest.mark.parametrize("language", ["en", "unspaced"])
@pytest.mark.parametrize(("lost", "line"), [(50, "5[12]"), (len(REFERENCE) - 12, r"\d+")])
def test_a_file_that_slips_by_a_line_is_refused_with_that_line(compared, language, lost, line):
    def written(lines):
        return [text.replace(" ", "" if language == "unspaced" else " ") + "。" for text in lines]

    lines = written(noisy(0.1))
    write_lines(Path("ref"), written(REFERENCE))
    write_lines(Path("good"), lines)
    write_lines(Path("slipped"), [*lines[:lost], *lines[lost + 1 :], "The end."])
    with pytest.raises(
        PbdmtError, match=f"slipped is out of step with ref from about line {line} "
    ):
        compared("good", "slipped")


def test_a_poor_or_collapsed_system_is_not_taken_for_a_slipped_one(compared):
    write_lines(Path("poor"), noisy(0.9))
    write_lines(Path("collapsed"), [REFERENCE[7]] * len(REFERENCE))
    assert [line["verdict"] for line in compared("good", "poor", "collapsed")[1:3]] == ["worse"] * 2


@needs_wmt21
def test_real_output_passes_and_is_refused_once_it_is_shuffled():
    for reference in WMT21.glob("*.ref.A.*"):
        wanted = list(read_lines(reference))
        outputs = list(WMT21.glob(f"{reference.name.partition('.ref')[0]}.hyp.*"))
        assert outputs
        for lines in (list(read_lines(path)) for path in outputs):
            require_aligned("a", lines, "b", wanted)
            with pytest.raises(PbdmtError, match="out of step"):
                require_aligned("a", sorted(lines), "b", wanted)


def test_two_metrics_each_import_their_own_helper(compared):
    for number, importing in enumerate(["import helper\n\n", ""], 1):
        Path(f"m{number}").mkdir()
        Path(f"m{number}/helper.py").write_text(f"W = {number}\n")
        code = f"{importing}def f{number}(t, r, s):\n    import helper\n    return helper.W\n"
        Path(f"m{number}/x.py").write_text(code)
    lines = compared("base", "good", metric_names=["m1/x.py:f1", "m2/x.py:f2"])
    assert [line["value"] for line in lines] == [1, 1, 2, 2]
    with pytest.raises(PbdmtError, match="would be overwritten"):
        compared("base", "good", metric_names=["m1/x.py:f1"], csv=Path("m1/helper.py"))


def test_a_name_may_have_an_equals_sign_and_is_one_systems_alone(compared):
    assert compared("base", "lr=0.1=good,good2")[1]["system"] == "lr=0.1"
    with pytest.raises(PbdmtError, match="two systems are called a"):
        compared("a=base", "a=good")
