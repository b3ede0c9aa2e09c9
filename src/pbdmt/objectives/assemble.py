"""From a model spec's objectives to loss functions.

An objective's settings name its loss, which is called as `loss(settings, forward)`. If they also
name a function that `loads` something, that is called once, as `load(settings, teachers)`, and the
loss is called as `loss(settings, loaded, forward)`.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pkgutil import resolve_name

import numpy as np
from torch import nn

from pbdmt.files.locations import Inputs
from pbdmt.networks.stored import Model
from pbdmt.objectives.base import Forward, Loss, LossFunction
from pbdmt.objectives.teachers import Teachers
from pbdmt.study.objectives.base import Objective


def _scheduled(loss: LossFunction, factors: Sequence[float], forward: Forward) -> Loss:
    """Validation reports the loss as it is, so that its values compare."""
    found = loss(forward)
    if not forward.model.network.training:
        return found
    factor = np.interp(forward.progress.done, np.linspace(0, 1, len(factors)), factors)
    return found._replace(total=float(factor) * found.total)


def _loss_function(settings: Objective, teachers: Teachers) -> LossFunction:
    loss = resolve_name(settings.runs)
    loaded = [resolve_name(settings.loads)(settings, teachers)] if settings.loads else []
    function = partial(loss, settings, *loaded)
    return partial(_scheduled, function, settings.schedule) if settings.schedule else function


def loss_functions(
    objectives: Mapping[str, Objective],
    inputs: Inputs,
    model: Model,
    prepare: Callable[[nn.Module], object] = lambda network: None,
) -> dict[str, LossFunction]:
    """In the spec's order, so the first is the main objective. `prepare` gets each teacher."""
    teachers = Teachers(model, inputs, prepare)
    return {name: _loss_function(settings, teachers) for name, settings in objectives.items()}
