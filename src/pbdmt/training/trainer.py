"""An update: a fixed list of micro-batches, each with its own seed."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pbdmt.batching.examples import Batch, Examples
from pbdmt.corpus.vocabulary import Vocabulary
from pbdmt.errors import at
from pbdmt.files import Inputs
from pbdmt.hardware import autocast, matmul_type
from pbdmt.networks.stored import SEARCHES, Model, ModelConfig
from pbdmt.objectives.assemble import loss_functions
from pbdmt.objectives.base import Forward, Moment
from pbdmt.study.specs import ModelSpec
from pbdmt.training.optimiser import Optimiser
from pbdmt.training.transfer import copy_parts, freeze


def reseed(*numbers: int) -> None:
    torch.manual_seed(int(np.random.SeedSequence(numbers).generate_state(1)[0]))


def initial_model(spec: ModelSpec, inputs: Inputs) -> Model:
    config = ModelConfig(
        network=spec.network,
        languages=spec.languages,
        directions=spec.directions,
        decodes_by=SEARCHES[spec.network.decoder_input] if spec.translates else None,
        language_tags=spec.language_tags,
    )
    source, target = (Vocabulary.load(inputs[spec.vocabularies[s]]) for s in ("source", "target"))
    reseed(spec.seed)
    model = Model.new(config, source, target)
    for transfer in spec.initialise:
        with at(f"cannot initialise from {transfer.model}"):
            copy_parts(model, Model.load(inputs[transfer.model]), transfer.parts)
    with at("freeze"):
        freeze(model, spec.freeze)
    return model


class Update(NamedTuple):
    losses: dict[str, float]
    """Each per token."""
    gradient_norm: float
    counts: Counter[str]


class Trainer:
    def __init__(self, spec: ModelSpec, inputs: Inputs, device: torch.device) -> None:
        self.seed = spec.seed
        self.model = initial_model(spec, inputs)
        self.model.network.to(device)
        self.examples = Examples(spec.data, inputs, self.model)
        self.objectives = loss_functions(spec.objectives, inputs, self.model)
        self.product_type = matmul_type(spec.training.precision, device)
        self.optimiser = Optimiser(self.model.network, spec.training, self.product_type)

    def tensors(self) -> dict[str, Tensor]:
        """The live weights and optimiser state."""
        groups = {"model": self.model.network.state_dict(), "optimiser": self.optimiser.state}
        return {
            f"{group}.{name}": t for group, named in groups.items() for name, t in named.items()
        }

    def update(
        self, step: int, batches: Sequence[Batch], rate: float, moment: Moment | None = None
    ) -> Update:
        self.model.network.train()
        totals: dict[str, Tensor] = {}
        tokens, counts = Counter[str](), Counter[str]()
        for index, batch in enumerate(batches):
            reseed(self.seed, step, index)
            with autocast(self.model.device, self.product_type):
                forward = Forward(self.model, batch, moment or Moment())
                losses = {name: objective(forward) for name, objective in self.objectives.items()}
            torch.stack([loss.total for loss in losses.values()]).sum().backward()
            for name, loss in losses.items():
                totals[name] = totals.get(name, 0) + loss.total.detach()
                tokens[name] += loss.tokens
                counts.update(loss.counts)
        norm = self.optimiser.step(rate, max(1, tokens[next(iter(self.objectives))]))
        means = {name: float(total) / max(1, tokens[name]) for name, total in totals.items()}
        return Update(means, norm, counts)
