"""A mirror of tiny files with the names and formats of a plan's real downloads."""

import gzip
import io
import struct
import tarfile
import zipfile
from collections import defaultdict
from pathlib import Path
from random import Random
from urllib.parse import urlsplit

import numpy as np

from pbdmt.study.specs.dictionaries import DictionarySpec
from pbdmt.study.specs.text import CorpusSpec, Extract, Released

WORDS = ["ab", "ba", "abc", "cab", "ca", "bc"]
LISTING = """#!/bin/bash
touch was-run
prefix="http://sf3-ttcdn-tos.pstatp.com{folder}"
{lines}
"""


def sentences(seed, count=12):
    random = Random(seed)
    return [" ".join(random.choices(WORDS, k=9)) for _ in range(count)]


def place(mirror, url):
    path = Path(mirror, urlsplit(url).netloc + urlsplit(url).path)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def binarise(stem, rows):
    lengths = np.array([len(row) for row in rows], "<i4")
    stem.with_name(stem.name + ".bin").write_bytes(np.concatenate(rows).astype("<u2").tobytes())
    header = struct.pack("<9sQBQ", b"MMIDIDX\0\0", 1, 8, len(rows))
    starts = 2 * (lengths.cumsum() - lengths).astype("<i8")
    stem.with_name(stem.name + ".idx").write_bytes(header + lengths.tobytes() + starts.tobytes())


def archive(path, members):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped:
            for name, data in members.items():
                zipped.writestr(name, data)
        return
    with tarfile.open(path, "w" if path.suffix == ".tar" else "w:gz") as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))


def _text(kind, language, sides):
    """`sides` has the lines of each language, in the order of a table's columns."""
    rows = list(zip(*sides.values(), strict=True))
    if kind == "tmx":
        units = (
            "".join(
                f'<tuv xml:lang="{c}"><seg>{s}</seg></tuv>' for c, s in zip(sides, row, strict=True)
            )
            for row in rows
        )
        return "<tmx><body>" + "".join(f"<tu>{unit}</tu>" for unit in units) + "</body></tmx>"
    if kind == "sgml":
        return (
            "<srcset>\n"
            + "".join(f'<seg id="{n}">{s}</seg>\n' for n, s in enumerate(sides[language]))
            + "</srcset>"
        )
    return "".join(
        f"{line}\n" for line in (map("\t".join, rows) if kind == "tsv" else sides[language])
    )


def _release(mirror, url, entries, tokens):
    """Monolingual sources are marked with `zz`, which must never be read."""

    def ids(code, line):
        return [
            tokens.index(t)
            for t in [f"LANG_TOK_{code.upper()}", *line.replace("abc", "ab@@ c").split(), "</s>"]
        ]

    rows = []
    for entry in entries:
        codes = entry.split("-")
        for row in zip(*(sentences(url + entry + code, 40) for code in codes), strict=True):
            sides = [ids(code, line) for code, line in zip(codes, row, strict=True)]
            rows += [sides, sides[::-1]] if sides[1:] else [[ids(entry, "zz zz"), *sides]]
    script, names = place(mirror, url), []
    for side, column in zip(("src", "trg"), zip(*rows, strict=True), strict=True):
        binarise(script.parent / f"train.src-trg.{side}", column)
        names += [f"wget -c ${{prefix}}/train.src-trg.{side}.{kind}" for kind in ("bin", "idx")]
    script.write_text(
        LISTING.format(folder=Path(urlsplit(url).path).parent, lines="\n".join(names))
    )


def make_mirror(plan, mirror):
    specs, files, releases = plan.specs, defaultdict(dict), defaultdict(set)
    for name, spec in specs.items():
        if isinstance(spec, DictionarySpec):
            files[spec.file.file][spec.file.member] = "ab ba\nca bc\n"
        for code, file in spec.files.items() if isinstance(spec, CorpusSpec) else ():
            sides = {c: sentences(name + c) for c in spec.files}
            if isinstance(file, Released):
                for release in file.releases:
                    releases[specs[release].files].add(file.folder)
            elif isinstance(file, Extract):
                files[file.file][file.member and file.member.replace("*", "x")] = _text(
                    file.format, code, sides
                )
            else:
                files[file][None] = _text("text", code, sides)
    for download, members in files.items():
        path = place(mirror, specs[download].source.location)
        packed = {
            n: gzip.compress(t.encode()) if (n or path.name).endswith(".gz") else t.encode()
            for n, t in members.items()
        }
        path.write_bytes(packed[None]) if None in packed else archive(path, packed)
    if vocabulary := plan.study.multilingual.released_vocabulary:
        tags = [f"LANG_TOK_{code.upper()}" for code in specs["multilingual.vocabulary"].languages]
        pieces = ["ab", "ba", "ab@@", "c", "cab", "ca", "bc", "zz", "a@@", "b@@", "c@@", "a", "b"]
        place(mirror, vocabulary.dictionary.url).write_text(
            "".join([f"{p} 9\n" for p in pieces] + [f"{t}\t-1\n" for t in tags])
        )
        place(mirror, vocabulary.codes.url).write_text(
            "#version: 0.2\nc a\na b</w>\nca b</w>\nb a</w>\nc a</w>\na b\nb c</w>\n"
        )
        for download, entries in releases.items():
            _release(
                mirror,
                specs[download].source.location,
                sorted(entries),
                ["<s>", "<pad>", "</s>", "<unk>", *pieces, *tags],
            )
