"""How fast this machine trains, and so how long a plan takes on it."""

import math
import time
from collections.abc import Iterable

import psutil
import torch
from snakemake.utils import available_cpu_count

from pbdmt.corpus.subwords.vocabulary import EOS
from pbdmt.hardware import autocast, best_device, matmul_type, tune_process
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.packing import Packed
from pbdmt.objectives.output_loss import cross_entropy
from pbdmt.study.base import Ref
from pbdmt.study.model_settings import Decoding
from pbdmt.study.plan import Plan, distinct
from pbdmt.study.scheduling import training_threads, urgencies
from pbdmt.study.specs import costs
from pbdmt.study.specs.base import Spec
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.translations import TranslationSpec
from pbdmt.study.specs.winners import SearchSpec
from pbdmt.training.optimiser import Optimiser

SECONDS_TO_START = 2
SECONDS_TO_DECODE = 5
TIMED_SECONDS = 1
TIMED_SENTENCE_TOKENS = 16
TIMED_CPU_BATCH_TOKENS = 1024
"""A thread is as fast on a batch of this size as on a larger one, and it takes less memory."""


def transformer_of(plan: Plan) -> ModelSpec:
    """Return the model of the first row of the table `methods`."""
    (hop,) = plan.tables["methods"].rows[0].hops
    return hop.model.spec_as(ModelSpec, "model")


def _sets_by(searches: Iterable[Decoding]) -> float:
    """Count what these searches cost, in sets that the usual beam decodes."""
    return sum((search.mbr or search.beam) / Decoding().beam for search in searches)


def _sets_decoded(spec: Spec) -> float:
    if isinstance(spec, ModelSpec):
        return spec.training.validations
    if isinstance(spec, SearchSpec):
        return len(spec.hop.models) * _sets_by(spec.decodings)
    if isinstance(spec, TranslationSpec):
        return sum(len(hop.models) for chain in spec.chains.values() for hop in chain)
    return 0


class Machine:
    def __init__(self) -> None:
        self.device = best_device()
        self.on_gpu = self.device.type == "cuda"
        self.cores = available_cpu_count()  # what `--cores all` takes
        self.memory = psutil.virtual_memory().total
        if self.on_gpu:
            self.memory = torch.cuda.get_device_properties(self.device).total_memory
        self._speeds: dict[tuple[str, int], float] = {}

    def __str__(self) -> str:
        if self.on_gpu:
            return torch.cuda.get_device_name(self.device)
        return "one core" if self.cores == 1 else f"{self.cores} cores"

    def flops_per_second(self, plan: Plan, threads: int) -> float:
        """Measure what one job sustains, by training the plan's Transformer on random ids."""
        tune_process(threads)
        spec = transformer_of(plan)
        entries = costs.entries(spec.vocabularies["target"])
        network = EncoderDecoder(spec.network, entries).to(self.device)
        dtype = matmul_type(spec.training.precision, self.device)
        optimiser = Optimiser(network, spec.training, dtype)

        batch_tokens = spec.training.batch_tokens
        if not self.on_gpu:
            batch_tokens = min(batch_tokens, TIMED_CPU_BATCH_TOKENS * threads)
        sentences = batch_tokens // TIMED_SENTENCE_TOKENS
        ids = torch.randint(EOS, entries, (sentences, TIMED_SENTENCE_TOKENS))
        batch = Packed.of(ids.tolist(), self.device)
        micro_batches = round(spec.training.batch_tokens / ids.numel())

        def update() -> None:
            for _ in range(micro_batches):
                with autocast(self.device, dtype):
                    states = network.decode(batch, network.encode(batch)).output
                    loss = cross_entropy(states, network.embedding("output"), batch.tokens)
                loss.backward()
            optimiser.step(0, 1)  # this waits for a GPU to finish

        update()  # the first update sets up kernels, so it is not timed
        start = time.perf_counter()
        updates = 0
        while (seconds := time.perf_counter() - start) < TIMED_SECONDS:
            update()
            updates += 1
        tokens = updates * micro_batches * 2 * ids.numel()  # each id is source and target
        return tokens * costs.flops_per_token(spec) / seconds

    def _speed(self, plan: Plan, threads: int) -> float:
        """Measure once for each shape of network and number of threads."""
        network = transformer_of(plan).network.with_changes(dropout=0.0)
        key = repr(network), threads
        if key not in self._speeds:
            self._speeds[key] = self.flops_per_second(plan, threads)
        return self._speeds[key]

    def seconds(self, plan: Plan) -> float:
        """Estimate a plan's time, by giving each job that is ready the next free cores or GPU."""
        urgency = urgencies(plan)
        waiting = sorted(distinct(plan.needed_by(())), key=lambda job: -urgency.get(job.key, 0))
        threads = {job.key: 1 for job in waiting}
        if not self.on_gpu:
            threads |= training_threads(plan, self.cores)
        finishes_at: dict[str, float] = {}
        free_at = [0.0] * (torch.cuda.device_count() or self.cores)  # the earliest comes first

        def start_of(job: Ref) -> float:
            inputs_at = [finishes_at.get(source.key, math.inf) for source in job.inputs]
            return max([free_at[threads[job.key] - 1], *inputs_at])

        while waiting:
            job = min(waiting, key=start_of)  # a tie goes to the more urgent
            waiting.remove(job)
            taken = threads[job.key]
            overhead = SECONDS_TO_START + SECONDS_TO_DECODE * _sets_decoded(job.spec)
            work = costs.cost(job.spec).flops / self._speed(plan, taken)
            finishes_at[job.key] = start_of(job) + overhead + work
            free_at = sorted(free_at[taken:] + [finishes_at[job.key]] * taken)
        return max(finishes_at.values())
