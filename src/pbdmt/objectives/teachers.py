"""The teacher's distributions for a batch: computed exactly, or read from a cache.

A cache has, for dataset d and side s, `d.s.ids` and `d.s.weights` (float16), each with one row
of K entries for each token of the token store, in the store's order.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray

from pbdmt.batching.examples import Batch
from pbdmt.files import read_json
from pbdmt.networks.masked_lm import MaskedLM
from pbdmt.networks.stored import Model
from pbdmt.objectives.output_loss import Softmax, Sparse

Teacher = Callable[[Batch], tuple[Softmax, Softmax] | tuple[Sparse, Sparse]]
"""P_Omega at the source's tokens and at the target's."""

CACHE_FILE = "cache.json"


class ExactTeacher:
    def __init__(self, model: Model) -> None:
        assert isinstance(model.network, MaskedLM)
        self.lm, self.languages = model.network.eval(), model.config.languages
        self._last: tuple[Batch, tuple[Softmax, Softmax]] | None = None

    @torch.no_grad()
    def __call__(self, batch: Batch) -> tuple[Softmax, Softmax]:
        if self._last is None or self._last[0] is not batch:  # one pass serves both losses
            text = batch.as_text(self.languages)
            h, e = self.lm.one_pass(text), self.lm.embedding.detach()
            self._last = batch, (Softmax(h[text.in_source], e), Softmax(h[~text.in_source], e))
        return self._last[1]


def cache_arrays(
    folder: Path, mode: Literal["r", "r+"]
) -> dict[tuple[int, int], tuple[NDArray[Any], ...]]:
    """The ids and weights [tokens, K] of each dataset and side."""
    cache = read_json(folder / CACHE_FILE)
    return {
        (dataset, side): tuple(
            np.asarray(np.memmap(folder / f"{dataset}.{side}.{kind}", dtype, mode)).reshape(
                -1, cache["entries"]
            )
            for kind, dtype in (("ids", cache["id_type"]), ("weights", "<f2"))
        )
        for dataset in range(cache["datasets"])
        for side in (0, 1)
    }


class CachedTeacher:
    def __init__(self, folder: Path) -> None:
        self.arrays = cache_arrays(folder, "r")
        self._last: tuple[Batch, tuple[Sparse, Sparse]] | None = None

    def _side(self, batch: Batch, side: int) -> Sparse:
        ids, weights = (
            np.concatenate(
                [self.arrays[dataset, side][kind][at[side]] for dataset, at in batch.origins]
            )
            for kind in (0, 1)
        )
        device = batch.source.tokens.device
        q = torch.from_numpy(weights).to(device).float()
        return Sparse(torch.from_numpy(ids.astype(np.int64)).to(device), q / q.sum(1, keepdim=True))

    def __call__(self, batch: Batch) -> tuple[Sparse, Sparse]:
        if self._last is None or self._last[0] is not batch:
            self._last = batch, (self._side(batch, 0), self._side(batch, 1))
        return self._last[1]


def open_teacher(folder: Path, student: Model) -> Teacher:
    teacher: Teacher
    if (folder / CACHE_FILE).exists():
        teacher, vocabulary = CachedTeacher(folder), read_json(folder / CACHE_FILE)["vocabulary"]
    else:
        model = Model.load(folder, student.device)
        teacher, vocabulary = ExactTeacher(model), model.source.hash
    for own in (student.source, student.target):
        own.require(vocabulary, f"the teacher {folder}")
    return teacher
