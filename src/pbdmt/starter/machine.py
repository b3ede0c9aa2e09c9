"""How fast this machine trains, and so how long a plan takes on it."""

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
from pbdmt.study.specs.base import Spec
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.translations import TranslationSpec
from pbdmt.training.optimiser import Optimiser

JOBS_ON_A_CPU = 4
"""A CPU's cores are shared among about this many jobs."""
SECONDS_TO_START = 2
SECONDS_TO_DECODE = 5
TIMED_SECONDS = 1
TIMED_SENTENCE_TOKENS = 16
TIMED_CPU_BATCH_TOKENS = 1024
"""A CPU is as fast on a batch of this size as on a larger one, and it takes less memory."""


def _first_translator(plan: Plan) -> ModelSpec:
    """Return the plan's first translation model, with no objective but translation."""
    models = (spec for spec in plan.specs.values() if isinstance(spec, ModelSpec))
    model = next(model for model in models if model.translates and model.data)
    return model.with_changes(objectives={"translation": model.objectives["translation"]})


def _sets_decoded(spec: Spec) -> int:
    if isinstance(spec, ModelSpec):
        return spec.training.validations
    if isinstance(spec, TranslationSpec):
        return 1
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
        """Measure what one job sustains, by training the plan's first translator on random ids."""
        spec = _first_translator(plan)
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
        """Estimate a plan's time: its longest chain of jobs, or all its work if that is longer."""
        all_work = 0.0
        finishes_at: dict[str, float] = {}
        for name, spec in plan.specs.items():  # each comes after its inputs
            overhead = SECONDS_TO_START + SECONDS_TO_DECODE * _sets_decoded(spec)
            duration = overhead + costs.cost(plan, name).flops / flops_per_second
            starts_at = max((finishes_at[needed] for needed in plan.inputs(name)), default=0)
            finishes_at[name] = starts_at + duration
            all_work += duration
        return max(*finishes_at.values(), all_work / self.parallel_jobs)
