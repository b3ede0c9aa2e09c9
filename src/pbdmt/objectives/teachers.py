"""A language model's distributions for a batch: exact, read from a cache, or at masks alone.

A cache has, for dataset d and side s, `d.s.ids` and `d.s.weights` (float16), each with one row
of K entries for each token of the token store, in the store's order.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pbdmt.batching.examples import Batch
from pbdmt.corpus.vocabulary import MASK
from pbdmt.files import read_json
from pbdmt.hardware import send
from pbdmt.networks.bert import Bert
from pbdmt.networks.masked_lm import MaskedLM, Text
from pbdmt.networks.packing import select
from pbdmt.networks.stored import Model
from pbdmt.objectives.output_loss import Softmax, Sparse
from pbdmt.objectives.self_distillation import choose_targets
from pbdmt.objectives.teacher_input import UNTAUGHT, Reading

CACHE_FILE = "cache.json"


class Partial(NamedTuple):
    """Distributions for some of a side's tokens."""

    q: Softmax
    chosen: Tensor  # [N], on the CPU


Teacher = Callable[[Batch], tuple[Softmax | Sparse | Partial, Softmax | Sparse | Partial]]
"""P_Omega at the source's tokens and at the target's."""

AS_PAIRS = Reading()


def _at_rows(h: Tensor, embedding: Tensor, rows: Tensor) -> Softmax | Partial:
    """The distributions of these rows of h, for the tokens that have one."""
    taught = rows != UNTAUGHT
    q = Softmax(h.index_select(0, send(rows[taught], h.device)), embedding)
    return q if taught.all() else Partial(q, taught)


class ExactTeacher:
    """Section 2.1.4: one pass with no mask gives a distribution for every token."""

    def __init__(self, model: Model, reading: Reading = AS_PAIRS) -> None:
        lm = model.network.eval()
        assert isinstance(lm, MaskedLM | Bert)
        self.lm = lm
        self.languages = model.config.languages
        self.reading = reading

    def states(self, text: Text, maskable: Tensor) -> tuple[Tensor, Tensor]:
        """States [M, D], and for each of the text's tokens its row there, or UNTAUGHT."""
        h = self.lm.one_pass(text) if isinstance(self.lm, MaskedLM) else self.lm.states(text)
        return h, torch.arange(len(h))

    @torch.no_grad()
    def __call__(self, batch: Batch) -> tuple[Softmax | Partial, Softmax | Partial]:
        text, source_rows, target_rows, maskable = self.reading(batch, self.languages)
        e = self.lm.embedding  # no gradient flows into a target
        if text is None:
            return _at_rows(e[:0], e, source_rows), _at_rows(e[:0], e, target_rows)
        h, state_rows = self.states(text, maskable)
        source, target = (
            _at_rows(h, e, torch.where(rows == UNTAUGHT, UNTAUGHT, state_rows[rows]))
            for rows in (source_rows, target_rows)
        )
        return source, target


class PartialTeacher(ExactTeacher):
    """Section 3.5.2: without self-distillation, a pass gives distributions only at its masks."""

    def __init__(self, model: Model, mask_ratio: float, reading: Reading = AS_PAIRS) -> None:
        super().__init__(model, reading)
        self.mask_ratio = mask_ratio
        self.mask_id = model.source.special(MASK)

    def states(self, text: Text, maskable: Tensor) -> tuple[Tensor, Tensor]:
        masked = choose_targets(maskable, self.mask_ratio)
        if isinstance(self.lm, MaskedLM):
            h, _ = self.lm.masked_pass(text, masked)
        else:  # an ordinary masked LM has its masks in the tokens' places
            tokens = text.tokens.masked_fill(send(masked, text.tokens.device), self.mask_id)
            h = select(self.lm.states(replace(text, tokens=tokens)), masked)
        return h, torch.where(masked, masked.cumsum(0) - 1, UNTAUGHT)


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


def load_teacher(folder: Path, student: Model, prepare: Callable[[nn.Module], object]) -> Model:
    """Any model that teaches, on its student's device."""
    model = Model.load(folder, student.device)
    _require_vocabulary(student, model.source.hash, folder)
    prepare(model.network)
    return model


def open_teacher(
    student: Model,
    prepare: Callable[[nn.Module], object],
    folder: Path,
    mask_ratio: float | None,
    reading: Reading,
) -> Teacher:
    if (folder / CACHE_FILE).exists():
        _require_vocabulary(student, read_json(folder / CACHE_FILE)["vocabulary"], folder)
        return CachedTeacher(folder)
    model = load_teacher(folder, student, prepare)
    if mask_ratio:
        return PartialTeacher(model, mask_ratio, reading)
    return ExactTeacher(model, reading)
