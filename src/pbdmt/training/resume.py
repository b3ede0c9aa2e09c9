"""Resume state. It lives outside the rule's outputs, which Snakemake deletes before every job.

step-N.safetensors   weights, optimiser state and `Progress`, in one file; the last two stay
kept-N.safetensors   validated weights that may become part of the final model
steps.jsonl          a line for each update
"""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from safetensors import SafetensorError, safe_open
from torch import Tensor

from pbdmt.errors import PbdmtError
from pbdmt.files import atomic, check_version, remove, try_lock
from pbdmt.networks.stored import save_tensors

log = logging.getLogger(__name__)


@dataclass
class Progress:
    """Everything besides tensors that a run needs to go on. Random state follows from `step`."""

    step: int = 0
    cursor: tuple[int, int, int] = (0, 0, 0)
    tokens: int = 0
    seconds: float = 0.0
    skipped: int = 0
    skipped_in_a_row: int = 0
    validations: list[dict[str, float]] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)
    log_bytes: int = 0
    loss_scale: float = 64.0
    counts: dict[str, int] = field(default_factory=dict)


def _read(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    with safe_open(path, "pt") as file:
        return {name: file.get_tensor(name) for name in file.keys()}, file.metadata()  # noqa: SIM118


class ResumeState:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.steps_log = folder / "steps.jsonl"
        self._still_needed: list[int] = []

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with try_lock(self.folder / "lock") as held:
            if not held:
                raise PbdmtError(
                    f"another process is training this model ({self.folder} is locked). "
                    "Wait for it to finish, or stop it."
                )
            yield

    def _numbered(self, prefix: str) -> dict[int, Path]:
        paths = self.folder.glob(f"{prefix}-*.safetensors")
        return dict(sorted((int(path.stem.split("-")[1]), path) for path in paths))

    def save(self, tensors: Mapping[str, Tensor], progress: Progress) -> None:
        metadata = {"progress": json.dumps({"format_version": 1, **asdict(progress)})}
        with atomic(self.folder / f"step-{progress.step}.safetensors") as partial:
            save_tensors(tensors, partial, metadata)
        for path in list(self._numbered("step").values())[:-2]:
            path.unlink()
        for step, path in self._numbered("kept").items():
            if step not in progress.kept + self._still_needed:
                path.unlink()
        self._still_needed = list(progress.kept)  # by what will be the older checkpoint

    def load(self) -> tuple[dict[str, Tensor], Progress] | None:
        """The newest readable checkpoint, or None if there never was one."""
        for partial in self.folder.glob(".*"):
            remove(partial)
        damaged: list[Path] = []
        for path in reversed(self._numbered("step").values()):
            try:
                tensors, metadata = _read(path)
            except SafetensorError as error:
                log.warning("Warning: %s is damaged (%s); trying the one before.", path, error)
                damaged.append(path)
                continue
            progress = Progress(**check_version(json.loads(metadata["progress"]), path))
            self._still_needed = list(progress.kept)
            for broken in damaged:
                broken.unlink()
            return tensors, progress
        if damaged:
            raise PbdmtError(f"every checkpoint is damaged. Delete {self.folder} to start again.")
        return None

    def keep(self, step: int, weights: Mapping[str, Tensor]) -> None:
        with atomic(self.folder / f"kept-{step}.safetensors") as partial:
            save_tensors(weights, partial)

    def mean_of_kept(self, steps: list[int]) -> dict[str, Tensor]:
        """Summed in double precision, so that a frozen weight comes back bit for bit."""
        total: dict[str, Tensor] = {}
        for step in sorted(steps):
            for name, weight in _read(self.folder / f"kept-{step}.safetensors")[0].items():
                total[name] = total.get(name, 0) + weight.double()
        return {name: (weight / len(steps)).float() for name, weight in total.items()}
