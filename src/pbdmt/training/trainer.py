"""One update of a model: a fixed list of micro-batches, each with its own seed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from pbdmt.batching.examples import Batch, Examples
from pbdmt.corpus.subwords.vocabulary import Vocabulary
from pbdmt.errors import PbdmtError, at
from pbdmt.files.locations import Inputs
from pbdmt.hardware import autocast, matmul_type, send
from pbdmt.networks.stored import SEARCHES, Model, ModelConfig
from pbdmt.objectives.assemble import loss_functions
from pbdmt.objectives.base import Forward, Loss, LossFunction, TrainingProgress
from pbdmt.objectives.loss_kernels import fused_loss
from pbdmt.study.specs.models import ModelSpec
from pbdmt.training.execution import Execution
from pbdmt.training.optimiser import Optimiser
from pbdmt.training.process_group import ProcessGroup
from pbdmt.training.transfer import copy_parts, freeze


def reseed(*numbers: int) -> None:
    """Seed torch from several numbers at once, so that no random state has to be stored."""
    torch.manual_seed(int(np.random.SeedSequence(numbers).generate_state(1)[0]))


def initial_model(spec: ModelSpec, inputs: Inputs) -> Model:
    """Make the model before its first update: random, then with parts copied and parts frozen."""
    config = ModelConfig(
        network=spec.network,
        languages=spec.languages,
        directions=spec.directions,
        decodes_by=SEARCHES[spec.network.decoder_input] if spec.translates else None,
        language_tags=spec.language_tags,
    )
    source = Vocabulary.load(inputs[spec.vocabularies["source"]])
    target = Vocabulary.load(inputs[spec.vocabularies["target"]])
    reseed(spec.seed)
    model = Model.new(config, source, target)
    for transfer in spec.initialise:
        with at(f"cannot initialise from {transfer.model}"):
            copy_parts(model, Model.load(inputs[transfer.model]), transfer.parts, transfer.rows)
    with at("freeze"):
        freeze(model, spec.freeze)
    return model


class Update(NamedTuple):
    """What an update found, over all processes together."""

    losses: dict[str, float]
    """Each objective's loss per token."""
    gradient_norm: float
    counts: dict[str, int]
    """The events that objectives counted."""
    tokens: int
    """The source and target tokens that were read."""


class _Totals(NamedTuple):
    """The sums of all processes, on the host."""

    losses: dict[str, float]  # by objective
    scored_tokens: dict[str, int]  # by objective
    events: dict[str, int]
    tokens_read: int


class _Sums:
    """An update's losses and counts, summed over micro-batches and then over processes."""

    def __init__(self, objectives: int, group: ProcessGroup) -> None:
        self._group = group
        # The losses stay on the device, since reading one would make the host wait for it.
        self._losses = torch.zeros(objectives, device=group.device)
        self._scored_tokens = Counter[str]()  # by objective
        self._events = Counter[str]()
        self._tokens_read = 0

    def add(self, batch: Batch, losses: Mapping[str, Loss]) -> None:
        self._losses += torch.stack([loss.total.detach() for loss in losses.values()])
        for name, loss in losses.items():
            self._scored_tokens[name] += loss.tokens
            self._events.update(loss.counts)
        self._tokens_read += len(batch.source.tokens) + len(batch.target.tokens)

    def over_processes(self) -> _Totals:
        """Sum everything in one tensor, so that an update costs one exchange and one wait."""
        objectives = list(self._scored_tokens)
        integers = [*self._scored_tokens.values(), *self._events.values(), self._tokens_read]
        on_device = send(torch.tensor(integers, dtype=torch.float64), self._group.device)
        summed = self._group.all_reduce(torch.cat([self._losses.double(), on_device])).cpu()
        sizes = [len(objectives), len(objectives), len(self._events), 1]
        losses, scored_tokens, events, tokens_read = summed.split(sizes)
        return _Totals(
            losses=dict(zip(objectives, losses.tolist(), strict=True)),
            scored_tokens=dict(zip(objectives, scored_tokens.long().tolist(), strict=True)),
            events=dict(zip(self._events, events.long().tolist(), strict=True)),
            tokens_read=int(tokens_read),
        )


class _Objectives(nn.Module):
    """All of a micro-batch's work as one forward call, which DistributedDataParallel needs."""

    def __init__(self, model: Model, objectives: Mapping[str, LossFunction]) -> None:
        super().__init__()
        self.model = model
        self.network = model.network  # so that its parameters are this module's
        self.objectives = objectives

    def forward(self, batch: Batch, progress: TrainingProgress, losses: dict[str, Loss]) -> Tensor:
        """Return the sum of the losses, and put each of them into `losses`."""
        forward = Forward(self.model, batch, progress)
        for name, objective in self.objectives.items():
            losses[name] = objective(forward)
        return torch.stack([loss.total for loss in losses.values()]).sum()


class Trainer:
    """A model in training, with its data, objectives and optimiser."""

    def __init__(
        self,
        spec: ModelSpec,
        inputs: Inputs,
        group: ProcessGroup,
        execution: Execution | None = None,
    ) -> None:
        if group.size > spec.training.micro_batches:
            raise PbdmtError(
                f"{group.size} processes cannot share an update of {spec.training.micro_batches} "
                "micro-batches. Use fewer GPUs, or a lower training.batch_tokens."
            )
        self.spec = spec
        self.group = group
        self.execution = execution or Execution()
        self.model = initial_model(spec, inputs)
        self.model.network.to(group.device)
        self.examples = Examples(spec.data, inputs, self.model, spec.training.subword_dropout)
        self.product_type = matmul_type(spec.training.precision, group.device)
        prepare = partial(self.execution.prepare, product_type=self.product_type)
        self._weight_cache = prepare(self.model.network)
        self.objectives = loss_functions(spec.objectives, inputs, self.model, prepare)
        self.optimiser = Optimiser(self.model.network, spec.training, self.product_type)
        self.alone = _Objectives(self.model, self.objectives)  # its gradients stay in this process

    @cached_property
    def _data_parallel(self) -> nn.Module:
        """The objectives, wrapped so that a backward pass averages the processes' gradients."""
        if self.group.size == 1:
            return self.alone
        # A study may leave a part, such as a second decoder, without a loss.
        return DistributedDataParallel(
            self.alone, find_unused_parameters=True, forward_sync_buffers=False
        )

    def _without_exchange(self) -> AbstractContextManager[None]:
        """Within this, gradients are only added up locally."""
        if isinstance(self._data_parallel, DistributedDataParallel):
            return self._data_parallel.no_sync()
        return nullcontext()

    def tensors(self) -> dict[str, Tensor]:
        """Return the live weights and optimiser state, under their names in a checkpoint."""
        weights = self.model.network.state_dict()
        return {
            **{f"model.{name}": tensor for name, tensor in weights.items()},
            **{f"optimiser.{name}": tensor for name, tensor in self.optimiser.state.items()},
        }

    def backward(
        self, module: nn.Module, batch: Batch, progress: TrainingProgress, loss_scale: float
    ) -> dict[str, Loss]:
        """Add a micro-batch's gradients. With most objectives this never waits for a GPU."""
        losses: dict[str, Loss] = {}
        self.model.network.train()
        is_fused = "fused_loss" in self.execution.fast_paths
        with autocast(self.group.device, self.product_type), fused_loss(is_fused):
            total = module(batch, progress, losses)
        (total * loss_scale).backward()
        return losses

    def try_heaviest_batch(self) -> None:
        """Run out of memory now, if at all, and not days later."""
        heaviest = self.examples.heaviest(self.spec.training.batch_tokens)
        self.backward(self.alone, heaviest, TrainingProgress(), loss_scale=1.0)
        self.model.network.zero_grad()

    def update(
        self,
        step: int,
        batches: Sequence[Batch],
        rate: float,
        progress: TrainingProgress | None = None,
        loss_scale: float = 1.0,
    ) -> Update:
        """Make one update, given this process's share of its micro-batches.

        `loss_scale` keeps small gradients from vanishing in fp16.
        """
        group = self.group
        module = self._data_parallel
        progress = progress or TrainingProgress()
        if self._weight_cache:
            self._weight_cache.refresh()

        sums = _Sums(len(self.objectives), group)
        for number, batch in enumerate(batches):
            # The seed follows the micro-batch's place in the update, whichever process has it.
            reseed(self.spec.seed, step, group.rank + number * group.size)
            is_last = number == len(batches) - 1
            with nullcontext() if is_last else self._without_exchange():
                sums.add(batch, self.backward(module, batch, progress, loss_scale))
        totals = sums.over_processes()

        tokens = {name: max(1, count) for name, count in totals.scored_tokens.items()}
        main_objective = next(iter(self.objectives))
        # DistributedDataParallel has already divided the gradients by the number of processes.
        gradient_norm = self.optimiser.step(rate, tokens[main_objective] * loss_scale / group.size)
        losses = {name: loss / tokens[name] for name, loss in totals.losses.items()}
        return Update(losses, gradient_norm, totals.events, totals.tokens_read)
