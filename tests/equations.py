"""Comparing a loss with its equation, in double precision."""

import torch

from pbdmt.batching.examples import Examples
from pbdmt.networks.stored import Model


def assert_same(ours, plain, weights):
    torch.testing.assert_close(ours, plain)
    weights = list(weights)
    gradients = (
        torch.autograd.grad(0.7 * loss, weights, materialize_grads=True, retain_graph=True)
        for loss in (ours, plain)
    )
    torch.testing.assert_close(*gradients)


def load(built, name):
    model = Model.load(built.store[name])
    model.network.double()
    return model, Examples(built.plan.specs[name].data, built.store, model)
