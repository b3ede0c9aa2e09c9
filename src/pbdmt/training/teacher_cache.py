"""The job that runs a frozen teacher once over the training data. See objectives/teachers.py.

For each token it keeps K ids and weights, which stand for the teacher's whole distribution.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pbdmt.batching.examples import Batch, Examples
from pbdmt.batching.order import every_batch
from pbdmt.corpus.subwords.token_store import Sentences, id_type
from pbdmt.corpus.subwords.vocabulary import Vocabulary
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import write_json
from pbdmt.hardware import autocast, best_device, describe_run, matmul_type, stopwatch_for
from pbdmt.networks.stored import Model
from pbdmt.objectives.output_loss import Softmax, Sparse
from pbdmt.objectives.teachers import CACHE_FILE, ExactTeacher, Partial, cache_arrays
from pbdmt.study.model_settings import TeacherCache
from pbdmt.study.specs.teachers import TeacherCacheSpec

BATCH_TOKENS = 2048
ROWS_AT_ONCE = 256
"""It bounds the memory that the whole distributions take."""
WEIGHT_BYTES = 2
BLOCK_BYTES = 2**24

CacheArrays = Mapping[tuple[int, int], tuple[NDArray[Any], NDArray[Any]]]
"""The ids and the weights [tokens, K] of each dataset and side."""


def sparsify(p: Tensor, settings: TeacherCache) -> Sparse:
    """Return K weighted entries that stand for each row of p [N, V]."""
    rows, vocabulary = p.shape
    k = min(settings.entries, vocabulary)
    if settings.method == "top_k":
        weights, ids = p.topk(k)
        return Sparse(ids, weights / weights.sum(1, keepdim=True))
    # Systematic sampling: K evenly spaced points on the cumulative distribution, at a random
    # offset. Token w is hit K p_w times in expectation, and always within 1 of that.
    cumulative = p.cumsum(1)
    offsets = torch.rand(rows, 1, device=p.device)
    points = (torch.arange(k, device=p.device) + offsets) / k  # [N, K], in [0, 1)
    total = cumulative[:, -1:]  # 1, but for rounding
    ids = torch.searchsorted(cumulative, points * total).clamp_(max=vocabulary - 1)
    return Sparse(ids, torch.full_like(points, 1 / k))


def _sparsify_in_parts(exact: Softmax | Partial, settings: TeacherCache) -> Sparse:
    """Return the entries of all of one side's tokens, on the CPU."""
    assert isinstance(exact, Softmax)  # only pairs are cached, and all their tokens are taught
    parts = []
    for h in exact.states.split(ROWS_AT_ONCE):
        p = (h @ exact.embedding.T).float().softmax(-1)
        parts.append(sparsify(p, settings))
    ids = torch.cat([part.ids for part in parts])
    weights = torch.cat([part.weights for part in parts])
    return Sparse(ids.cpu(), weights.cpu())


def _write_zeros(path: Path, size: int) -> None:
    """Take the disk space now. Through a memory map, a full disk would be a crash, not an error."""
    with path.open("wb") as file:
        for start in range(0, size, BLOCK_BYTES):
            file.write(bytes(min(BLOCK_BYTES, size - start)))


def create_cache(
    folder: Path, stores: Sequence[Sequence[Sentences]], vocabulary: Vocabulary, entries: int
) -> CacheArrays:
    """Write the header and empty files, and map those into memory."""
    entries = min(entries, len(vocabulary))
    stored_id_type = id_type(len(vocabulary))
    header = {
        "vocabulary": vocabulary.hash,
        "datasets": len(stores),
        "entries": entries,
        "id_type": stored_id_type,
    }
    write_json(folder / CACHE_FILE, header)
    id_bytes = np.dtype(stored_id_type).itemsize
    for dataset, sides in enumerate(stores):
        for side, sentences in enumerate(sides):
            cells = len(sentences.tokens) * entries
            _write_zeros(folder / f"{dataset}.{side}.ids", cells * id_bytes)
            _write_zeros(folder / f"{dataset}.{side}.weights", cells * WEIGHT_BYTES)
    return cache_arrays(folder, "r+")


def _write_entries(arrays: CacheArrays, batch: Batch, side: int, entries: Sparse) -> None:
    """Put each token's entries at the place that the token has in its dataset's token store."""
    start = 0
    for dataset, places_by_side in batch.origins:
        places = places_by_side[side]
        rows = slice(start, start + len(places))
        ids, weights = arrays[dataset, side]
        ids[places] = entries.ids[rows].numpy()
        weights[places] = entries.weights[rows].numpy()
        start = rows.stop


@torch.no_grad()
def cache_teacher(spec: TeacherCacheSpec, inputs: Inputs, out: Path) -> None:
    device = best_device()
    dtype = matmul_type("auto", device)
    watch = stopwatch_for(device)
    model = Model.load(inputs[spec.teacher], device)
    teacher = ExactTeacher(model)
    examples = Examples(spec.data, inputs, model)
    arrays = create_cache(out, examples.stores, model.source, spec.cache.entries)
    torch.manual_seed(0)
    for batch in every_batch(examples, BATCH_TOKENS):
        with autocast(device, dtype):
            for side, exact in enumerate(teacher(batch)):
                _write_entries(arrays, batch, side, _sparsify_in_parts(exact, spec.cache))
    write_json(out / "provenance.json", describe_run(device, dtype, watch.seconds))
