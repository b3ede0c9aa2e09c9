"""A model's datasets as one numbered list of examples, and batches of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor

from pbdmt.batching.switching import Switcher
from pbdmt.corpus.lexicon import Lexicon, Words
from pbdmt.corpus.token_store import Integers, Sentences, spans
from pbdmt.corpus.vocabulary import EOS, UNK
from pbdmt.files import Inputs
from pbdmt.hardware import send
from pbdmt.networks.masked_lm import Text
from pbdmt.networks.packing import Layout, Packed
from pbdmt.networks.stored import Model
from pbdmt.study.specs import Dataset


@dataclass(frozen=True)
class Batch:
    source: Packed
    target: Packed
    """A single sentence has a target of length 0."""
    languages: list[tuple[str, ...]]
    """The one or two languages of each example."""
    origins: list[tuple[int, list[Integers]]]
    """For each dataset in the batch, in order: its number, and each side's places in its store."""
    switched: Tensor
    """Which source tokens a dictionary put in. On the CPU."""

    def as_text(self, known: Sequence[str]) -> Text:
        """The input of a language model with these languages."""
        ids = [[known.index(codes[0]), known.index(codes[-1])] for codes in self.languages]
        return Text.of(self.source, self.target, send(torch.tensor(ids), self.source.tokens.device))

    def unswitched(self) -> Tensor:
        """For each token of `as_text`, that it is the corpus's own. On the CPU."""
        lengths = torch.stack([self.source.layout.lengths, self.target.layout.lengths], 1)
        in_source = (
            torch.tensor([True, False]).repeat(len(lengths)).repeat_interleave(lengths.flatten())
        )
        return ~in_source.masked_scatter(in_source, self.switched)


def pack(
    model: Model, side: int, tokens: Integers, lengths: Integers, languages: Sequence[str]
) -> Packed:
    """Sentences as this model takes them. Training and decoding both build their inputs here."""
    if model.config.language_tags:
        tags = np.array([(model.source, model.target)[side].tag(code) for code in languages])
        present = lengths > 0
        tokens = np.insert(tokens, (lengths.cumsum() - lengths)[present], tags[present])
        lengths = lengths + present
    layout = Layout(torch.from_numpy(lengths), model.device)
    return Packed(send(torch.from_numpy(tokens), model.device), layout)


class Examples:
    def __init__(self, datasets: Sequence[Dataset], inputs: Inputs, model: Model) -> None:
        self.datasets, self.model = datasets, model
        self.stores = [
            [Sentences.open(inputs[data.tokens], language) for language in data.languages]
            for data in datasets
        ]
        for data, sides in zip(datasets, self.stores, strict=True):
            for vocabulary, side in zip((model.source, model.target), sides, strict=False):
                vocabulary.require(side.vocabulary_hash, data.tokens)
        self.starts = np.cumsum([0, *(len(sides[0]) for sides in self.stores)])
        self.switchers = self._switchers(inputs)

    def _switchers(self, inputs: Inputs) -> dict[int, Switcher]:
        """By dataset. A language that no dictionary has is left as it is."""
        config, vocabulary = self.model.config, self.model.source
        load = cache(lambda name: (Lexicon.load(inputs[name], vocabulary), Words(vocabulary)))
        room = config.network.max_positions - config.language_tags
        return {
            number: Switcher(data.switching, *load(data.switching.lexicon), data.languages[0], room)
            for number, data in enumerate(self.datasets)
            if data.switching and data.languages[0] in load(data.switching.lexicon)[0].languages
        }

    def __len__(self) -> int:
        return int(self.starts[-1])

    def _owners(self, numbers: Integers) -> Integers:
        return np.searchsorted(self.starts, numbers, side="right") - 1

    def lengths(self, numbers: Integers) -> Integers:
        """Source and target length of each example, with any tag, before substitution. [n, 2]"""
        lengths, owners = np.zeros((len(numbers), 2), dtype=np.int64), self._owners(numbers)
        for owner in np.unique(owners):
            lines = numbers[owners == owner] - self.starts[owner]
            for side, sentences in enumerate(self.stores[owner]):
                lengths[owners == owner, side] = (
                    sentences.lengths(lines) + self.model.config.language_tags
                )
        return lengths

    def batch(self, numbers: Integers, seed: Sequence[int] = (0,)) -> Batch:
        """These examples, in ascending order. `seed` decides their substitutions."""
        numbers, random = np.sort(numbers), np.random.default_rng(seed)
        owners = self._owners(numbers)
        origins, parts = [], []
        for owner in np.unique(owners).tolist():
            sides, lines = self.stores[owner], numbers[owners == owner] - self.starts[owner]
            lengths = [side.lengths(lines) for side in sides]
            places = [spans(side.offsets[lines], n) for side, n in zip(sides, lengths, strict=True)]
            tokens = [
                side.tokens[at].astype(np.int64) for side, at in zip(sides, places, strict=True)
            ]
            source = tokens[0], lengths[0], np.zeros(len(tokens[0]), dtype=bool)
            if owner in self.switchers:
                source = self.switchers[owner](tokens[0], lengths[0], random)
            target = (tokens[1], lengths[1]) if sides[1:] else (lines[:0], np.zeros_like(lines))
            origins.append((owner, places))
            parts.append((*source, *target))
        x, x_lengths, switched, y, y_lengths = map(np.concatenate, zip(*parts, strict=True))
        languages = [self.datasets[owner].languages for owner in owners]
        if self.model.config.language_tags:
            switched = np.insert(switched, x_lengths.cumsum() - x_lengths, False)
        return Batch(
            pack(self.model, 0, x, x_lengths, [codes[0] for codes in languages]),
            pack(self.model, 1, y, y_lengths, [codes[-1] for codes in languages]),
            languages,
            origins,
            torch.from_numpy(switched),
        )

    def heaviest(self, tokens: int) -> Batch:
        """A made-up batch that needs at least the memory of any real one within this budget."""
        length = max(side.longest for sides in self.stores for side in sides)
        count = max(1, -(-tokens // length))
        count += count // 4 * bool(self.switchers)  # substitution lengthens sources
        languages = max((data.languages for data in self.datasets), key=len)
        ids = np.tile(np.r_[np.full(length - 1, UNK), EOS], count)
        x, y = (
            pack(
                self.model,
                side,
                ids[: len(ids) * has],
                np.full(count, length * has),
                [languages[-side]] * count,
            )
            for side, has in enumerate((1, len(languages) - 1))
        )
        origins = [(0, [np.zeros_like(ids)] * len(languages))]
        return Batch(
            x, y, [languages] * count, origins, torch.zeros(len(x.tokens), dtype=torch.bool)
        )
