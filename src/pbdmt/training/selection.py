"""When to validate, and which validated weights make the final model."""

import math
from collections.abc import Mapping, Sequence

from pbdmt.study.recipes import Training


def validation_steps(settings: Training) -> set[int]:
    """Return evenly spaced steps, of which the last is the end of training."""
    count = settings.validations
    return {math.ceil(settings.own_steps * number / count) for number in range(1, count + 1)}


def selected_steps(validations: Sequence[Mapping[str, float]], settings: Training) -> list[int]:
    """Return the steps whose weights would be averaged if training ended now, the best first."""
    # Sorting is stable, so a tie goes to the later step.
    ranked = sorted(validations, key=lambda figures: -figures["step"])
    if settings.select == "loss":
        ranked.sort(key=lambda figures: figures["loss"])
    elif settings.select == "bleu":
        ranked.sort(key=lambda figures: -figures["bleu"])
    return [int(figures["step"]) for figures in ranked[: settings.average]]
