"""The development and test sets that `pbdmt init` draws. They follow the corpus as it changes."""

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from pbdmt.corpus.text import Row, write_lines
from pbdmt.errors import PbdmtError
from pbdmt.files.checksums import remembered_sha256, sha256
from pbdmt.files.versioned import read_json, write_json
from pbdmt.files.writing import atomic
from pbdmt.starter.survey import EVALUATION_ROLES, Survey, UserCorpus, survey_corpus
from pbdmt.study.reading import Hints
from pbdmt.study.settings.corpora import File
from pbdmt.study.settings.study import Study

FOLDER = "held-out"
RECORD = "drawn.json"
"""This file says what the sets were drawn from, and has the checksums of what was written."""

FEWEST_CANDIDATES = 10
USUAL_LEAST_PAIRS = 500
MOST_PAIRS = 2000


def _set_size(training_pairs: int, candidates: int) -> int:
    """Take 1% of the corpus within the usual limits, but no more than a small corpus can spare."""
    wanted = min(MOST_PAIRS, max(USUAL_LEAST_PAIRS, training_pairs // 100))
    affordable = min(training_pairs // 20, candidates // 3)
    return max(1, min(wanted, affordable))


def _choose_sets(surveys: Iterable[Survey]) -> dict[str, list[Row]]:
    """Choose the sets that were not given. Cleaning takes their sentences out of training."""
    missing_roles = list(EVALUATION_ROLES)
    candidates: dict[int, Row] = {}
    in_given_sets = set[int]()
    training_pairs = 0
    for survey in surveys:
        if survey.corpus.role == "train":
            candidates = survey.sample | candidates  # the earlier corpus's translation counts
            training_pairs += survey.usable_lines
        elif survey.corpus.role in missing_roles:
            missing_roles.remove(survey.corpus.role)
            in_given_sets.update(survey.sample)
    rows = [candidates[source_hash] for source_hash in sorted(candidates.keys() - in_given_sets)]
    if missing_roles and len(rows) < FEWEST_CANDIDATES:
        raise PbdmtError(
            f"{len(rows)} different usable pairs are too few to hold any out. See `pbdmt corpus`."
        )
    size = _set_size(training_pairs, len(rows))
    # The sets take rows in turn, so that each keeps its first rows when the size changes.
    step = len(missing_roles)
    return {role: rows[start::step][:size] for start, role in enumerate(missing_roles)}


def _fingerprint(corpus: UserCorpus, hints: Hints) -> list[object]:
    """Return what a corpus's rows depend on: its files' checksums, and how they are read."""
    checksums = [remembered_sha256(path) for path in corpus.files]
    return [checksums, hints.model_dump_json()]


def draw_sets(folder: Path, surveys: Mapping[str, Survey]) -> dict[str, int]:
    """Write the development and test sets that are not among these corpora, and count pairs."""
    sets = _choose_sets(surveys.values())
    if not sets:
        return {}
    checksums = {}
    for role, rows in sets.items():
        for side, language in enumerate(surveys["train"].corpus.languages):
            path = folder / FOLDER / f"{role}.{language}"
            with atomic(path) as partial:
                write_lines(partial, (row[side] for row in rows))
            checksums[path.name] = sha256(path)
    fingerprints = {
        name: _fingerprint(survey.corpus, survey.reading.hints)
        for name, survey in surveys.items()
        if survey.corpus.role in ("train", *EVALUATION_ROLES)
    }
    write_json(folder / FOLDER / RECORD, {"from": fingerprints, "files": checksums})
    return {role: len(rows) for role, rows in sets.items()}


class _StudyCorpus(NamedTuple):
    corpus: UserCorpus
    hints: Hints
    trusted: bool


def _corpora_in_study(
    study: Study, folder: Path, names: Iterable[str]
) -> dict[str, _StudyCorpus] | None:
    """Return these corpora as the study has them now, or None unless it reads all from files."""
    corpora = {}
    for name in names:
        settings = study.corpora.get(name)
        if settings is None or settings.read is None:
            return None
        read = settings.read
        paths = [folder / Path(file.path or "").expanduser() for file in read.files]
        if not all(path.is_file() for path in paths):
            return None
        role = name.partition("_")[0]  # train_2 is a second training corpus
        hints = read.hints
        corpus = UserCorpus(role, read.languages, tuple(paths))
        corpora[name] = _StudyCorpus(corpus, hints, settings.trust)
    return corpora


def draw_again(study: Study, folder: Path, into: Path) -> Study | None:
    """If the corpus has changed, draw the sets `into` a folder, and return a study of them.

    Sets that a person has edited stay as they are.
    """
    if not (folder / FOLDER / RECORD).exists():
        return None
    record = read_json(folder / FOLDER / RECORD)
    written = {folder / FOLDER / name: checksum for name, checksum in record["files"].items()}
    is_edited = any(path.exists() and sha256(path) != written[path] for path in written)
    corpora = _corpora_in_study(study, folder, record["from"])
    if is_edited or corpora is None:
        return None

    fingerprints = {
        name: _fingerprint(corpus, hints) for name, (corpus, hints, _) in corpora.items()
    }
    if fingerprints == record["from"] and all(path.exists() for path in written):
        return None
    surveys = {
        name: survey_corpus(corpus, hints, trusted=trusted, on_command_line=False)
        for name, (corpus, hints, trusted) in corpora.items()
    }
    draw_sets(into, surveys)

    def drawn(file: File) -> File:
        path = folder / (file.path or "")
        return file.with_changes(path=str(into / FOLDER / path.name)) if path in written else file

    with_new_sets = {
        name: corpus.with_changes(files={code: drawn(file) for code, file in corpus.files.items()})
        for name, corpus in study.corpora.items()
    }
    return study.with_changes(corpora=with_new_sets)


def keep_drawn(into: Path, folder: Path) -> None:
    """Put the sets that `draw_again` drew in the place of the study's. The record goes last."""
    for path in sorted((into / FOLDER).glob("*"), key=lambda path: path.name == RECORD):
        with atomic(folder / FOLDER / path.name) as partial:
            shutil.copyfile(path, partial)
