"""An update: a fixed list of micro-batches, each with its own seed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from pbdmt.batching.examples import Batch, Examples
from pbdmt.corpus.vocabulary import Vocabulary
from pbdmt.errors import PbdmtError, at
from pbdmt.files import Inputs
from pbdmt.hardware import autocast, matmul_type, send
from pbdmt.networks.stored import SEARCHES, Model, ModelConfig
from pbdmt.objectives.assemble import loss_functions
from pbdmt.objectives.base import Forward, Loss, LossFunction, TrainingProgress
from pbdmt.objectives.output_loss import fused_loss
from pbdmt.study.specs import ModelSpec
from pbdmt.training.execution import Execution
from pbdmt.training.optimiser import Optimiser
from pbdmt.training.process_group import ProcessGroup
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
            copy_parts(model, Model.load(inputs[transfer.model]), transfer.parts, transfer.rows)
    with at("freeze"):
        freeze(model, spec.freeze)
    return model


class Update(NamedTuple):
    """Of all processes together."""

    losses: dict[str, float]
    """Each per token."""
    gradient_norm: float
    counts: dict[str, int]
    tokens: int


class _Objectives(nn.Module):
    """All of a micro-batch's work as one forward call, which DistributedDataParallel needs."""

    def __init__(self, model: Model, objectives: Mapping[str, LossFunction]) -> None:
        super().__init__()
        self.model, self.network, self.objectives = model, model.network, objectives

    def forward(self, batch: Batch, progress: TrainingProgress, losses: dict[str, Loss]) -> Tensor:
        forward = Forward(self.model, batch, progress)
        losses |= {name: objective(forward) for name, objective in self.objectives.items()}
        return torch.stack([loss.total for loss in losses.values()]).sum()


class Trainer:
    def __init__(
        self,
        spec: ModelSpec,
        inputs: Inputs,
        group: ProcessGroup,
        how: Execution | None = None,
    ) -> None:
        self.spec, self.group = spec, group
        self.how = how or Execution()
        if group.size > spec.training.micro_batches:
            raise PbdmtError(
                f"{group.size} processes cannot share an update of {spec.training.micro_batches} "
                "micro-batches. Use fewer GPUs, or a lower training.batch_tokens."
            )
        self.model = initial_model(spec, inputs)
        self.model.network.to(group.device)
        self.examples = Examples(spec.data, inputs, self.model)
        self.product_type = matmul_type(spec.training.precision, group.device)
        prepare = partial(self.how.prepare, product_type=self.product_type)
        self._weight_cache = prepare(self.model.network)
        self.objectives = loss_functions(spec.objectives, inputs, self.model, prepare)
        self.optimiser = Optimiser(self.model.network, spec.training, self.product_type)
        self._alone = _Objectives(self.model, self.objectives)

    @cached_property
    def _together(self) -> nn.Module:
        if self.group.size == 1:
            return self._alone
        # A study may leave a part, such as a second decoder, without a loss.
        return DistributedDataParallel(
            self._alone, find_unused_parameters=True, broadcast_buffers=False
        )

    def tensors(self) -> dict[str, Tensor]:
        """The live weights and optimiser state."""
        groups = {"model": self.model.network.state_dict(), "optimiser": self.optimiser.state}
        return {
            f"{group}.{name}": t for group, named in groups.items() for name, t in named.items()
        }

    def backward(
        self, module: nn.Module, batch: Batch, progress: TrainingProgress, scale: float
    ) -> dict[str, Loss]:
        """Add a micro-batch's gradients. With most objectives this never waits for a GPU."""
        losses: dict[str, Loss] = {}
        self.model.network.train()
        is_fused = "fused_loss" in self.how.fast_paths
        with autocast(self.group.device, self.product_type), fused_loss(is_fused):
            total = module(batch, progress, losses)
        (total * scale).backward()
        return losses

    def rehearse(self) -> None:
        """Try the heaviest batch now, so that memory does not run out days later."""
        heaviest = self.examples.heaviest(self.spec.training.batch_tokens)
        self.backward(self._alone, heaviest, TrainingProgress(), 1.0)
        self.model.network.zero_grad()

    def update(
        self,
        step: int,
        batches: Sequence[Batch],
        rate: float,
        progress: TrainingProgress | None = None,
        scale: float = 1.0,
    ) -> Update:
        """`batches` are this process's. `scale` keeps small fp16 gradients from vanishing."""
        group, module = self.group, self._together
        if self._weight_cache:
            self._weight_cache.refresh()
        totals, sizes, counts = (
            torch.zeros(len(self.objectives), device=group.device),
            Counter[str](),
            Counter[str](),
        )
        for number, batch in enumerate(batches):
            reseed(self.spec.seed, step, group.rank + number * group.size)
            last = number + 1 == len(batches)
            with (
                module.no_sync()
                if isinstance(module, DistributedDataParallel) and not last
                else nullcontext()
            ):
                losses = self.backward(module, batch, progress or TrainingProgress(), scale)
            totals += torch.stack([loss.total.detach() for loss in losses.values()])
            for name, loss in losses.items():
                sizes[name] += loss.tokens
                counts.update(loss.counts)
        read = sum(len(batch.source.tokens) + len(batch.target.tokens) for batch in batches)
        known = send(
            torch.tensor([*sizes.values(), *counts.values(), read], dtype=torch.float64),
            group.device,
        )
        summed = iter(group.sum(torch.cat([totals.double(), known])).tolist())
        total, size, count = (
            dict(zip(names, summed, strict=False)) for names in (sizes, sizes, counts)
        )
        # DistributedDataParallel has averaged the processes' gradients, which we want summed.
        norm = self.optimiser.step(rate, max(1, next(iter(size.values()))) * scale / group.size)
        means = {name: total[name] / max(1, size[name]) for name in total}
        return Update(means, norm, {name: int(n) for name, n in count.items()}, int(next(summed)))
