"""A first vocabulary, network and schedule for a corpus, and how long a plan takes here."""

import math
import os
from typing import Any, NamedTuple

import torch

from pbdmt.corpus.vocabulary import EOS
from pbdmt.hardware import autocast, best_device, matmul_type, tune_process
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.packing import Packed
from pbdmt.objectives.output_loss import cross_entropy
from pbdmt.provenance import Stopwatch
from pbdmt.study import costs
from pbdmt.study.plan import Plan
from pbdmt.study.specs import ModelSpec, TranslationSpec
from pbdmt.training.optimiser import Optimiser

EPOCHS, BYTES_A_TOKEN = 25, 3.5
SECONDS_A_JOB, SECONDS_TO_DECODE = 2, 5


class Size(NamedTuple):
    least_pairs: int
    network: dict[str, Any]
    batch_tokens: int
    learning_rate: float
    most_entries: int


def _network(layers: int, width: int, inner: int, heads: int, dropout: float) -> dict[str, Any]:
    stacks = {"encoder": layers, "decoder": layers}
    return {
        "layers": stacks,
        "width": width,
        "feed_forward": inner,
        "heads": heads,
        "dropout": dropout,
    }


SIZES = (
    Size(1_000_000, _network(6, 512, 2048, 8, 0.1), 8192, 1e-3, 32000),
    Size(100_000, _network(4, 256, 1024, 4, 0.2), 4096, 3e-3, 16000),
    Size(0, _network(3, 128, 384, 4, 0.2), 2048, 8e-3, 6000),  # the one that multi30k tuned
)


def vocabulary_size(size: Size, text_bytes: int, alphabet: int) -> int:
    """Each entry should be seen a hundred times or so."""
    entries = min(size.most_entries, max(300, text_bytes / BYTES_A_TOKEN / 50))
    return int(round(max(entries, 1.5 * alphabet + 150), -2))


def full_steps(size: Size, text_bytes: int) -> int:
    return min(300_000, max(300, round(EPOCHS * text_bytes / BYTES_A_TOKEN / size.batch_tokens)))


class Machine:
    def __init__(self) -> None:
        self.device, self.cores = best_device(), len(os.sched_getaffinity(0))
        self.on_gpu, self.threads = self.device.type == "cuda", max(1, self.cores // 4)
        self.side_by_side = torch.cuda.device_count() or self.cores // self.threads
        tune_process(self.threads)

    def __str__(self) -> str:
        return torch.cuda.get_device_name(self.device) if self.on_gpu else f"{self.cores} cores"

    def flops(self, plan: Plan) -> float:
        """What one job sustains, from a few updates of the plan's first translator."""
        spec = next(
            s for s in plan.specs.values() if isinstance(s, ModelSpec) and s.translates and s.data
        )
        spec = spec.model_copy(
            update={"objectives": {"translation": spec.objectives["translation"]}}
        )
        entries, length = costs.entries(plan, spec.vocabularies["target"]), 16
        network = EncoderDecoder(spec.network, entries).to(self.device)
        dtype = matmul_type(spec.training.precision, self.device)
        optimiser = Optimiser(network, spec.training, dtype)
        # A CPU is as fast on a smaller batch, which takes less memory.
        tokens = min(spec.training.batch_tokens, math.inf if self.on_gpu else 1024)
        rows = torch.randint(EOS, entries, (int(tokens) // length, length))
        parts = spec.training.batch_tokens // rows.numel()
        batch = Packed.of(rows.tolist(), self.device)

        def backward() -> None:
            with autocast(self.device, dtype):
                h = network.decode(batch, network.encode(batch)).output
                loss = cross_entropy(h, network.embedding("output"), batch.tokens)
            loss.backward()

        def update() -> None:
            for _ in range(parts):
                backward()
            optimiser.step(0, 1)  # it waits for a GPU

        update()  # the first sets up kernels
        watch, done = Stopwatch(self.on_gpu), 0
        while not done or watch.seconds < self.threads:
            update()
            done += 1
        seconds = watch.seconds / (1 if self.on_gpu else self.threads)
        return done * parts * 2 * rows.numel() * costs.flops_per_token(plan, spec) / seconds

    def seconds(self, plan: Plan, flops: float) -> float:
        """The longest chain of jobs, or all of them side by side if that is longer."""
        own, ends = {}, dict[str, float]()
        for name, spec in plan.specs.items():
            decodes = (
                spec.training.validations
                if isinstance(spec, ModelSpec)
                else isinstance(spec, TranslationSpec)
            )
            own[name] = (
                SECONDS_A_JOB + SECONDS_TO_DECODE * decodes + costs.cost(plan, name).flops / flops
            )
            ends[name] = own[name] + max((ends[before] for before in plan.inputs(name)), default=0)
        return max(*ends.values(), sum(own.values()) / self.side_by_side)
