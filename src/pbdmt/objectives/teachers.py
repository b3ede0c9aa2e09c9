"""A language model's distributions for a batch: exact, read from a cache, or at masks alone.

A cache has, for dataset d and side s, `d.s.ids` and `d.s.weights` (float16), each with one row
of K entries for each token of the token store, in the store's order.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pbdmt.batching.examples import Batch
from pbdmt.files import read_json
from pbdmt.hardware import send
from pbdmt.networks.bert import Bert
from pbdmt.networks.masked_lm import MaskedLM
from pbdmt.networks.packing import select
from pbdmt.networks.stored import Model
from pbdmt.objectives.output_loss import Softmax, Sparse
from pbdmt.objectives.self_distillation import choose_targets

CACHE_FILE = "cache.json"


class Partial(NamedTuple):
    """Distributions for some of a side's tokens."""

    q: Softmax
    chosen: Tensor  # [N], on the CPU


Teacher = Callable[[Batch], tuple[Softmax | Sparse | Partial, Softmax | Sparse | Partial]]
"""P_Omega at the source's tokens and at the target's."""


class ExactTeacher:
    def __init__(self, model: Model) -> None:
        lm = model.network.eval()
        assert isinstance(lm, MaskedLM | Bert)
        self.lm, self.languages = lm, model.config.languages
        self.states = lm.one_pass if isinstance(lm, MaskedLM) else lm.states

    @torch.no_grad()
    def __call__(self, batch: Batch) -> tuple[Softmax, Softmax]:
        text = batch.as_text(self.languages)
        h, e = self.states(text), self.lm.embedding.detach()
        return Softmax(select(h, text.in_source), e), Softmax(select(h, ~text.in_source), e)


class PartialTeacher:
    """Section 3.5.2: without self-distillation, a pass gives distributions only at its masks."""

    def __init__(self, model: Model, mask_ratio: float) -> None:
        assert isinstance(model.network, MaskedLM)
        self.lm, self.languages = model.network.eval(), model.config.languages
        self.mask_ratio = mask_ratio

    @torch.no_grad()
    def __call__(self, batch: Batch) -> tuple[Partial, Partial]:
        text = batch.as_text(self.languages)
        masked = choose_targets(batch.unswitched(), self.mask_ratio)
        h, e = self.lm.masked_pass(text, masked)[0], self.lm.embedding.detach()
        source, target = (
            Partial(Softmax(select(h, side[masked]), e), masked[side])
            for side in (text.in_source, ~text.in_source)
        )
        return source, target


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

    def _side(self, batch: Batch, side: int) -> Sparse:
        ids, weights = (
            np.concatenate(
                [self.arrays[dataset, side][kind][at[side]] for dataset, at in batch.origins]
            )
            for kind in (0, 1)
        )
        device = batch.source.tokens.device
        q = send(torch.from_numpy(weights), device).float()
        return Sparse(
            send(torch.from_numpy(ids.astype(np.int64)), device), q / q.sum(1, keepdim=True)
        )

    def __call__(self, batch: Batch) -> tuple[Sparse, Sparse]:
        return self._side(batch, 0), self._side(batch, 1)


def _require_vocabulary(student: Model, vocabulary: str, folder: Path) -> None:
    for own in (student.source, student.target):
        own.require(vocabulary, f"the teacher {folder}")


def load_teacher(folder: Path, student: Model) -> Model:
    """Any model that teaches, on its student's device."""
    model = Model.load(folder, student.device)
    _require_vocabulary(student, model.source.hash, folder)
    return model


def open_teacher(folder: Path, student: Model, mask_ratio: float | None = None) -> Teacher:
    if (folder / CACHE_FILE).exists():
        _require_vocabulary(student, read_json(folder / CACHE_FILE)["vocabulary"], folder)
        return CachedTeacher(folder)
    model = load_teacher(folder, student)
    return PartialTeacher(model, mask_ratio) if mask_ratio else ExactTeacher(model)
