"""Ordinary files that could be misread in silence. The sentences are model-written."""

import io
import json
import random
import re
import unicodedata
import zipfile
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
import tiny
from corpus.test_readers import jsonl, pairs, read, sheet, tmx, tsv

from pbdmt import PbdmtError
from pbdmt.corpus.archives import InputFile
from pbdmt.corpus.clean import fault_of
from pbdmt.corpus.demo.generate import generate
from pbdmt.corpus.drift import Lengths
from pbdmt.corpus.formats.files import saved_rows
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.identity import mismatch
from pbdmt.corpus.text import content, normalise, read_aligned, read_lines
from pbdmt.evaluation.metrics import LABELS, Metric
from pbdmt.files import read_json
from pbdmt.study.reading import Hints
from pbdmt.study.specs import Generated

TEXT = {
    "en": "The bridge was closed all winter.|My sister keeps bees behind the house."
    "|Nobody knew where the key was.|We should leave before it gets dark."
    "|The soup needs a little more salt.|He forgot his umbrella on the train.",
    "de": "Die Brücke war den ganzen Winter gesperrt.|Meine Schwester hält Bienen hinter dem Haus."
    "|Niemand wusste, wo der Schlüssel war.|Wir sollten gehen, bevor es dunkel wird."
    "|Die Suppe braucht etwas mehr Salz.|Er hat seinen Schirm im Zug vergessen.",
    "fr": "Le pont a été fermé tout l'hiver.|Ma sœur élève des abeilles derrière la maison."
    "|Personne ne savait où était la clé.|Nous devrions partir avant la nuit."
    "|La soupe a besoin d'un peu plus de sel.|Il a oublié son parapluie dans le train.",
    "hr": "Most je bio zatvoren cijelu zimu.|Moja sestra drži pčele iza kuće."
    "|Nitko nije znao gdje je ključ.|Trebali bismo otići prije nego što padne mrak."
    "|Juhi treba još malo soli.|Zaboravio je kišobran u vlaku.",
    "bs": "Most je bio zatvoren cijelu zimu.|Moja sestra drži pčele iza kuće."
    "|Niko nije znao gdje je ključ.|Trebali bismo otići prije nego što padne mrak."
    "|Supi treba još malo soli.|Zaboravio je kišobran u vozu.",
    "da": "Broen var lukket hele vinteren.|Min søster holder bier bag huset."
    "|Ingen vidste, hvor nøglen var.|Vi bør tage af sted, før det bliver mørkt."
    "|Suppen skal have lidt mere salt.|Han glemte sin paraply i toget.",
    "nb": "Broen var stengt hele vinteren.|Søsteren min holder bier bak huset."
    "|Ingen visste hvor nøkkelen var.|Vi bør dra før det blir mørkt."
    "|Suppen trenger litt mer salt.|Han glemte paraplyen sin på toget.",
}
NTREX = tiny.SHARED / "samples" / "ntrex"


def rows(*languages):
    return list(zip(*(TEXT[code].split("|") for code in languages), strict=True))


def write(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines))
    return name


PAIRS = rows("en", "de")
ENGLISH, GERMAN = zip(*PAIRS, strict=True)


def built_corpus(name="train", **corpus):
    project = tiny.project(corpora={name: {"generated": None, **corpus}})
    return tiny.build(project, f"{name}.en-qaa")[f"{name}.en-qaa"]


# Which language is which


@pytest.mark.parametrize("save", [tsv, lambda r: tsv([("en", "de"), *r]), jsonl, tmx])
def test_swapped_and_wrong_languages_are_refused_in_any_format(save):
    with pytest.raises(PbdmtError, match=r"swapped.*--columns 2,1.*--trust"):
        pairs(save(rows("de", "en")))
    with pytest.raises(PbdmtError, match="the text read as de is French"):
        pairs(save(rows("en", "fr")))
    trusting = Reading(("en", "de"), Hints(), trusted=True)
    assert list(saved_rows([InputFile(Path("corpus"), "corpus")], trusting)) == rows("en", "fr")


def test_the_option_that_the_refusal_names_settles_it():
    assert pairs(tsv(rows("de", "en")), columns=[2, 1]) == PAIRS


def test_a_swap_with_a_language_that_the_identifier_lacks_is_refused_in_a_study_too():
    files = {
        "en": write("a", generate(Generated(lines=6, seed=1), "qaa")),
        "qaa": write("b", ENGLISH),
    }
    with pytest.raises(PbdmtError, match=r"swapped.*`trust: true`"):
        built_corpus(files=files)
    assert built_corpus(files=files, trust=True).exists()


@pytest.mark.parametrize("languages", [("hr", "bs"), ("bs", "hr"), ("da", "nb"), ("nb", "da")])
def test_close_relatives_pass(languages):
    assert mismatch(rows(*languages), languages) is None
    assert mismatch(rows("en", languages[0]), ("en", languages[1])) is None


@pytest.mark.parametrize("names", [("de_train.txt", "en_train.txt"), ("a.German.1", "a.English.1")])
def test_a_language_anywhere_in_a_files_name_counts(names):
    assert read(write(names[0], GERMAN), write(names[1], ENGLISH))[0] == PAIRS


@pytest.mark.parametrize("header", [("Deutsch", "Englisch"), ("allemand", "anglais")])
def test_a_header_may_name_the_languages_in_any_language(header):
    assert pairs(sheet([header, *rows("de", "en")], ";")) == PAIRS


@pytest.mark.parametrize(
    "names",
    [
        ("src_lang", "tgt_lang", "src", "tgt"),
        ("sourceLanguage", "targetLanguage", "source_text", "target_text"),
    ],
)
@pytest.mark.parametrize("as_json", [False, True])
def test_rows_that_state_their_languages(names, as_json):
    stated = [
        *(("de", "en", de, en) for en, de in PAIRS[:3]),
        *(("en", "fr", *row) for row in rows("en", "fr")),
        *(("eng", "deu", *row) for row in PAIRS[3:]),
    ]
    lines = (json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in stated)
    Path("c").write_text("".join(lines) if as_json else tsv([names, *stated]))
    found, reading = read("c")
    assert (found, reading.skipped["a language is missing"]) == (PAIRS, 6)


def test_a_column_of_numbers_is_no_language():
    row = ("0", "Good night.", "Selamat malam.")
    with pytest.raises(PbdmtError, match="does not name en and id"):
        pairs(tsv([("id", "English", "Ours"), row]), pair="en-id")
    assert pairs(tsv([("id", "English", "Indonesian"), row]), pair="en-id") == [row[1:]]
    record = {"id": 7, "translation": {"en": row[1], "id": row[2]}}
    assert pairs(json.dumps(record), pair="en-id") == [row[1:]]
    assert pairs("No\ten\tnor\n1\tYes.\tJa.\n", pair="en-no") == [("Yes.", "Ja.")]


def test_a_stated_script_or_region_is_honoured():
    two = (
        tmx([("Dragon", "龙")], ("en", "zh-CN"))[:-13]
        + tmx([("Horse", "馬")], ("en", "zh-TW")).partition("<body>")[2]
    )
    assert pairs(two, pair="en-zh-TW") == pairs(two, pair="eng_Latn-zho_Hant") == [("Horse", "馬")]
    assert pairs(two, pair="en-zh_Hans") == [("Dragon", "龙")]
    with pytest.raises(PbdmtError, match="several scripts: zh-CN, zh-TW"):
        pairs(two, pair="en-zh")
    named = "English\tChinese (Simplified)\tChinese (Traditional)\nHorse\t马\t馬\n"
    assert pairs(named, pair="en-zh-TW") == [("Horse", "馬")]
    assert pairs("en\tpt\tpt-BR\ntrain\tcomboio\ttrem\n", pair="en-pt-BR") == [("train", "trem")]
    with pytest.raises(PbdmtError, match="does not name en and pt_PT"):
        pairs("en\tpt-BR\ntrain\ttrem\n", pair="en-pt-PT")
    assert Metric("tokenized_bleu", "pt-BR", [["a b c d"]]).score(["a b c d"]) == pytest.approx(100)


# Alignment


def drift(xs, ys):
    lengths = Lengths()
    for row in zip(xs, ys, strict=True):
        lengths.add(row)
    return lengths.drift()


SOURCES, TARGETS = (list(generate(Generated(lines=1000, seed=1), code)) for code in ("en", "qaa"))


@pytest.mark.parametrize("line", [1, 437, 900])
@pytest.mark.parametrize("lost", [1, 3])
def test_a_slip_is_found_near_its_line(line, lost):
    slipped = TARGETS[: line - 1] + TARGETS[line - 1 + lost :] + ["x"] * lost
    for sides, way in (((SOURCES, slipped), "up"), ((slipped, SOURCES), "down")):
        (near,) = re.findall(rf"near line (\d+), .* is {lost} further {way}", drift(*sides))
        assert int(near) == pytest.approx(line, abs=8)


def test_a_slip_too_far_to_trace_is_found_too():
    shuffled = TARGETS[:520] + random.Random(0).sample(TARGETS[520:], 480)
    assert "near line 521, after which their lengths are unrelated" in drift(SOURCES, shuffled)


def test_aligned_sorted_and_noisy_corpora_do_not_drift():
    assert drift(SOURCES, TARGETS) is None
    by_length = sorted(zip(SOURCES, TARGETS, strict=True), key=lambda row: len(row[0]))
    assert drift(*zip(*by_length, strict=True)) is None
    generator = random.Random(0)
    noisy = [generator.choice(TARGETS) if generator.random() < 0.3 else y for y in TARGETS]
    assert drift(SOURCES, noisy) is None


def test_drifting_files_are_refused_by_the_commands_and_in_a_study():
    files = {"en": write("a", SOURCES), "qaa": write("b", [*TARGETS[:500], *TARGETS[501:], "x"])}
    with pytest.raises(PbdmtError, match="drift apart near line"):
        read("a", "b", pair="en-qaa")
    with pytest.raises(PbdmtError, match="drift apart near line"):
        built_corpus(files=files)


# Several files, and formats


def test_shards_are_joined_even_if_they_are_equally_long():
    Path("a").write_text(tsv(PAIRS[:2]))
    Path("b").write_text(tsv(PAIRS[2:4]))
    Path("c").write_text(jsonl(PAIRS[4:]))
    assert read("a", "b")[0] == PAIRS[:4]
    assert read("a", "b", "c")[0] == PAIRS
    with pytest.raises(PbdmtError, match=r"a is a table.*under `read`"):
        built_corpus(files={"en": "a", "qaa": "b"})


def test_a_table_for_each_language_gives_its_text_and_not_its_ids():
    for name, side in (("a", ENGLISH), ("b", GERMAN)):
        Path(name).write_text(sheet([("id", "text"), *enumerate(side)]))
    assert read("a", "b")[0] == PAIRS
    Path("b").write_text(sheet([("id", "text"), *list(enumerate(GERMAN))[::-1]]))
    with pytest.raises(PbdmtError, match="ids in another order"):
        read("a", "b")


def test_blank_last_lines_and_an_old_macs_line_ends_do_not_unalign_two_files():
    Path("a").write_text("\r".join(ENGLISH) + "\r")
    write("b", [*GERMAN, "", " "])
    assert read("a", "b")[0] == list(read_aligned([Path("a"), Path("b")])) == PAIRS


def test_a_table_that_states_one_language_of_two_is_refused():
    with pytest.raises(PbdmtError, match="states the language of only one column"):
        pairs(tsv([("src_lang", "tgt_lang", "tgt"), *(("en", "de", de) for de in GERMAN)]))
    with pytest.raises(PbdmtError, match="--columns"):
        pairs(tsv(("en", "de", *row) for row in PAIRS))


def test_an_unquoted_comma_that_spills_only_an_empty_cell_is_skipped():
    Path("c").write_text(
        "id,en,de,note\n1,No, thanks.,Nein danke.,\n2,Go.,Geh.,\n3,Hi.,Hallo.,ok\n"
    )
    found, reading = read("c")
    assert (found, reading.skipped["not 4 columns"]) == ([("Go.", "Geh."), ("Hi.", "Hallo.")], 1)


@pytest.mark.parametrize(
    ("segment", "text"),
    [
        ('Turn the <g id="1">red <mrk>knob</mrk></g> left.', "Turn the red knob left."),
        ("Shut the door<ph>&lt;br/&gt;</ph>Sit down", "Shut the door Sit down"),
        ("One.<ept>&lt;/p&gt;</ept><bpt>&lt;p&gt;</bpt>Two.", "One. Two."),
        ("un<bpt>&lt;b&gt;</bpt>done<ept>&lt;/b&gt;</ept> <x/> now<x/>.", "undone now."),
        ("up&#xB;down&#11;left\x0cright", "up down left right"),
    ],
)
def test_inline_markup_keeps_its_words_apart_and_whole(segment, text):
    assert pairs(tmx([("X", "a")]).replace(">X<", f">{segment}<")) == [(text, "a")]


def workbook(*sheets):
    """The least that makes an OpenDocument spreadsheet."""

    def cell(value):
        if isinstance(value, int):
            return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        text = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'

    tables = "".join(
        f'<table:table table:name="S{number}">'
        + "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in cells)
        + "</table:table>"
        for number, cells in enumerate(sheets, 1)
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f"<office:document-content>{tables}</office:document-content>")
    return file.getvalue()


def test_spreadsheets():
    cells = [("de", "en"), *rows("de", "en"), (7, 7)]
    assert pairs(workbook([], cells)) == [*PAIRS, ("7", "7")]
    with pytest.raises(PbdmtError, match=r"which sheet.*--members S1"):
        pairs(workbook(cells, cells[:2]))
    assert pairs(workbook(cells, cells[:2]), members="S2") == PAIRS[:1]


def test_parquet():
    records = [{"id": n, "translation": {"de": de, "en": en}} for n, (en, de) in enumerate(PAIRS)]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), "c")
    assert read("c")[0] == PAIRS
    with pytest.raises(PbdmtError, match="cannot be read as Parquet"):
        pairs(Path("c").read_bytes()[:-20])


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('# note\nmsgid ""\nmsgstr ""\n', "gettext PO"),
        ("1\r\n00:00:01,000 --> 00:00:02,000\r\nHello.\r\n", "subtitle"),
        ("WEBVTT\n\n00:01.000 --> 00:02.000\nHello.\n", "subtitle"),
        ("%PDF-1.7\n", "PDF"),
        ("<!DOCTYPE html><p>Not found", "HTML"),
        (b"\x28\xb5\x2f\xfd\x00", "Zstandard"),
    ],
)
def test_a_format_that_is_not_read_is_refused_by_name(content, name):
    with pytest.raises(PbdmtError, match=name):
        pairs(content)
    with pytest.raises(PbdmtError, match=name):
        read("corpus", "corpus")
    with pytest.raises(PbdmtError, match=name):
        built_corpus(files={"en": "corpus", "qaa": "corpus"})


# Cleaning


def test_entities_are_written_out_only_where_a_corpus_is_escaped():
    Path("c").write_text("Tom&apos;s &amp;quot;hat&#34;\tToms Hut &amp; R&D;\nYes\tJa\n")
    found, reading = read("c")
    assert found[0] == ('Tom\'s "hat"', "Toms Hut &amp; R&D;")
    assert "wrote out entities such as &amp; in 1 rows" in reading.summary()
    manual = [("Write &amp; for '&'.", "Schreib &amp; für '&'.")]
    assert pairs(tsv(manual)) == manual
    folder = built_corpus(files={"en": write("a", ["It&apos;s"]), "qaa": write("b", ["x"])})
    assert (folder / "en.txt").read_text() == "It's\n"
    assert read_json(folder / "counts.json") == {"read": 1, "unescaped": 1}


@pytest.mark.parametrize(
    ("plain", "capitals"),
    [("Kapı açık.", "KAPI AÇIK."), ("İki inek", "İKİ İNEK"), ("Ο δρόμος", "Ο ΔΡΟΜΟΣ")],
)
def test_capitals_hide_no_held_out_sentence(plain, capitals):
    assert content(plain) == content(capitals)


def fault(*row):
    row = [normalise(side) for side in row]
    return fault_of(row, [content(side) for side in row], 2000, 4.0)


@pytest.mark.parametrize(
    "translation",
    [
        "பள்ளிகள் நாளை மீண்டும் திறக்கப்படுகின்றன.",
        "სკოლები ხვალ ხელახლა გაიხსნება მოსწავლეებისთვის.",
        "学校明天复课。",
    ],
)
def test_the_length_ratio_is_fair_to_every_script(translation):
    assert fault("Schools reopen.", translation) is None
    assert fault("Schools reopen.", " ".join([translation] * 6)) == "length_ratio"
    assert fault(" ".join(ENGLISH * 2), translation) == "length_ratio"


def test_only_the_languages_that_cleaning_wronged_are_trained_again():
    def revision(code):
        corpus = {"generated": None, "files": {"en": write("x", "x"), code: "x"}}
        corpora = dict.fromkeys(["train", "dev", "test"], corpus)
        plan = tiny.project(corpora=corpora, tables={"ablation": {"direction": f"en-{code}"}}).plan
        return next(spec.revision for spec in plan.specs.values() if spec.stage == "clean")

    assert list(map(revision, ["de", "ru", "zh", "ta", "th", "tr", "el"])) == [1, 1, 1, 2, 2, 2, 2]


@pytest.mark.parametrize("byte", [b"\0", b"\xe9"])
def test_one_bad_byte_costs_a_training_corpus_one_line(byte):
    def damaged(lines):
        text = [line.encode() + byte * (n in lines) for n, line in enumerate(TARGETS)]
        Path("b").write_bytes(b"\n".join(text) + b"\n")
        return {"en": write("a", SOURCES), "qaa": "b"}

    folder = built_corpus(files=damaged([700]))
    stored = list(read_aligned([folder / "en.txt", folder / "qaa.txt"]))
    assert stored[700:702] == [("", ""), (SOURCES[701], TARGETS[701])]
    assert read_json(folder / "counts.json") == {"read": 1000, "undecodable": 1}
    found, reading = read("a", "b", pair="en-qaa")
    assert (len(found), reading.summary()[-1][:15]) == (999, "left out 1 rows")
    with pytest.raises(PbdmtError, match=r"line 701 .* test set must lose no line"):
        built_corpus("test", files=damaged([700]))
    with pytest.raises(PbdmtError, match="line 1"):
        built_corpus(files=damaged(range(0, 1000, 50)))


# Scores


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
    assert sum(fault(*row) is None for row in found) >= 0.995 * 1997
    reference = list(read_lines(files[1]))
    metric = Metric("bleu", language, [reference])
    for form in ("NFC", "NFD"):
        output = [unicodedata.normalize(form, line) for line in reference]
        assert metric.score(output) == pytest.approx(100)


@pytest.mark.slow
@tiny.needs_shared
def test_languages_that_no_identifier_knows_load():
    spanish = sorted((tiny.SHARED / "mirror").rglob("*-spanish/*.es"))
    assert len(spanish) == 8
    for path in spanish:
        (other,) = set(path.parent.glob(f"{path.stem}.*")) - {path}
        assert len(read(path, other, pair=f"es-{other.suffix[1:]}")[0]) > 800
