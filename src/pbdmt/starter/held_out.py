"""The development and test sets that `pbdmt init` draws. They follow the corpus as it changes."""

import math
import re
import shutil
import statistics
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pbdmt.corpus.matching import CHANCE_OVERLAP
from pbdmt.corpus.text import Row, read_aligned, write_lines
from pbdmt.errors import PbdmtError
from pbdmt.files.checksums import remembered_sha256, sha256
from pbdmt.files.versioned import read_json, write_json
from pbdmt.files.writing import atomic
from pbdmt.starter.survey import (
    EVALUATION_ROLES,
    HASHES,
    SAMPLE_ROWS,
    Survey,
    UserCorpus,
    source_hash,
    survey_corpus,
)
from pbdmt.study.reading import Hints
from pbdmt.study.settings.corpora import File
from pbdmt.study.settings.study import Study

FOLDER = "held-out"
RECORD = "drawn.json"
"""This file says what the sets were drawn from, and has the checksums of what was written."""

FEWEST_CANDIDATES = 10
ENOUGH_SENTENCES = 100
"""Single words are held out only if the corpus has fewer sentences, and under a tenth."""
LARGEST_SHARE = 0.05
USUAL_LEAST_PAIRS = 500
MOST_PAIRS = 2000

Sets = dict[str, list[Row]]


def _share(pairs: float) -> float:
    """Take about 1% of the corpus within the usual limits, but no more than a small one can spare.

    The share only ever halves. Between those steps, a corpus that grows keeps every held-out line.
    """
    wanted = min(MOST_PAIRS, max(USUAL_LEAST_PAIRS, pairs / 100))
    halvings = max(0, round(math.log2(LARGEST_SHARE * pairs / wanted)))
    return LARGEST_SHARE * 0.5**halvings


def _candidates(surveys: Sequence[Survey]) -> dict[int, Row]:
    """The training rows that may be held out, by their hashes and in that order."""
    sample: dict[int, Row] = {}
    for survey in surveys:
        if survey.corpus.role == "train":
            sample = survey.sample | sample  # the earlier corpus's translation counts
    ranks = sorted(sample)[:SAMPLE_ROWS]
    sentences = [rank for rank in ranks if rank < HASHES]
    if len(sentences) >= max(FEWEST_CANDIDATES, min(ENOUGH_SENTENCES, len(ranks) / 10)):
        ranks = sentences
    evaluated = [survey for survey in surveys if survey.corpus.role in EVALUATION_ROLES]
    given = {rank % HASHES for survey in evaluated for rank in survey.sample}
    by_hash = {rank % HASHES: sample[rank] for rank in ranks if rank % HASHES not in given}
    return dict(sorted(by_hash.items()))


def _choose_sets(surveys: Sequence[Survey]) -> Sets:
    """Choose the sets that were not given. Cleaning takes their sentences out of training.

    A row's own hash says whether it is held out and in which set, whatever the other rows are.
    """
    given = {survey.corpus.role for survey in surveys}
    roles = [role for role in EVALUATION_ROLES if role not in given]
    if not roles:
        return {}
    candidates = _candidates(surveys)
    if len(candidates) < FEWEST_CANDIDATES:
        raise PbdmtError(
            f"{len(candidates)} different usable pairs are too few to hold any out. Pairs that a "
            "model for --finetune has learned do not count. See `pbdmt corpus`."
        )
    # Hashes are uniform, so how far up the sample reaches says how many different rows there are.
    hashes = list(candidates)
    is_a_part = len(hashes) > MOST_PAIRS
    reach = statistics.median(hashes) * 2 / HASHES if is_a_part else 1
    highest = 2 * _share(len(hashes) / min(1, reach)) * HASHES
    sets = {}
    for role in roles:
        own = [each for each in hashes if EVALUATION_ROLES[each % 2] == role]
        chosen = [each for each in own if each < highest] or own[:1] or hashes[-1:]
        sets[role] = [candidates[each] for each in chosen]
    return sets


def _followed(earlier: Sets, surveys: Sequence[Survey]) -> Sets:
    """Keep each set's lines, as the corpus has them now, so that scores before and after compare.

    A set is filled up only if it has half the lines that it would get afresh, or fewer.
    """
    found: dict[int, Row] = {}
    for survey in surveys:
        found = survey.found | found
    in_a_set = {source_hash(row) for rows in earlier.values() for row in rows}
    sets = {}
    for role, fresh in _choose_sets(surveys).items():
        hashes = map(source_hash, earlier.get(role, ()))
        kept = [found[each] for each in hashes if each in found]
        if 2 * len(kept) <= len(fresh):
            kept += [row for row in fresh if source_hash(row) not in in_a_set]
        sets[role] = kept or fresh
    return sets


def refuse_equal_sets(surveys: Mapping[str, Survey]) -> None:
    if not all(role in surveys for role in EVALUATION_ROLES):
        return
    dev, test = (surveys[role].sample for role in EVALUATION_ROLES)
    if len(dev.keys() & test.keys()) > CHANCE_OVERLAP * len(test):
        raise PbdmtError(
            "--dev and --test have the same sentences. The development set chooses the best model, "
            "so its scores flatter that one. Leave out --test, and a test set is held out."
        )


def _fingerprint(corpus: UserCorpus, hints: Hints) -> list[object]:
    """Return what a corpus's rows depend on: its files' checksums, and how they are read."""
    checksums = [remembered_sha256(path) for path in corpus.files]
    return [checksums, hints.model_dump_json()]


def draw_sets(folder: Path, surveys: Mapping[str, Survey], earlier: Sets) -> dict[str, int]:
    """Write the development and test sets that are not among these corpora, and count pairs."""
    sets = _followed(earlier, list(surveys.values()))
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


class StudyCorpus(NamedTuple):
    corpus: UserCorpus
    hints: Hints
    trusted: bool


def corpora_in_study(
    study: Study, folder: Path, names: Iterable[str]
) -> dict[str, StudyCorpus] | None:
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
        corpora[name] = StudyCorpus(corpus, hints, settings.trust)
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
    added = [
        name
        for name in study.corpora
        if re.fullmatch(r"train_\d+", name) and study.corpora[name].read
    ]
    corpora = corpora_in_study(study, folder, dict.fromkeys([*record["from"], *added]))
    if is_edited or corpora is None:
        return None

    fingerprints = {
        name: _fingerprint(corpus, hints) for name, (corpus, hints, _) in corpora.items()
    }
    if fingerprints == record["from"] and all(path.exists() for path in written):
        return None
    languages = corpora["train"].corpus.languages
    earlier = {}
    for role in EVALUATION_ROLES:
        paths = [folder / FOLDER / f"{role}.{language}" for language in languages]
        if all(path.exists() for path in paths):
            earlier[role] = list(read_aligned(paths))
    wanted = {source_hash(row) for rows in earlier.values() for row in rows}
    surveys = {
        name: survey_corpus(corpus, hints, trusted=trusted, on_command_line=False, wanted=wanted)
        for name, (corpus, hints, trusted) in corpora.items()
    }
    draw_sets(into, surveys, earlier)

    def drawn(file: File) -> File:
        path = folder / (file.path or "")
        return file.with_changes(path=str(into / FOLDER / path.name)) if path in written else file

    with_new_sets = {
        name: corpus.with_changes(files={code: drawn(file) for code, file in corpus.files.items()})
        for name, corpus in study.corpora.items()
    }
    return study.with_changes(corpora=with_new_sets)


def keep_drawn(into: Path, folder: Path) -> bool:
    """Put the sets that `draw_again` drew in the place of the study's, and say if they differ."""
    before, after = (read_json(place / FOLDER / RECORD)["files"] for place in (folder, into))
    # The record goes last.
    for path in sorted((into / FOLDER).glob("*"), key=lambda path: path.name == RECORD):
        with atomic(folder / FOLDER / path.name) as partial:
            shutil.copyfile(path, partial)
    return bool(before != after)
