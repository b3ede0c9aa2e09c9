"""Resume state. It lives outside the rule's outputs, which Snakemake deletes before every job.

Its folder holds these files:

step-N.safetensors   a checkpoint: weights, optimiser state and `Progress`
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
from pbdmt.files.locks import try_lock
from pbdmt.files.versioned import check_version
from pbdmt.files.writing import atomic, remove
from pbdmt.networks.stored import save_tensors

log = logging.getLogger(__name__)

CHECKPOINTS_KEPT = 2
"""If the newest turns out to be damaged, the one before it serves."""


@dataclass
class Progress:
    """Everything besides tensors that a run needs to go on. Random state follows from `step`."""

    step: int = 0
    cursor: tuple[int, int, int] = (0, 0, 0)
    """The place in the order of batches. See `batching.order.Cursor`."""
    tokens: int = 0
    seconds: float = 0.0
    skipped: int = 0
    """The number of updates whose gradient was not finite."""
    skipped_in_a_row: int = 0
    validations: list[dict[str, float]] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)
    """The steps whose weights would make the final model now."""
    log_bytes: int = 0
    """The size of `steps.jsonl` at this step."""
    loss_scale: float = 64.0
    """It is used only in fp16."""
    counts: dict[str, int] = field(default_factory=dict)
    """The events that objectives have counted."""

    @property
    def is_fit_to_save(self) -> bool:
        """A run that may be diverging must not overwrite its good checkpoints."""
        return self.skipped_in_a_row == 0


def _read(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    """Return a file's tensors and its metadata."""
    with safe_open(path, "pt") as file:
        names = file.keys()
        return {name: file.get_tensor(name) for name in names}, file.metadata()


class ResumeState:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.steps_log = folder / "steps.jsonl"
        self._kept_by_last_checkpoint: list[int] = []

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

    def _path(self, kind: str, step: int) -> Path:
        return self.folder / f"{kind}-{step}.safetensors"

    def _steps_on_disk(self, kind: str) -> list[int]:
        """Return the steps that have a file of this kind, the earliest first."""
        paths = self.folder.glob(f"{kind}-*.safetensors")
        return sorted(int(path.stem.removeprefix(f"{kind}-")) for path in paths)

    def save(self, tensors: Mapping[str, Tensor], progress: Progress) -> None:
        """Write a checkpoint, and delete what neither it nor the one before it needs."""
        metadata = {"progress": json.dumps({"format_version": 1, **asdict(progress)})}
        with atomic(self._path("step", progress.step)) as partial:
            save_tensors(tensors, partial, metadata)
        for step in self._steps_on_disk("step")[:-CHECKPOINTS_KEPT]:
            self._path("step", step).unlink()
        needed = {*progress.kept, *self._kept_by_last_checkpoint}
        for step in self._steps_on_disk("kept"):
            if step not in needed:
                self._path("kept", step).unlink()
        self._kept_by_last_checkpoint = list(progress.kept)

    def load(self) -> tuple[dict[str, Tensor], Progress] | None:
        """Return the newest readable checkpoint, or None if there never was one."""
        for partial in self.folder.glob(".*"):  # files that a killed run was writing
            remove(partial)
        damaged: list[Path] = []
        for step in reversed(self._steps_on_disk("step")):
            path = self._path("step", step)
            try:
                tensors, metadata = _read(path)
            except SafetensorError as error:
                log.warning("Warning: %s is damaged (%s); trying the one before.", path, error)
                damaged.append(path)
                continue
            progress = Progress(**check_version(json.loads(metadata["progress"]), path))
            self._kept_by_last_checkpoint = list(progress.kept)
            for broken in damaged:
                broken.unlink()
            return tensors, progress
        if damaged:
            raise PbdmtError(f"every checkpoint is damaged. Delete {self.folder} to start again.")
        return None

    def keep(self, step: int, weights: Mapping[str, Tensor]) -> None:
        """Store a step's weights, which may become part of the final model."""
        with atomic(self._path("kept", step)) as partial:
            save_tensors(weights, partial)

    def mean_of_kept(self, steps: list[int]) -> dict[str, Tensor]:
        """Average in double precision, so that a frozen weight comes back bit for bit."""
        total: dict[str, Tensor] = {}
        for step in sorted(steps):
            weights, _ = _read(self._path("kept", step))
            for name, weight in weights.items():
                total[name] = total.get(name, 0) + weight.double()
        return {name: (weight / len(steps)).float() for name, weight in total.items()}
