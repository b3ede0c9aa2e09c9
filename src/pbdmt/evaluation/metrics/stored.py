"""A metric's statistics for one test set, as a file in a score folder of the store."""

from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from pbdmt.evaluation.metrics.base import Scorer, Statistics
from pbdmt.files.writing import atomic
from pbdmt.study.keys import fingerprint

FORMAT_VERSION = 1


def _read(path: Path, made_from: str) -> Statistics | None:
    """The file's statistics, or None if it is missing, damaged or made from something else."""
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            return arrays["statistics"] if arrays["made_from"] == made_from else None
    except (FileNotFoundError, BadZipFile, EOFError, KeyError, ValueError):
        return None


def _made_from(scorer: Scorer, hypotheses: Sequence[str]) -> str:
    # The folder's key covers the references. It cannot cover the hypotheses themselves, since a
    # model that is trained again under its old key may translate otherwise.
    return fingerprint([FORMAT_VERSION, scorer.version, scorer.signature, hypotheses])


def _path(scorer: Scorer, folder: Path) -> Path:
    return folder / f"{scorer.name}.npz"


def are_stored(scorer: Scorer, hypotheses: Sequence[str], folder: Path) -> bool:
    return _read(_path(scorer, folder), _made_from(scorer, hypotheses)) is not None


def stored_statistics(scorer: Scorer, hypotheses: Sequence[str], folder: Path) -> Statistics:
    """Read the statistics from the folder, or else compute them and write them there."""
    path = _path(scorer, folder)
    made_from = _made_from(scorer, hypotheses)
    statistics = _read(path, made_from)
    if statistics is None:
        statistics = scorer.statistics(hypotheses)
        with atomic(path) as partial, partial.open("wb") as file:
            np.savez_compressed(file, statistics=statistics, made_from=made_from)
    return statistics
