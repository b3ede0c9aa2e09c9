"""COMET (Rei et al., 2020), whose model runs in a process of its own environment."""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import distributions
from itertools import islice
from pathlib import Path
from statistics import fmean

from pbdmt.errors import PbdmtError
from pbdmt.evaluation.metrics.base import Scorer
from pbdmt.evaluation.metrics.sentence_mean import SentenceMean
from pbdmt.files.locations import WORKFLOW
from pbdmt.study.settings.metrics import MetricChoice

_WORKER = WORKFLOW / "scripts" / "comet_worker.py"
_HOW_TO_INSTALL = (
    f"Make one with `micromamba env create --prefix DIR --file {WORKFLOW / 'envs/comet.yaml'}`, "
    "and set PBDMT_COMET_ENV to DIR."
)


def comet_version(environment: Path | None) -> str:
    """Fail now, and not after training, if this is not an environment with COMET."""
    if environment is None:
        raise PbdmtError(f"COMET needs an environment of its own. {_HOW_TO_INSTALL}")
    folders = [str(folder) for folder in environment.glob("lib/python*/site-packages")]
    for package in distributions(name="unbabel-comet", path=folders):
        return package.version
    raise PbdmtError(f"{environment} is not an environment with unbabel-comet. {_HOW_TO_INSTALL}")


class _Worker:
    """It loads the model once, for all systems, and ends when this process does."""

    def __init__(self, environment: Path, checkpoint: str) -> None:
        self._checkpoint = checkpoint
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        variables = dict(os.environ)
        variables.pop("PYTHONPATH", None)  # our packages are not for its Python
        self._process = subprocess.Popen(
            [environment / "bin" / "python", _WORKER, checkpoint],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=variables,
        )

    def scores(self, samples: Sequence[dict[str, str]]) -> list[float]:
        requests = self._process.stdin
        answers = self._process.stdout
        assert requests is not None
        assert answers is not None
        with suppress(BrokenPipeError):  # it has failed, and then gives no answer
            requests.write(json.dumps(samples).encode() + b"\n")
            requests.flush()
        answer = answers.readline()
        if not answer:
            raise PbdmtError(f"COMET failed with {self._checkpoint}: {self._cause_of_failure()}")
        return list(json.loads(answer))

    def _cause_of_failure(self) -> str:
        status = self._process.wait()
        self._errors.seek(0)
        lines = self._errors.read().decode(errors="replace").strip().splitlines()
        if status < 0 or not lines:
            return f"its process ended with status {status}, perhaps for lack of memory."
        return lines[-1]


_shared_worker = cache(_Worker)


def comet_scorer(choice: MetricChoice, environment: Path | None) -> type[Scorer]:
    """Make the scorer for a checkpoint. Without an environment it can be named, but not run."""
    assert choice.file is not None
    checkpoint = choice.file

    class Comet(SentenceMean):
        name = choice.name
        label = "COMET" + choice.name.removeprefix("comet")
        shown_times = 100
        is_costly = True

        @property
        def signature(self) -> str:
            model = checkpoint.location
            if checkpoint.sha256:
                model = f"sha256-{checkpoint.sha256[:12]}"
            version = comet_version(environment)
            return f"nrefs:{self.reference_count}|model:{model}|fp32|comet:{version}"

        def sentence_scores(self, hypotheses: Sequence[str]) -> list[float]:
            """With several references, a sentence's score is the mean over them."""
            if self.source is None:
                raise PbdmtError("COMET reads the source too. Give it with --source.")
            samples = []
            lines = zip(self.source, hypotheses, self.line_references, strict=True)
            for src, mt, references in lines:
                for ref in references:
                    # COMET's own command strips lines too.
                    samples.append({"src": src.strip(), "mt": mt.strip(), "ref": ref.strip()})
            scores = iter(_shared_worker(environment, checkpoint.location).scores(samples))
            return [fmean(islice(scores, len(references))) for references in self.line_references]

    return Comet
