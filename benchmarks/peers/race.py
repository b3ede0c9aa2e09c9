"""`train_peer`: our trainer against the fastest of Marian, eole and sockeye, on one thread."""

import math
import os
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from importlib.metadata import distributions
from itertools import islice
from pathlib import Path
from statistics import mean, median

import torch

from benchmarks.bench import TRANSFORMER, Figures, in_turns, ratio, spread
from benchmarks.peers import eole, marian, sockeye
from benchmarks.peers.process import PeerFailed, PeerProcess
from benchmarks.peers.task import Setup, Task
from benchmarks.training import CPU, Stepper, model_with_inputs
from pbdmt.corpus.subwords.token_store import Sentences
from pbdmt.corpus.subwords.vocabulary import SPECIALS, Vocabulary
from pbdmt.files.locations import Inputs
from pbdmt.hardware import matmul_type
from pbdmt.study.objectives.translation import CrossEntropy
from pbdmt.study.specs.models import ModelSpec

PEERS = {"marian": marian.setups, "eole": eole.setups, "sockeye": sockeye.setups}
DECISIVE_PACKAGES = {"pymarian", "eole", "sockeye", "torch"}
WARM_UP_UPDATES = 6
UPDATES_PER_ROUND = 12
BATCHES_FOR_THE_MEAN = 200

Speeds = Mapping[str, Sequence[float]]


def write_task(spec: ModelSpec, inputs: Inputs, ours: Stepper, folder: Path) -> Task:
    """The very sentences that we train on. A word is an id, so that no peer can split it again."""
    size = len(Vocabulary.load(inputs[spec.vocabularies["source"]]))
    words = [*SPECIALS, *(f"w{number}" for number in range(len(SPECIALS), size))]
    data = spec.data[0]
    for side, language in zip(("source", "target"), data.languages, strict=True):
        sentences = Sentences.open(inputs[data.tokens], language)
        with (folder / side).open("w") as file:
            for line in range(len(sentences)):
                without_end_mark = sentences[line][:-1]
                print(*(words[number] for number in without_end_mark), file=file)
    examples = ours.trainer.examples
    batches = [examples.batch(numbers) for numbers, _ in islice(ours.order, BATCHES_FOR_THE_MEAN)]
    (loss,) = spec.objectives.values()
    assert isinstance(loss, CrossEntropy)
    return Task(
        spec=spec,
        label_smoothing=loss.label_smoothing,
        source=folder / "source",
        target=folder / "target",
        words=words[len(SPECIALS) :],
        source_tokens_per_batch=round(mean(len(batch.source.tokens) for batch in batches)),
        target_tokens_per_batch=round(mean(len(batch.target.tokens) for batch in batches)),
    )


def race(
    ours: Mapping[str, Callable[[int], float]],
    setups: Sequence[Setup],
    environments: Path,
    folder: Path,
) -> tuple[Speeds, Figures]:
    """The speed in each round of all who finish, and facts about the peers' runs."""
    peers: dict[str, PeerProcess] = {}
    failed: dict[str, str] = {}

    def turn(name: str, steps: int) -> float:
        if name not in failed:
            try:
                return peers[name].speed(steps)
            except PeerFailed as error:
                failed[name] = str(error)
        return math.nan  # `in_turns` needs a number. The peer is left out below.

    with ExitStack() as stack:
        for setup in setups:
            try:
                peer = PeerProcess(setup, environments, folder)
            except PeerFailed as error:
                failed[setup.name] = str(error)
                continue
            peers[setup.name] = stack.enter_context(closing(peer))
            turn(setup.name, WARM_UP_UPDATES)
        contestants = dict(ours)
        for name in peers:
            contestants[name] = partial(turn, name)
        found = in_turns(
            {name: partial(speed, UPDATES_PER_ROUND) for name, speed in contestants.items()}
        )
    for name, reason in failed.items():
        print(f"  {name} failed: {reason}", file=sys.stderr)
    speeds = {name: values for name, values in found.items() if name not in failed}
    batch_sizes = {
        name: mean(peer.batch_sizes[WARM_UP_UPDATES:])
        for name, peer in peers.items()
        if name not in failed
    }
    return speeds, {"target_tokens_per_update": batch_sizes, "failed": failed}


def against_fastest(ours: Sequence[float], peers: Speeds) -> Figures:
    if not peers:
        return {"ratio": None, "peer": None}
    fastest = max(peers, key=lambda name: median(peers[name]))
    return {**ratio(ours, peers[fastest]), "peer": fastest}


def versions(environment: Path) -> dict[str, str]:
    folders = [str(path) for path in environment.glob("lib/python*/site-packages")]
    return {
        package.name: package.version
        for package in distributions(path=folders)
        if package.name in DECISIVE_PACKAGES
    }


def train_peer() -> Figures:
    """`ratio` sets our default precision against any peer's best. `fp32` has both in fp32."""
    torch.set_num_threads(1)
    environments = Path(os.environ.get("PBDMT_PEER_ENVS", ".peers"))
    has_bf16 = matmul_type("auto", CPU) == torch.bfloat16
    precisions = ["fp32", "bf16"] if has_bf16 else ["fp32"]
    spec, inputs = model_with_inputs(TRANSFORMER)
    ours = {}
    for precision in precisions:
        adam = spec.with_changes({"training": {"optimiser": "adamw", "precision": precision}})
        ours[f"pbdmt {precision}"] = Stepper(adam, inputs)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # From a Stepper of its own, so that both of ours go on with the same batches.
        task = write_task(spec, inputs, Stepper(spec, inputs), folder)
        setups = []
        for toolkit, make_setups in PEERS.items():
            (folder / toolkit).mkdir()
            setups += make_setups(task, folder / toolkit)
        if not has_bf16:
            setups = [setup for setup in setups if setup.precision == "fp32"]
        for stepper in ours.values():
            stepper.speed(WARM_UP_UPDATES - 1)  # it has made one update already
        speeds, facts = race(
            {name: stepper.speed for name, stepper in ours.items()}, setups, environments, folder
        )
    peers = {name: values for name, values in speeds.items() if name not in ours}
    fp32_peers = {name: values for name, values in peers.items() if name.endswith("fp32")}
    facts["target_tokens_per_update"]["pbdmt"] = task.target_tokens_per_batch
    return {
        **against_fastest(speeds[f"pbdmt {precisions[-1]}"], peers),
        "precision": precisions[-1],
        "fp32": against_fastest(speeds["pbdmt fp32"], fp32_peers),
        "target_tokens_per_second": {name: spread(values) for name, values in speeds.items()},
        **facts,
        "versions": {toolkit: versions(environments / toolkit) for toolkit in PEERS},
        "threads": 1,
        "batch_tokens": spec.training.batch_tokens,
        "updates_per_round": UPDATES_PER_ROUND,
    }
