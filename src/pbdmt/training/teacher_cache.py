"""The job that runs a frozen teacher once over the training data. See objectives/teachers.py."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from pbdmt.batching.examples import Examples
from pbdmt.batching.order import every_batch
from pbdmt.corpus.token_store import id_type
from pbdmt.files import Inputs, write_json
from pbdmt.hardware import autocast, best_device, describe_run, matmul_type
from pbdmt.networks.stored import Model
from pbdmt.objectives.output_loss import Softmax, Sparse
from pbdmt.objectives.teachers import CACHE_FILE, ExactTeacher, Partial, cache_arrays
from pbdmt.provenance import Stopwatch
from pbdmt.study.recipes import TeacherCache
from pbdmt.study.specs import TeacherCacheSpec


def sparsify(p: Tensor, settings: TeacherCache) -> Sparse:
    """K weighted entries that stand for each row of p [N, V]."""
    k = min(settings.entries, p.shape[1])
    if settings.method == "top_k":
        weights, ids = p.topk(k)
        return Sparse(ids, weights / weights.sum(1, keepdim=True))
    # Systematic sampling: K evenly spaced points on the cumulative distribution, at a random
    # offset. Token w is hit K p_w times in expectation, and always within 1 of that.
    cumulative = p.cumsum(1)
    points = (torch.arange(k, device=p.device) + torch.rand(len(p), 1, device=p.device)) / k
    ids = torch.searchsorted(cumulative, points * cumulative[:, -1:]).clamp_(max=p.shape[1] - 1)
    return Sparse(ids, torch.full_like(points, 1 / k))


def _sparse_rows(exact: Softmax | Partial, settings: TeacherCache) -> tuple[Tensor, Tensor]:
    assert isinstance(exact, Softmax)  # only pairs are cached, and all their tokens are taught
    parts = [
        sparsify((h @ exact.embedding.T).float().softmax(-1), settings)
        for h in exact.states.split(256)
    ]
    return torch.cat([q.ids for q in parts]).cpu(), torch.cat([q.weights for q in parts]).cpu()


def _reserve(path: Path, size: int) -> None:
    """Write the file out now: through a memory map, a full disk would be a crash, not an error."""
    with path.open("wb") as file:
        for start in range(0, size, block := 2**24):
            file.write(bytes(min(block, size - start)))


@torch.no_grad()
def cache_teacher(spec: TeacherCacheSpec, inputs: Inputs, out: Path) -> None:
    device = best_device()
    watch, dtype = Stopwatch(device.type != "cpu"), matmul_type("auto", device)
    model = Model.load(inputs[spec.teacher], device)
    teacher, examples = ExactTeacher(model), Examples(spec.data, inputs, model)
    entries, ids = min(spec.cache.entries, len(model.source)), id_type(len(model.source))
    header = {"vocabulary": model.source.hash, "datasets": len(spec.data), "entries": entries}
    write_json(out / CACHE_FILE, {**header, "id_type": ids})
    for dataset, sides in enumerate(examples.stores):
        for side, sentences in enumerate(sides):
            cells = len(sentences.tokens) * entries
            _reserve(out / f"{dataset}.{side}.ids", cells * np.dtype(ids).itemsize)
            _reserve(out / f"{dataset}.{side}.weights", cells * 2)
    arrays = cache_arrays(out, "r+")
    torch.manual_seed(0)
    for batch in every_batch(examples, 2048):
        with autocast(device, dtype):
            sides_rows = [_sparse_rows(exact, spec.cache) for exact in teacher(batch)]
        for side, rows in enumerate(sides_rows):
            start = 0
            for dataset, places in batch.origins:
                stop = start + len(places[side])
                for array, values in zip(arrays[dataset, side], rows, strict=True):
                    array[places[side]] = values[start:stop].numpy()
                start = stop
    write_json(out / "provenance.json", describe_run(device, dtype, watch.seconds))
