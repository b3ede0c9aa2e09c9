"""A model's datasets as one numbered list of examples, and batches of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from pbdmt.corpus.token_store import Integers, Sentences, spans
from pbdmt.files import Inputs
from pbdmt.networks.masked_lm import Text
from pbdmt.networks.packing import Layout, Packed
from pbdmt.networks.stored import Model
from pbdmt.study.specs import Dataset


@dataclass(frozen=True)
class Batch:
    source: Packed
    target: Packed
    """A monolingual example has a target of length 0."""
    languages: list[tuple[str, ...]]
    """The one or two languages of each example."""
    origins: list[tuple[int, list[Integers]]]
    """For each dataset in the batch, in order: its number, and each side's places in its store."""

    def as_text(self, known: Sequence[str]) -> Text:
        """The input of a language model with these languages."""
        ids = [[known.index(codes[0]), known.index(codes[-1])] for codes in self.languages]
        return Text.of(
            self.source, self.target, torch.tensor(ids, device=self.source.tokens.device)
        )

    def side(self, number: int) -> Packed:
        return (self.source, self.target)[number]


class Examples:
    def __init__(self, datasets: Sequence[Dataset], inputs: Inputs, model: Model) -> None:
        self.datasets, self.device = datasets, model.device
        self.stores = [
            [Sentences.open(inputs[data.tokens], language) for language in data.languages]
            for data in datasets
        ]
        for data, sides in zip(datasets, self.stores, strict=True):
            for vocabulary, side in zip((model.source, model.target), sides, strict=False):
                vocabulary.require(side.vocabulary_hash, data.tokens)
        self.starts = np.cumsum([0, *(len(sides[0]) for sides in self.stores)])

    def __len__(self) -> int:
        return int(self.starts[-1])

    def _owners(self, numbers: Integers) -> Integers:
        return np.searchsorted(self.starts, numbers, side="right") - 1

    def lengths(self, numbers: Integers) -> Integers:
        """Source and target length of each example. [n, 2]"""
        lengths, owners = np.zeros((len(numbers), 2), dtype=np.int64), self._owners(numbers)
        for owner in np.unique(owners):
            lines = numbers[owners == owner] - self.starts[owner]
            for side, sentences in enumerate(self.stores[owner]):
                lengths[owners == owner, side] = sentences.lengths(lines)
        return lengths

    def batch(self, numbers: Integers) -> Batch:
        """These examples, in ascending order."""
        numbers = np.sort(numbers)
        owners = self._owners(numbers)
        tokens: list[list[Integers]] = [[], [np.empty(0, dtype=np.int64)]]
        origins = []
        for owner in np.unique(owners).tolist():
            lines = numbers[owners == owner] - self.starts[owner]
            places = [
                spans(side.offsets[lines], side.lengths(lines)) for side in self.stores[owner]
            ]
            origins.append((owner, places))
            for collected, side, place in zip(tokens, self.stores[owner], places, strict=False):
                collected.append(side.tokens[place].astype(np.int64))
        lengths: Tensor = torch.from_numpy(self.lengths(numbers))
        source, target = (
            Packed(
                torch.from_numpy(np.concatenate(ids)).to(self.device), Layout(sizes, self.device)
            )
            for ids, sizes in zip(tokens, lengths.T, strict=True)
        )
        return Batch(source, target, [self.datasets[owner].languages for owner in owners], origins)
