"""python -m benchmarks [KEY...]: measure, and merge the figures into results/benchmarks.json."""

import json
import sys
from pathlib import Path

import torch

from benchmarks import commands, decoding, gpu, losses, quality, scale, training
from benchmarks.peers import race
from pbdmt.errors import exit_on_error, unknown
from pbdmt.files.writing import write_text
from pbdmt.hardware import tune_process
from pbdmt.provenance import provenance

RESULTS = Path("results/benchmarks.json")
QUICK = [
    training.train_small,
    training.train_base,
    training.pbd_step,
    decoding.decode,
    decoding.decode_exact,
    decoding.decode_ctranslate2,
    decoding.decode_base,
    losses.sparse_teacher,
    losses.loss_memory,
    gpu.batch_building,
    commands.commands,
    commands.compare,
    *([gpu.gpu] if torch.cuda.is_available() else []),
]
ON_REQUEST = [race.train_peer, quality.time_to_quality, scale.data_scale]
ALL = {measure.__name__: measure for measure in [*QUICK, *ON_REQUEST]}


def main(keys: list[str]) -> None:
    tune_process()
    if strange := set(keys) - set(ALL):
        raise unknown("benchmark", min(strange), ALL)
    for key in keys or [measure.__name__ for measure in QUICK]:
        print(key, file=sys.stderr)
        made = provenance(None, 0, "")
        figures = {**ALL[key](), **{fact: made[fact] for fact in ("date", "commit", "hardware")}}
        rounded = json.loads(
            json.dumps(figures), parse_float=lambda text: float(f"{float(text):.5g}")
        )
        known = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
        # Each entry has its own version, so that the top level holds benchmarks alone.
        write_text(
            RESULTS, json.dumps({**known, key: {**rounded, "format_version": 1}}, indent=1) + "\n"
        )
        print(key, json.dumps(rounded))


if __name__ == "__main__":
    with exit_on_error():
        main(sys.argv[1:])
