"""From a model spec's objectives to loss functions.

An objective's settings name its loss, which is called as `loss(settings, forward)`. If they also
name a function that `loads` something, that is called once, as `load(settings, teachers)`, and the
loss is called as `loss(settings, loaded, forward)`.
"""

from collections.abc import Callable, Mapping
from functools import partial
from pkgutil import resolve_name

from torch import nn

from pbdmt.files.locations import Inputs
from pbdmt.networks.stored import Model
from pbdmt.objectives.base import LossFunction
from pbdmt.objectives.teachers import Teachers
from pbdmt.study.objectives.base import Objective


def _loss_function(settings: Objective, teachers: Teachers) -> LossFunction:
    loss = resolve_name(settings.runs)
    if settings.loads is None:
        return partial(loss, settings)
    load = resolve_name(settings.loads)
    return partial(loss, settings, load(settings, teachers))


def loss_functions(
    objectives: Mapping[str, Objective],
    inputs: Inputs,
    model: Model,
    prepare: Callable[[nn.Module], object] = lambda network: None,
) -> dict[str, LossFunction]:
    """In the spec's order, so the first is the main objective. `prepare` gets each teacher."""
    teachers = Teachers(model, inputs, prepare)
    return {name: _loss_function(settings, teachers) for name, settings in objectives.items()}
