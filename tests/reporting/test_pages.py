"""The report and the comparison, as a real browser shows them on a laptop and on a phone."""

import base64
import contextlib
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import tiny
from evaluation.made_up import REFERENCE, noisy
from reporting.browser import LAPTOP, PHONE, chromium, needs_chromium, open_everything, show
from reporting.finished_run import RESULTS, plant
from selenium.webdriver.common.by import By

from pbdmt.cli.compare import compare
from pbdmt.corpus.text import write_lines
from pbdmt.reporting.pages import differing_parts
from pbdmt.workflow.results.report import update_report

MARKUP = '<img src=x onerror="document.title=1"> & <b>co'
# Model-written Arabic. It starts with a Latin name, by which a browser would set it left to right.
ARABIC = "Anna تقرأ كتابا في الحديقة."
OTHER_ARABIC = "Anna تكتب رسالة في الحديقة."
BOTH_SIZES = pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
BOTH_PAGES = pytest.mark.parametrize("page", ["report", "comparison"])


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


@pytest.fixture(scope="module")
def pages(built, tmp_path_factory):
    """Each page has a system whose name and output hold markup, Arabic and a very long word."""
    folder = tmp_path_factory.mktemp("pages")
    with contextlib.chdir(folder):
        shutil.copytree(built.folder / "results", "results")
        write_lines(Path("odd"), [ARABIC] * 10 + [MARKUP, "w" * 300])
        claims = [{"better": "PBD-MT", "worse": MARKUP}]
        project = tiny.project(
            rows={MARKUP: {"files": "odd"}}, tables={"ablation": {"claims": claims}}
        )
        tiny.build(project)
        plant(project, "pbd-mt", seed=1, wrong_lines=0)
        update_report(project)

        write_lines(Path("reference"), [OTHER_ARABIC] * 12)
        systems = [f"{MARKUP.replace('=', ':')}=odd"]
        compare("الأول=reference", systems, [Path("reference")], "ar", html=Path("page.html"))
    return {"report": folder / RESULTS / "report.html", "comparison": folder / "page.html"}


def text_of(browser, selector):
    return " ".join(browser.find_element(By.CSS_SELECTOR, selector).text.split())


def lower_edge(browser, selector):
    box = browser.find_element(By.CSS_SELECTOR, selector).rect
    return box["y"] + box["height"]


@needs_chromium
@BOTH_SIZES
def test_the_reports_first_screen_answers_for_the_central_claim(browser, pages, size):
    show(browser, pages["report"], size)
    assert "PBD-MT beats the Transformer" in text_of(browser, "#asked")
    assert text_of(browser, "#found").startswith("reproduced PBD-MT scores 100.0 BLEU")
    assert "95% interval" in text_of(browser, "#sure")
    assert "core-min" in text_of(browser, "#cost")
    assert lower_edge(browser, "#cost") <= size[1]
    assert text_of(browser, "#yours + ul").startswith(f"PBD-MT beats {MARKUP} holds")


@needs_chromium
@BOTH_SIZES
def test_the_comparisons_first_screen_answers_and_warns(browser, pages, size):
    show(browser, pages["comparison"], size)
    assert text_of(browser, "#found").startswith("worse")
    assert "Training's luck is not covered" in text_of(browser, ".notice")
    assert lower_edge(browser, ".notice") <= size[1]


@needs_chromium
def test_a_count_of_verdicts_leads_to_its_claims_and_a_claim_to_its_evidence(browser, pages):
    show(browser, pages["report"], PHONE)
    evidence = browser.find_element(By.ID, "ablation-claim-1")
    assert not evidence.is_displayed()
    browser.find_element(By.CSS_SELECTOR, "#tally .reproduced").click()
    browser.find_element(By.LINK_TEXT, "PBD-MT beats the Transformer").click()
    shown = text_of(browser, "#ablation-claim-1")
    assert re.search(r"95% interval.*BLEU by seed 1 Transformer [\d.]+ PBD-MT 100.0", shown)
    assert text_of(browser, "#ablation-claim-1 .legend") == "Transformer PBD-MT"
    assert evidence.find_element(By.CSS_SELECTOR, ".example").is_displayed()


@needs_chromium
def test_each_table_is_found_by_its_number_and_stands_beside_the_published_one(browser, whole):
    shutil.copytree(whole.folder / "results", "results")
    project = tiny.whole()
    update_report(project)
    show(browser, (project.results / "report.html").absolute(), LAPTOP)
    headings = [each.text for each in browser.find_elements(By.CSS_SELECTOR, "h2, h3")]
    numbers = [f"Table {n}" for n in range(1, 7)] + [f"Figure {n}" for n in (3, 4, 5)]
    assert [heading.partition(":")[0] for heading in headings[1:10]] == numbers
    browser.find_element(By.PARTIAL_LINK_TEXT, "Table 6").click()
    ours, theirs = (f"#ablation .{whose}" for whose in ("ours", "theirs"))
    assert re.search(r"\b(19\d|200) training pairs", text_of(browser, ours))
    assert re.search("WMT14.*Transformer-base.*27.3.*PBD-MT 29.1", text_of(browser, theirs))
    tops = {browser.find_element(By.CSS_SELECTOR, box).rect["y"] for box in (ours, theirs)}
    assert len(tops) == 1
    # Each table gives the size of its own data: here two corpora of 200 pairs.
    assert re.search(r"\b(39\d|400) training pairs", text_of(browser, "#supervised .ours"))
    clipped = (
        "[...document.querySelectorAll('.scroll')].some(box => box.scrollWidth > box.clientWidth)"
    )
    assert not browser.execute_script(f"return {clipped}")


@needs_chromium
@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Debian's poppler-utils")
@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("report", ["Table 6", "Its adjusted p is", "BLEU by seed", "core-min", "nrefs:1", "kept"]),
        ("comparison", ["adjusted p", "<0.001", "Words found", "leads most"]),
    ],
)
def test_a_page_prints_what_is_closed_on_the_screen(browser, pages, page, expected):
    show(browser, pages[page], LAPTOP)
    pdf = base64.b64decode(browser.execute_cdp_cmd("Page.printToPDF", {})["data"])
    printed = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True)
    text = " ".join(printed.stdout.decode().split())
    assert [words for words in expected if words not in text] == []


@needs_chromium
@BOTH_PAGES
@pytest.mark.parametrize("scheme", ["dark", "light"])
def test_a_page_follows_the_readers_colours(browser, pages, page, scheme):
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    show(browser, pages[page], LAPTOP)
    body = browser.find_element(By.TAG_NAME, "body")
    paper, ink = (
        int(re.findall(r"\d+", body.value_of_css_property(name))[0])
        for name in ("background-color", "color")
    )
    assert (ink - paper if scheme == "dark" else paper - ink) > 150


def compared(baseline, other):
    """The first screen of the page for two outputs, which lie in one deep folder."""
    folder = Path("runs", "deep").absolute()
    folder.mkdir(parents=True)
    for name, lines in {"ref": REFERENCE, "a": baseline, "b": other}.items():
        write_lines(folder / name, lines)
    compare(str(folder / "a"), [str(folder / "b")], [folder / "ref"], "en", html=Path("page.html"))
    page = Path("page.html").read_text()
    assert "deep" not in page
    return " ".join(re.sub("<[^>]*>", "", page[page.index("<dl") : page.index("</dl>")]).split())


def test_the_comparison_says_when_the_baseline_is_best():
    assert "The baseline is best in every metric." in compared(noisy(0.1), noisy(0.4))


def test_the_comparison_says_when_metrics_disagree():
    misspelt = ["".join(line.split()) for line in REFERENCE]
    summary = compared(misspelt, [*REFERENCE[:75], *["zzz"] * (len(REFERENCE) - 75)])
    assert "The metrics disagree: b is best in BLEU, a in chrF." in summary


@needs_chromium
@BOTH_PAGES
@BOTH_SIZES
def test_a_page_fits_its_width_needs_nothing_else_and_keeps_text_as_text(
    browser, pages, page, size
):
    show(browser, pages[page], size)
    open_everything(browser)
    run = browser.execute_script
    assert run("return document.documentElement.scrollWidth") <= size[0]
    assert run("return performance.getEntriesByType('resource').length") == 0
    assert run("return [...document.images].every(image => image.naturalWidth > 0)")
    assert browser.get_log("browser") == []
    assert MARKUP in run("return document.body.innerText")
    assert browser.find_elements(By.CSS_SELECTOR, "script, [onerror]") == []


@needs_chromium
@BOTH_PAGES
def test_arabic_starts_at_the_right_edge_and_ends_on_the_left(browser, pages, page):
    show(browser, pages[page], LAPTOP)
    open_everything(browser)
    edge, first_word, full_stop = browser.execute_script(
        """
        const line = [...document.querySelectorAll('.sentence')]
            .find(sentence => sentence.textContent == arguments[0]);
        const walker = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
        const texts = [];
        while (walker.nextNode()) texts.push(walker.currentNode);
        const rightOf = (node, start, end) => {
            const range = new Range();
            range.setStart(node, start);
            range.setEnd(node, end);
            return range.getBoundingClientRect().right;
        };
        const last = texts.at(-1);
        return [
            line.getBoundingClientRect().right,
            rightOf(texts[0], 0, 4),
            rightOf(last, last.length - 1, last.length),
        ];
        """,
        ARABIC,
    )
    assert first_word == pytest.approx(edge, abs=1)
    assert full_stop < first_word - 50


@needs_chromium
def test_two_outputs_stand_side_by_side_only_where_there_is_room(browser, pages):
    tops = {}
    for size in (LAPTOP, PHONE):
        show(browser, pages["comparison"], size)
        pair = browser.find_element(By.CSS_SELECTOR, ".example .pair:last-child")
        tops[size] = {side.rect["y"] for side in pair.find_elements(By.XPATH, "./div")}
    assert (len(tops[LAPTOP]), len(tops[PHONE])) == (1, 2)


@pytest.mark.parametrize(
    ("text", "other", "marked"),
    [
        ("The red house.", "The blue house.", ["red"]),
        ("今天天气很好", "今天天气不好", ["很"]),
        ("ฉันกินข้าว", "ฉันกินปลา", ["ข้", "ว"]),  # by characters, each with its marks
        ("كَتَبَ الولد", "كُتِبَ الولد", ["كَتَبَ"]),  # marking part of a word would break its joining
    ],
)
def test_whole_words_are_marked(text, other, marked):
    parts = differing_parts(text, other)
    assert "".join(part for part, _ in parts) == text
    assert [part for part, differs in parts if differs] == marked
