"""When to validate, when to stop, and which validated weights make the final model."""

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
    elif settings.select != "last":
        ranked.sort(key=lambda figures: -figures[settings.select])
    return [int(figures["step"]) for figures in ranked[: settings.average]]


def has_stopped_improving(validations: Sequence[Mapping[str, float]], settings: Training) -> bool:
    """Whether `patience` validations in a row have bettered neither the loss nor BLEU.

    Either alone would stop too soon: BLEU stays at 0 at first, and still rises when the loss does.
    """
    if settings.patience is None:
        return False
    lowest_loss = math.inf
    highest_bleu = -math.inf
    in_vain = 0
    for figures in validations:
        bleu = figures.get("bleu", -math.inf)
        is_warming_up = settings.earlier_steps + figures["step"] <= settings.warmup
        if is_warming_up or figures["loss"] < lowest_loss or bleu > highest_bleu:
            in_vain = 0
        else:
            in_vain += 1
        lowest_loss = min(lowest_loss, figures["loss"])
        highest_bleu = max(highest_bleu, bleu)
    return in_vain >= settings.patience
