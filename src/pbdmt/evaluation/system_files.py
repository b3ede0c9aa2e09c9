"""Reading other systems' translations, for `pbdmt score`, `pbdmt compare` and a study's rows."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pbdmt.corpus.text import aligned, read_lines, text_file, write_lines
from pbdmt.errors import PbdmtError
from pbdmt.evaluation.alignment import require_aligned
from pbdmt.files.checksums import sha256
from pbdmt.files.locations import Inputs
from pbdmt.study.specs.translations import OutsideTranslationSpec


class SystemFiles(NamedTuple):
    name: str
    paths: list[Path]
    """One for each seed."""


def printable(name: str) -> str:
    """A file's name may have control characters, and bytes that are not text."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", name)


def parse_system(written: str) -> SystemFiles:
    """Read `FILE`, `FILE,FILE` or `NAME=FILE,FILE`. A file may have those signs in its name."""

    def paths_in(text: str) -> list[Path]:
        parts = [text] if Path(text).exists() else text.split(",")
        return [Path(part).expanduser() for part in parts if part]

    # The name may have the sign too, as in lr=0.1=output.txt. The first reading that fits counts.
    named = [(written[: sign.start()], written[sign.end() :]) for sign in re.finditer("=", written)]
    readings = [(name, paths_in(files)) for name, files in [(written, written), *named]]
    found = (each for each in readings if all(path.exists() for path in each[1]))
    name, paths = next(found, readings[-1])
    if not paths or not name.strip():
        raise PbdmtError(f"{written!r} is not a system. Give FILE, FILE,FILE or NAME=FILE.")
    return SystemFiles(printable(name), paths)


def lines_to_score(path: Path, most_lines: int | None = None) -> list[str]:
    lines = list(islice(read_lines(path), most_lines and most_lines + 1))
    if most_lines and len(lines) > most_lines:
        raise PbdmtError(f"{path} has over {most_lines:,} lines. Compare on a sample of them.")
    if not any(line.strip() for line in lines):
        raise PbdmtError(f"{path} is empty, so there is nothing to score.")
    return lines


def _last_line_with_text(lines: list[str]) -> int:
    return max(number for number, line in enumerate(lines, 1) if line.strip())


def read_parallel(
    texts: Sequence[Path], source: Path | None, most_lines: int | None = None
) -> dict[Path, list[str]]:
    """Read files whose line i is the same sentence. Blank last lines do no harm.

    `texts` are in the target language. The first is a reference, with which the others must agree.
    """
    paths = [*texts, source] if source else texts
    files = {path: lines_to_score(path, most_lines) for path in dict.fromkeys(paths)}
    sizes = {path: _last_line_with_text(lines) for path, lines in files.items()}
    fullest = max(sizes, key=sizes.__getitem__)
    size = sizes[fullest]
    for path, lines in files.items():
        if len(lines) < size:
            counts = [f"{path} has {len(lines)} lines", f"{fullest} has {size} lines"]
            if path == next(iter(files)):
                counts.reverse()  # the reference is not the one at fault
            raise PbdmtError(f"{', but '.join(counts)}. Line i must be the same sentence in each.")
    files = {path: lines[:size] for path, lines in files.items()}
    reference, *others = dict.fromkeys(texts)
    for path in others:
        require_aligned(path, files[path], reference, files[reference])
    return files


def import_translation(spec: OutsideTranslationSpec, inputs: Inputs, out: Path) -> None:
    """Copy the file as plain UTF-8, if it has a line for each line of the test set."""
    path = Path(spec.file.location)
    if sha256(path) != spec.file.sha256:
        raise PbdmtError(f"{path} changed after the run was planned. Run the same command again.")
    lines = lines_to_score(path)
    reference = list(read_lines(text_file(inputs[spec.test_set], spec.language)))
    sides = [(path, iter(lines)), (f"the test set {spec.test_set}", iter(reference))]
    translations = [translation for translation, _ in aligned(sides)]
    blank_last_lines = [""] * (len(reference) - len(translations))
    translations += blank_last_lines
    require_aligned(path, translations, f"the test set {spec.test_set}", reference)
    write_lines(out / spec.file_name, translations)
