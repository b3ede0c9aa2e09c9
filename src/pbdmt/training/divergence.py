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


def note_gradient(progress: Progress, gradient_norm: float, is_fp16: bool) -> None:
    """Count the update if the optimiser skipped it, and in fp16 adapt the loss scale."""
    if math.isfinite(gradient_norm):
        progress.skipped_in_a_row = 0
        if is_fp16 and progress.step % STEPS_BETWEEN_RAISES == 0:
            progress.loss_scale *= 2
        return
    progress.skipped += 1
    progress.skipped_in_a_row += 1
    log.warning("Warning: skipped step %d, whose gradient is not finite.", progress.step)
    scale_may_be_the_cause = is_fp16 and progress.loss_scale > 1
    if is_fp16:
        progress.loss_scale /= 2
    if progress.skipped_in_a_row >= MAX_SKIPPED_IN_A_ROW and not scale_may_be_the_cause:
        raise DivergedError(
            f"training diverged: the {progress.skipped_in_a_row} gradients up to step "
            f"{progress.step} were not finite. Lower training.learning_rate or lengthen "
            "training.warmup."
        )
