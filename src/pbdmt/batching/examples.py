"""A model's datasets as one numbered list of examples, and batches of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from pbdmt.batching.noise import noised
from pbdmt.batching.side import Editor, Flags, Side
from pbdmt.batching.switching import Switcher
from pbdmt.corpus.lexicon import Lexicon
from pbdmt.corpus.token_store import Integers, Sentences, spans
from pbdmt.corpus.vocabulary import EOS, UNK
from pbdmt.files import Inputs
from pbdmt.hardware import send
from pbdmt.networks.masked_lm import Text
from pbdmt.networks.packing import Layout, Packed
from pbdmt.networks.stored import Model
from pbdmt.study.recipes import Substitution
from pbdmt.study.specs import Dataset


@dataclass(frozen=True)
class Gaps:
    """What a noise hid. The flags are on the CPU."""

    source_tokens: Tensor
    """The source before it was masked."""
    source_scored: Tensor
    target_shown: Packed
    """What the decoder may read of the target."""
    target_scored: Tensor


@dataclass(frozen=True)
class Batch:
    source: Packed
    """As the encoder reads it."""
    target: Packed
    """A single sentence has a target of length 0."""
    languages: list[tuple[str, ...]]
    """The one or two languages of each example."""
    origins: list[tuple[int, list[Integers]]]
    """For each dataset in the batch, in order: its number, and each side's places in its store."""
    switched: Tensor
    """Which source tokens a dictionary put in. On the CPU."""
    clean_positions: Tensor
    """Each source token's position before words were switched. On the CPU."""
    gaps: Gaps | None = None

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
    if side == 1 and model.config.network.right_to_left:
        ends = np.repeat(lengths.cumsum(), lengths) - 1  # the end mark stays last
        mirrored = ends - 1 - spans(np.zeros_like(lengths), lengths)
        tokens = tokens[np.where(np.arange(len(tokens)) == ends, ends, mirrored)]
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
        room = model.config.network.max_positions - model.config.language_tags
        self.editor = cache(
            lambda name: Editor(
                model.source, room, Lexicon.load(inputs[name], model.source) if name else None
            )
        )
        by_lexicon: dict[str, dict[int, tuple[Substitution, str]]] = {}
        for number, data in enumerate(datasets):
            if data.switching:
                switched = by_lexicon.setdefault(data.switching.lexicon, {})
                switched[number] = data.switching, data.languages[0]
        self.switchers = [Switcher(self.editor(name), own) for name, own in by_lexicon.items()]
        self.noisy = any(data.noise for data in datasets)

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

    def _batch(
        self,
        x: Side,
        y: Side,
        languages: list[tuple[str, ...]],
        origins: list[tuple[int, list[Integers]]],
    ) -> Batch:
        def packed(number: int, side: Side, tokens: Integers) -> Packed:
            return pack(
                self.model, number, tokens, side.lengths, [codes[-number] for codes in languages]
            )

        def flags(side: Side, chosen: Flags) -> Tensor:
            tagged = side.lengths.cumsum() - side.lengths if self.model.config.language_tags else []
            return torch.from_numpy(np.insert(chosen, tagged, False))

        clean_positions = x.clean_positions
        if self.model.config.language_tags:
            clean_positions = np.insert(clean_positions + 1, x.lengths.cumsum() - x.lengths, 0)
        gaps = None
        if self.noisy:
            gaps = Gaps(
                packed(0, x, x.tokens).tokens,
                flags(x, x.scored),
                packed(1, y, y.shown),
                flags(y, y.scored),
            )
        return Batch(
            packed(0, x, x.shown),
            packed(1, y, y.tokens),
            languages,
            origins,
            flags(x, x.switched),
            torch.from_numpy(clean_positions),
            gaps,
        )

    def _read(self, side: int, lines: dict[int, Integers]) -> tuple[Side, dict[int, Integers]]:
        """One side of these lines of each dataset, and its tokens' places in each store."""
        stores = {n: self.stores[n][side] for n in lines if side < len(self.stores[n])}
        starts, ends = (
            np.concatenate(
                [stores[n].offsets[own + k] if n in stores else 0 * own for n, own in lines.items()]
            )
            for k in (0, 1)
        )
        lengths = ends - starts  # a single sentence's target has none
        last_lines = np.cumsum([len(own) for own in lines.values()]) - 1
        bounds = [0, *lengths.cumsum()[last_lines].tolist()]
        everywhere = spans(starts, lengths)
        places = {n: everywhere[a:b] for n, (a, b) in zip(lines, pairwise(bounds), strict=True)}
        tokens = [store.tokens[places[n]] for n, store in stores.items()] or [everywhere]
        return Side.plain(np.concatenate(tokens).astype(np.int64), lengths), places

    def _noised(
        self, x: Side, y: Side, present: Integers, firsts: Integers, random: np.random.Generator
    ) -> tuple[Side, Side]:
        """`firsts` is the first sentence of each dataset that is `present`."""
        parts = []
        for owner, *sides in zip(present, x.cut(firsts[1:]), y.cut(firsts[1:]), strict=True):
            data, (source, target) = self.datasets[owner], sides
            if data.noise:
                editor = self.editor(data.lexicon)
                source, target = noised(data.noise, editor, source, target, data.languages, random)
            parts.append((source, target))
        x, y = map(Side.joined, zip(*parts, strict=True))
        return x, y

    def batch(self, numbers: Integers, seed: Sequence[int] = (0,)) -> Batch:
        """These examples, in ascending order. `seed` decides their noise."""
        numbers, random = np.sort(numbers), np.random.default_rng(seed)
        owners = self._owners(numbers)
        present, firsts = np.unique(owners, return_index=True)
        own_lines = np.split(numbers - self.starts[owners], firsts[1:])
        lines = dict(zip(present.tolist(), own_lines, strict=True))
        x, source_places = self._read(0, lines)
        y, target_places = self._read(1, lines)
        for switch in self.switchers:
            x = switch(x, owners, random)
        if self.noisy:
            x, y = self._noised(x, y, present, firsts, random)
        origins = [(n, [source_places[n], target_places[n]]) for n in lines]
        return self._batch(x, y, [self.datasets[n].languages for n in owners.tolist()], origins)

    def heaviest(self, tokens: int) -> Batch:
        """A made-up batch that needs at least the memory of any real one within this budget."""
        length = max(side.longest for sides in self.stores for side in sides)
        count = max(1, -(-tokens // length))
        count += count // 4 * bool(self.switchers or self.noisy)  # substitution lengthens sources
        # A real pair is the heaviest example, since a teacher reads both its sides.
        languages = max(self.datasets, key=lambda d: (d.parallel, len(d.languages))).languages
        ids = np.tile(np.r_[np.full(length - 1, UNK), EOS], count)
        x = replace(Side.plain(ids, np.full(count, length)), scored=ids == UNK)
        y = x if languages[1:] else Side.plain(ids[:0], 0 * x.lengths)
        return self._batch(x, y, [languages] * count, [(0, [np.zeros_like(ids)] * len(languages))])
