"""Trainers of the tiny study's models, and their gradients."""

import numpy as np
import torch

from pbdmt.objectives.base import TrainingProgress
from pbdmt.training.process_group import ProcessGroup
from pbdmt.training.trainer import Trainer

NO_DROPOUT = {"dropout": 0.0}


def make_trainer(device, study, name, execution=None, **changes):
    spec = study.plan.specs[name].with_changes(changes)
    return Trainer(spec, study.store, ProcessGroup(torch.device(device)), execution)


def spread_batch(trainer):
    """A dozen examples from all over the data, so that every dataset has some."""
    return trainer.examples.batch(np.linspace(0, len(trainer.examples) - 1, 12, dtype=int))


def loss_and_gradient(trainer, batch, loss_scale=1.0):
    """The gradient is one flat tensor. Dropout and masks are the same every time."""
    network = trainer.model.network
    network.zero_grad()
    torch.manual_seed(0)
    losses = trainer.backward(trainer.alone, batch, TrainingProgress(), loss_scale)
    flat = torch.cat([weight.grad.flatten() for weight in network.parameters()])
    return sum(loss.total for loss in losses.values()), flat / loss_scale


def gradient(trainer, loss_scale=1.0):
    return loss_and_gradient(trainer, spread_batch(trainer), loss_scale)[1]
