"""How fast this machine trains, and so how long a plan takes on it."""

import math
import os

import torch

from pbdmt.corpus.vocabulary import EOS
from pbdmt.hardware import autocast, best_device, matmul_type, tune_process
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.packing import Packed
from pbdmt.objectives.output_loss import cross_entropy
from pbdmt.provenance import Stopwatch
from pbdmt.study import costs
from pbdmt.study.plan import Plan
from pbdmt.study.specs.base import Spec, lookup
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.translations import TranslationSpec
from pbdmt.study.specs.winners import WinnerSpec
from pbdmt.study.urgency import urgencies
from pbdmt.training.optimiser import Optimiser

JOBS_ON_A_CPU = 4
"""A CPU's cores are shared among about this many jobs."""
SECONDS_TO_START = 2
SECONDS_TO_DECODE = 5
TIMED_SECONDS = 1
TIMED_SENTENCE_TOKENS = 16
TIMED_CPU_BATCH_TOKENS = 1024
"""A CPU is as fast on a batch of this size as on a larger one, and it takes less memory."""


def _transformer(plan: Plan) -> ModelSpec:
    """Return the model of the first row of the table `methods`."""
    (hop,) = plan.tables["methods"].rows[0].hops
    return lookup(plan.specs, hop.model, ModelSpec, "model")


def _sets_decoded(spec: Spec) -> int:
    if isinstance(spec, ModelSpec):
        return spec.training.validations
    if isinstance(spec, TranslationSpec):
        return 1
    if isinstance(spec, WinnerSpec):
        return len(spec.models)
    return 0


class Machine:
    def __init__(self) -> None:
        self.device = best_device()
        self.on_gpu = self.device.type == "cuda"
        self.cores = len(os.sched_getaffinity(0))
        self.threads = max(1, self.cores // JOBS_ON_A_CPU)
        self.parallel_jobs = torch.cuda.device_count() or self.cores // self.threads
        tune_process(self.threads)

    def __str__(self) -> str:
        return torch.cuda.get_device_name(self.device) if self.on_gpu else f"{self.cores} cores"

    def flops_per_second(self, plan: Plan) -> float:
        """Measure what one job sustains, by training the plan's Transformer on random ids."""
        spec = _transformer(plan)
        entries = costs.entries(plan, spec.vocabularies["target"])
        network = EncoderDecoder(spec.network, entries).to(self.device)
        dtype = matmul_type(spec.training.precision, self.device)
        optimiser = Optimiser(network, spec.training, dtype)

        batch_tokens = spec.training.batch_tokens
        if not self.on_gpu:
            batch_tokens = min(batch_tokens, TIMED_CPU_BATCH_TOKENS)
        sentences = batch_tokens // TIMED_SENTENCE_TOKENS
        ids = torch.randint(EOS, entries, (sentences, TIMED_SENTENCE_TOKENS))
        batch = Packed.of(ids.tolist(), self.device)
        micro_batches = spec.training.batch_tokens // ids.numel()

        def update() -> None:
            for _ in range(micro_batches):
                with autocast(self.device, dtype):
                    states = network.decode(batch, network.encode(batch)).output
                    loss = cross_entropy(states, network.embedding("output"), batch.tokens)
                loss.backward()
            optimiser.step(0, 1)  # this waits for a GPU to finish

        update()  # the first update sets up kernels, so it is not timed
        stopwatch = Stopwatch(self.on_gpu)
        updates = 0
        # On a CPU the stopwatch adds up the time of all threads.
        while updates == 0 or stopwatch.seconds < TIMED_SECONDS * self.threads:
            update()
            updates += 1
        seconds = stopwatch.seconds if self.on_gpu else stopwatch.seconds / self.threads
        tokens = updates * micro_batches * 2 * ids.numel()  # each id is source and target
        return tokens * costs.flops_per_token(plan, spec) / seconds

    def seconds(self, plan: Plan, flops_per_second: float) -> float:
        """Estimate a plan's time, by giving each job that is ready to the next free worker."""
        urgency = urgencies(plan)
        waiting = sorted(plan.specs, key=lambda name: -urgency.get(name, 0))
        finishes_at: dict[str, float] = {}
        free_at = [0.0] * self.parallel_jobs

        def start_of(name: str) -> float:
            inputs_at = [finishes_at.get(needed, math.inf) for needed in plan.inputs(name)]
            return max([min(free_at), *inputs_at])

        while waiting:
            name = min(waiting, key=start_of)  # a tie goes to the more urgent
            waiting.remove(name)
            overhead = SECONDS_TO_START + SECONDS_TO_DECODE * _sets_decoded(plan.specs[name])
            duration = overhead + costs.cost(plan, name).flops / flops_per_second
            finishes_at[name] = start_of(name) + duration
            free_at[free_at.index(min(free_at))] = finishes_at[name]
        return max(finishes_at.values())
