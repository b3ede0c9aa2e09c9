"""The development and test sets that `pbdmt init` draws. They follow the corpus as it changes."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from pbdmt.corpus.text import write_aligned
from pbdmt.errors import at
from pbdmt.experiments.planning import parse_study
from pbdmt.files import atomic, read_json, remembered_sha256, sha256, write_json
from pbdmt.starter.survey import Given, Survey, hold_out, reading_of
from pbdmt.study.base import read_yaml
from pbdmt.study.reading import Hints

FOLDER = "held-out"
NOTE = "drawn.json"
"""What the sets were drawn from, and what was written."""


def _origin(folder: Path, given: Given, hints: Hints) -> list[object]:
    memory = folder / "results" / ".sha256"
    return [[remembered_sha256(path, memory) for path in given.files], hints.model_dump_json()]


def draw(folder: Path, surveys: Mapping[str, Survey]) -> dict[str, int]:
    """Write the sets that are not among these corpora, and count their pairs."""
    sets = hold_out(list(surveys.values()))
    used = {name: s for name, s in surveys.items() if s.given.role in ("train", "dev", "test")}
    written = {}
    for role, rows in sets.items():
        for side, language in enumerate(used["train"].given.languages):
            path = folder / FOLDER / f"{role}.{language}"
            with atomic(path) as partial:
                write_aligned([partial], ([row[side]] for row in rows))
            written[path.name] = sha256(path)
    if sets:
        origins = {name: _origin(folder, s.given, s.reading.hints) for name, s in used.items()}
        write_json(folder / FOLDER / NOTE, {"from": origins, "files": written})
    return {role: len(rows) for role, rows in sets.items()}


def _corpora(study_file: Path, names: Sequence[str]) -> dict[str, tuple[Given, Hints, bool]]:
    """Those of these that the study still reads from files at hand."""
    with at(study_file):
        content = read_yaml(study_file)
    corpora, found = parse_study(content, study_file).corpora, {}
    for name in names:
        if name in corpora and (read := corpora[name].read):
            paths = [study_file.parent / Path(file.path or "").expanduser() for file in read.files]
            hints = Hints(**read.model_dump(exclude={"files", "languages"}))
            if all(path.is_file() for path in paths):
                given = Given(name.partition("_")[0], read.languages, tuple(paths))
                found[name] = given, hints, corpora[name].trust
    return found


def follow_corpus(study_file: Path) -> None:
    """Draw the sets again if the corpus has changed. Sets that a person has edited are theirs."""
    folder = study_file.parent
    if not (path := folder / FOLDER / NOTE).exists():
        return
    note = read_json(path)
    files = {folder / FOLDER / name: checksum for name, checksum in note["files"].items()}
    edited = any(file.exists() and sha256(file) != checksum for file, checksum in files.items())
    corpora = _corpora(study_file, list(note["from"]))
    if edited or corpora.keys() != note["from"].keys():
        return
    origins = {name: _origin(folder, given, hints) for name, (given, hints, _) in corpora.items()}
    if origins != note["from"] or not all(file.exists() for file in files):
        surveys = {
            name: Survey(given, reading_of(given, hints, trusted=trust, on_command_line=False))
            for name, (given, hints, trust) in corpora.items()
        }
        draw(folder, surveys)
        print(f"The corpus has changed, so {folder / FOLDER} was drawn again.", file=sys.stderr)
