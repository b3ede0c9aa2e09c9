"""Sample sentences, ways to save them, and ways to read them. The sentences are model-written."""

import csv
import io
import json
from pathlib import Path
from xml.sax.saxutils import escape

import stand_ins
import tiny

from pbdmt.corpus.clean import screened
from pbdmt.corpus.demo.generate import generate
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.input_file import InputFile
from pbdmt.corpus.languages import parse_pair
from pbdmt.corpus.sources.user_files import read_rows
from pbdmt.corpus.text import normalise, read_aligned
from pbdmt.files.versioned import read_json
from pbdmt.study.reading import Hints
from pbdmt.study.settings.corpora import Generated

CLEAN = "train.de-en.clean"
AWKWARD_PAIRS = [
    ("Good morning, Anna.", "Guten Morgen, Anna."),
    ('"Stop," she said.', "„Halt“, sagte sie."),
    ("It is 5\" long; that's all", "Es ist 5 Zoll lang; das wär's"),
    ("Salt & <pepper>", "Salz & <Pfeffer> für alle"),
    ('"Unclosed', "Offen"),
    ("No", "Nein"),
]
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


def sentences(*languages):
    return list(zip(*(TEXT[code].split("|") for code in languages), strict=True))


PAIRS = sentences("en", "de")
ENGLISH, GERMAN = zip(*PAIRS, strict=True)
SOURCES, TARGETS = (list(generate(Generated(lines=1000, seed=1), code)) for code in ("en", "qaa"))


def saved_file(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(name)


def lines_file(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines))
    return name


def tsv(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def as_csv(rows, delimiter=",", quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\n").writerows(rows)
    return text.getvalue()


def jsonl(rows, shape=dict):
    return "".join(json.dumps(shape({"de": de, "en": en})) + "\n" for en, de in rows)


def tmx(rows, codes=("EN-us", "deu")):
    def unit(row):
        sides = (
            f'<tuv xml:lang="{c}"><seg>{escape(s)}</seg></tuv>'
            for c, s in zip(codes, row, strict=True)
        )
        return f"<tu>{''.join(sides)}</tu>\n"

    body = "".join(map(unit, rows))
    return f'<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n<tmx><header/><body>{body}</body></tmx>'


def archived(name):
    """Return a function that packs bytes into an archive, among the usual other members."""

    def pack(data):
        stand_ins.archive(Path(name), {"README.md": b"x", "__MACOSX/._c": b"x", "data/c": data})
        return Path(name).read_bytes()

    return pack


def read(*paths, pair="en-de", **hints):
    """Read files as `pbdmt corpus` does, and return the rows and the `Reading`."""
    reading = Reading(parse_pair(pair), Hints.parse(hints))
    return list(read_rows([InputFile(Path(p), str(p)) for p in paths], reading)), reading


def pairs(content, name="corpus", **options):
    """Save one file, and return the pairs that are read from it."""
    rows, _ = read(saved_file(name, content), **options)
    return rows


def built_corpus(name="train", **corpus):
    """Read a corpus as a study does, and return its folder in the store."""
    project = tiny.project(corpora={name: {"generated": None, **corpus}})
    return tiny.build(project, f"{name}.en-qaa")[f"{name}.en-qaa"]


def own_project(train, test=("unseen\n", "ungesehen\n"), **changes):
    sets = {"train": train, "dev": ("other\n", "anders\n"), "test": test}
    corpora = {
        name: {
            "generated": None,
            "files": {
                code: str(saved_file(f"{name}.{code}", text))
                for code, text in zip(("en", "de"), pair, strict=True)
            },
        }
        for name, pair in sets.items()
    }
    return tiny.project(corpora=corpora, tables={"ablation": {"direction": "en-de"}}, **changes)


def cleaned(train, **changes):
    """Clean an English and a German text, and return the pairs and the nonzero counts."""
    folder = tiny.build(own_project(train, **changes), CLEAN)[CLEAN]
    counts = {reason: n for reason, n in read_json(folder / "counts.json").items() if n}
    return list(read_aligned([folder / "en.txt", folder / "de.txt"])), counts


def reason_to_drop(*row):
    row = [normalise(side) for side in row]
    return next(screened(iter([row]), 2000, 4.0)).failed
