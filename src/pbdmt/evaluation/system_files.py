"""Reading other systems' translations, for `pbdmt score`, `pbdmt compare` and a study's rows."""

import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pbdmt.corpus.text import aligned, read_lines, text_file, write_lines
from pbdmt.errors import PbdmtError
from pbdmt.files.checksums import sha256
from pbdmt.files.locations import Inputs
from pbdmt.study.specs.translations import OutsideTranslationSpec


class SystemFiles(NamedTuple):
    name: str
    paths: list[Path]
    """One for each seed."""


def parse_system(written: str) -> SystemFiles:
    """Read `FILE`, `FILE,FILE` or `NAME=FILE,FILE`. A file may have those signs in its name."""

    def paths_in(text: str) -> list[Path]:
        parts = [text] if Path(text).exists() else text.split(",")
        return [Path(part).expanduser() for part in parts if part]

    name, has_name, files = written.partition("=")
    paths = paths_in(written)
    if has_name and not all(path.exists() for path in paths):
        paths = paths_in(files)
    else:
        name = written
    if not paths or not name.strip():
        raise PbdmtError(f"{written!r} is not a system. Give FILE, FILE,FILE or NAME=FILE.")
    # A file's name may have control characters, and bytes that are not text.
    return SystemFiles(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", name), paths)


def lines_to_score(path: Path, most_lines: int | None = None) -> list[str]:
    lines = list(islice(read_lines(path), most_lines and most_lines + 1))
    if most_lines and len(lines) > most_lines:
        raise PbdmtError(f"{path} has over {most_lines:,} lines. Compare on a sample of them.")
    if not any(line.strip() for line in lines):
        raise PbdmtError(f"{path} is empty, so there is nothing to score.")
    return lines


def _last_line_with_text(lines: list[str]) -> int:
    return max(number for number, line in enumerate(lines, 1) if line.strip())


def read_parallel(paths: Iterable[Path], most_lines: int | None = None) -> dict[Path, list[str]]:
    """Read files whose line i is the same sentence. Blank last lines do no harm.

    Give a reference first, so that an error compares the file at fault with that.
    """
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
    return {path: lines[:size] for path, lines in files.items()}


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
    write_lines(out / spec.file_name, translations + blank_last_lines)
