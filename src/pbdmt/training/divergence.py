"""Gradients that are not finite: one is skipped, and many in a row end the run."""

import logging
import math

from pbdmt.errors import PbdmtError
from pbdmt.training.resume import Progress

log = logging.getLogger(__name__)

MAX_SKIPPED_IN_A_ROW = 10
STEPS_BETWEEN_RAISES = 1000
"""In fp16, the loss scale halves at every overflow, and doubles this often."""


class DivergedError(PbdmtError):
    """Training failed in a way that the same settings would repeat."""


def note_gradient(progress: Progress, gradient_norm: float) -> None:
    """Count the update if the optimiser skipped it, and adapt the loss scale."""
    if math.isfinite(gradient_norm):
        progress.skipped_in_a_row = 0
        if progress.step % STEPS_BETWEEN_RAISES == 0:
            progress.loss_scale *= 2
        return
    progress.skipped += 1
    progress.skipped_in_a_row += 1
    progress.loss_scale /= 2
    log.warning("Warning: skipped step %d, whose gradient is not finite.", progress.step)
    if progress.skipped_in_a_row >= MAX_SKIPPED_IN_A_ROW:
        raise DivergedError(
            f"training diverged: the {MAX_SKIPPED_IN_A_ROW} gradients up to step {progress.step} "
            "were not finite. Lower training.learning_rate or lengthen training.warmup."
        )
