"""A language model's distributions for a batch: exact, read from a cache, or at masks alone.

A cache has, for dataset d and side s, `d.s.ids` and `d.s.weights` (float16), each with one row
of K entries for each token of the token store, in the store's order.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pbdmt.batching.examples import Batch
from pbdmt.corpus.subwords.vocabulary import MASK
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import read_json
from pbdmt.hardware import send
from pbdmt.networks.masked_lm import Bert, MaskedLM, Text
from pbdmt.networks.packing import select
from pbdmt.networks.stored import Model
from pbdmt.objectives.output_loss import Softmax, Sparse
from pbdmt.objectives.self_distillation import choose_targets
from pbdmt.objectives.teacher_input import UNTAUGHT, TeacherInput, TeachingRules

CACHE_FILE = "cache.json"


class Partial(NamedTuple):
    """Distributions for some of a side's tokens."""

    q: Softmax
    chosen: Tensor  # [N], on the CPU


Distributions = Softmax | Sparse | Partial
Teacher = Callable[[Batch], tuple[Distributions, Distributions]]
"""It gives P_Omega at the source's tokens and at the target's."""

AS_PAIRS = TeachingRules()


def _at_rows(h: Tensor, embedding: Tensor, rows: Tensor) -> Softmax | Partial:
    """The distributions of these rows of h, for the tokens that have one."""
    is_taught = rows != UNTAUGHT
    q = Softmax(h.index_select(0, send(rows[is_taught], h.device)), embedding)
    return q if is_taught.all() else Partial(q, is_taught)


class ExactTeacher:
    """Section 2.1.4: one pass with no mask gives a distribution for every token."""

    def __init__(self, model: Model, reading: TeachingRules = AS_PAIRS) -> None:
        lm = model.network.eval()
        assert isinstance(lm, MaskedLM | Bert)
        self.lm = lm
        self.languages = model.config.languages
        self.reading = reading

    def _run(self, text: Text, lesson: TeacherInput) -> tuple[Tensor, Tensor, Tensor]:
        """States [M, D], and the row there of each source token and of each target token."""
        h = self.lm.one_pass(text) if isinstance(self.lm, MaskedLM) else self.lm.states(text)
        return h, lesson.source_rows, lesson.target_rows

    @torch.no_grad()
    def __call__(self, batch: Batch) -> tuple[Softmax | Partial, Softmax | Partial]:
        lesson = self.reading(batch, self.languages)
        e = self.lm.embedding  # no gradient flows into a target
        if lesson.text is None:
            no_states = e[:0]
            return _at_rows(no_states, e, lesson.source_rows), _at_rows(
                no_states, e, lesson.target_rows
            )
        h, source_rows, target_rows = self._run(lesson.text, lesson)
        return _at_rows(h, e, source_rows), _at_rows(h, e, target_rows)


class PartialTeacher(ExactTeacher):
    """Section 3.5.2: without self-distillation, a pass gives distributions only at its masks."""

    def __init__(self, model: Model, mask_ratio: float, reading: TeachingRules = AS_PAIRS) -> None:
        super().__init__(model, reading)
        self.mask_ratio = mask_ratio
        self.mask_id = model.source.special(MASK)

    def _run(self, text: Text, lesson: TeacherInput) -> tuple[Tensor, Tensor, Tensor]:
        is_masked = choose_targets(lesson.maskable, self.mask_ratio)
        if isinstance(self.lm, MaskedLM):
            h, _ = self.lm.masked_pass(text, is_masked)
        else:  # an ordinary masked LM has its masks in the tokens' places
            tokens = text.tokens.masked_fill(send(is_masked, text.tokens.device), self.mask_id)
            h = select(self.lm.states(replace(text, tokens=tokens)), is_masked)
        row_in_h = torch.where(is_masked, is_masked.cumsum(0) - 1, UNTAUGHT)

        def among_masks(rows: Tensor) -> Tensor:
            return torch.where(rows == UNTAUGHT, UNTAUGHT, row_in_h[rows])

        return h, among_masks(lesson.source_rows), among_masks(lesson.target_rows)


def cache_arrays(
    folder: Path, mode: Literal["r", "r+"]
) -> dict[tuple[int, int], tuple[NDArray[Any], NDArray[Any]]]:
    """The ids and the weights [tokens, K] of each dataset and side."""
    about = read_json(folder / CACHE_FILE)

    def mapped(name: str, dtype: str) -> NDArray[Any]:
        return np.asarray(np.memmap(folder / name, dtype, mode)).reshape(-1, about["entries"])

    arrays = {}
    for dataset in range(about["datasets"]):
        for side in (0, 1):
            ids = mapped(f"{dataset}.{side}.ids", about["id_type"])
            weights = mapped(f"{dataset}.{side}.weights", "<f2")
            arrays[dataset, side] = ids, weights
    return arrays


class CachedTeacher:
    def __init__(self, folder: Path) -> None:
        self.arrays = cache_arrays(folder, "r")

    def _side(self, batch: Batch, side: int) -> Sparse:
        id_parts = []
        weight_parts = []
        for dataset, places in batch.origins:
            all_ids, all_weights = self.arrays[dataset, side]
            id_parts.append(all_ids[places[side]])
            weight_parts.append(all_weights[places[side]])
        device = batch.source.tokens.device
        ids = send(torch.from_numpy(np.concatenate(id_parts).astype(np.int64)), device)  # [N, K]
        weights = send(torch.from_numpy(np.concatenate(weight_parts)), device).float()
        return Sparse(ids, weights / weights.sum(1, keepdim=True))  # float16 rounded them

    def __call__(self, batch: Batch) -> tuple[Sparse, Sparse]:
        return self._side(batch, 0), self._side(batch, 1)


class Teachers:
    """Opens a student's teachers, by their names in the plan."""

    def __init__(
        self, student: Model, inputs: Inputs, prepare: Callable[[nn.Module], object]
    ) -> None:
        self.student = student
        self.inputs = inputs
        self.prepare = prepare
        # Two losses that ask for the same teacher get one object, and so share its pass.
        self.language_model = cache(self._language_model)

    def _require_vocabulary(self, name: str, vocabulary_hash: str) -> None:
        for vocabulary in (self.student.source, self.student.target):
            vocabulary.require(vocabulary_hash, f"the teacher {self.inputs[name]}")

    def model(self, name: str) -> Model:
        """Any model that teaches, on its student's device."""
        model = Model.load(self.inputs[name], self.student.device)
        self._require_vocabulary(name, model.source.hash)
        self.prepare(model.network)
        return model

    def _language_model(
        self, name: str, mask_ratio: float | None, reading: TeachingRules
    ) -> Teacher:
        folder = self.inputs[name]
        if (folder / CACHE_FILE).exists():
            self._require_vocabulary(name, read_json(folder / CACHE_FILE)["vocabulary"])
            return CachedTeacher(folder)
        if mask_ratio:
            return PartialTeacher(self.model(name), mask_ratio, reading)
        return ExactTeacher(self.model(name), reading)
