"""A model's datasets as one numbered list of examples, and batches of them."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from pbdmt.batching.noise import noised
from pbdmt.batching.side import Editor, Flags, Side
from pbdmt.batching.subword_dropout import SubwordDropout
from pbdmt.batching.switching import Switcher
from pbdmt.corpus.dictionaries.lexicon import Lexicon
from pbdmt.corpus.subwords.token_store import Integers, Sentences, spans
from pbdmt.corpus.subwords.vocabulary import EOS, UNK
from pbdmt.files.locations import Inputs
from pbdmt.hardware import send
from pbdmt.networks.masked_lm import Text
from pbdmt.networks.packing import Layout, Packed
from pbdmt.networks.stored import Model
from pbdmt.study.model_settings import Substitution
from pbdmt.study.specs.models import Dataset

SOURCE, TARGET = 0, 1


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
        halves = torch.stack([self.source.layout.lengths, self.target.layout.lengths], 1)  # [B, 2]
        is_source_half = torch.tensor([True, False]).repeat(len(halves))
        in_source = is_source_half.repeat_interleave(halves.flatten())  # [N]
        return ~in_source.masked_scatter(in_source, self.switched)


def _reversed(tokens: Integers, lengths: Integers) -> Integers:
    """Each sentence from its last token to its first. Its end mark stays last."""
    end_marks = np.repeat(lengths.cumsum(), lengths) - 1  # the place of each token's end mark
    positions = spans(np.zeros_like(lengths), lengths)
    is_end_mark = np.arange(len(tokens)) == end_marks
    origins: Integers = np.where(is_end_mark, end_marks, end_marks - 1 - positions)
    return tokens[origins]


def _tag_places(model: Model, lengths: Integers) -> Integers:
    """Where each sentence's tag is inserted among the tokens."""
    ends: Integers = lengths.cumsum()
    return ends if model.config.network.tags == "last" else ends - lengths


def pack(
    model: Model, side: int, tokens: Integers, lengths: Integers, languages: Sequence[str]
) -> Packed:
    """Sentences as this model takes them. Training and decoding both build their inputs here."""
    if side == TARGET and model.config.network.right_to_left:
        tokens = _reversed(tokens, lengths)
    if model.config.language_tags:
        vocabulary = model.target if side == TARGET else model.source
        tags = np.array([model.tag(vocabulary, code) for code in languages])
        places = _tag_places(model, lengths)
        is_present = lengths > 0  # a single sentence has no target to tag
        tokens = np.insert(tokens, places[is_present], tags[is_present])
        lengths = np.where(is_present, lengths + 1, 0)
    layout = Layout(torch.from_numpy(lengths), model.device)
    return Packed(send(torch.from_numpy(tokens), model.device), layout)


class Examples:
    def __init__(
        self, datasets: Sequence[Dataset], inputs: Inputs, model: Model, subword_dropout: float = 0
    ) -> None:
        self.datasets = datasets
        self.inputs = inputs
        self.model = model
        self.stores = [
            [Sentences.open(inputs[data.tokens], language) for language in data.languages]
            for data in datasets
        ]
        for data, sides in zip(datasets, self.stores, strict=True):
            for vocabulary, side in zip((model.source, model.target), sides, strict=False):
                vocabulary.require(side.vocabulary_hash, data.tokens)
        # The number of each dataset's first example, and then the count of all.
        self.starts = np.cumsum([0, *(len(sides[SOURCE]) for sides in self.stores)])
        self.tag_tokens = 1 if model.config.language_tags else 0
        self.room = model.config.network.max_positions - self.tag_tokens
        self.editor = cache(self._editor)
        self.switchers = self._switchers()
        self.noisy = any(data.noise for data in datasets)
        self.subword_dropout = subword_dropout
        self._dropouts = []  # the source's and the target's
        if subword_dropout:
            for vocabulary in (model.source, model.target):
                self._dropouts.append(SubwordDropout(vocabulary, subword_dropout, self.room))

    def _editor(self, lexicon_name: str | None) -> Editor:
        vocabulary = self.model.source
        if lexicon_name is None:
            return Editor(vocabulary, self.room)
        return Editor(vocabulary, self.room, Lexicon.load(self.inputs[lexicon_name], vocabulary))

    def _switchers(self) -> list[Switcher]:
        """One for each lexicon, which switches all the datasets that use it."""
        by_lexicon: dict[str, dict[int, tuple[Substitution, str]]] = defaultdict(dict)
        for number, data in enumerate(self.datasets):
            if data.switching:
                by_lexicon[data.switching.lexicon][number] = data.switching, data.languages[SOURCE]
        return [Switcher(self.editor(name), datasets) for name, datasets in by_lexicon.items()]

    def __len__(self) -> int:
        return int(self.starts[-1])

    def _owners(self, numbers: Integers) -> Integers:
        """The dataset of each of these examples."""
        return np.searchsorted(self.starts, numbers, side="right") - 1

    def lengths(self, numbers: Integers) -> Integers:
        """Source and target length of each example, with any tag, before substitution. [n, 2]"""
        lengths = np.zeros((len(numbers), 2), dtype=np.int64)
        owners = self._owners(numbers)
        for owner in np.unique(owners):
            is_own = owners == owner
            lines = numbers[is_own] - self.starts[owner]
            for side, sentences in enumerate(self.stores[owner]):
                lengths[is_own, side] = sentences.lengths(lines) + self.tag_tokens
        return lengths

    def _with_tags(self, side: Side, values: Flags | Integers) -> Tensor:
        """A value for each token, and False or 0 for each sentence's language tag."""
        if not self.tag_tokens:
            return torch.from_numpy(values)
        return torch.from_numpy(np.insert(values, _tag_places(self.model, side.lengths), 0))

    def _batch(
        self,
        x: Side,
        y: Side,
        languages: list[tuple[str, ...]],
        origins: list[tuple[int, list[Integers]]],
        new_tags: Mapping[int, str],
    ) -> Batch:
        source_languages = [new_tags.get(n, codes[0]) for n, codes in enumerate(languages)]
        target_languages = [codes[-1] for codes in languages]

        def as_source(tokens: Integers) -> Packed:
            return pack(self.model, SOURCE, tokens, x.lengths, source_languages)

        def as_target(tokens: Integers) -> Packed:
            return pack(self.model, TARGET, tokens, y.lengths, target_languages)

        gaps = None
        if self.noisy:
            gaps = Gaps(
                source_tokens=as_source(x.tokens).tokens,
                source_scored=self._with_tags(x, x.scored),
                target_shown=as_target(y.shown),
                target_scored=self._with_tags(y, y.scored),
            )
        return Batch(
            source=as_source(x.shown),
            target=as_target(y.tokens),
            languages=languages,
            origins=origins,
            switched=self._with_tags(x, x.switched),
            clean_positions=self._with_tags(x, x.clean_positions + self.tag_tokens),
            gaps=gaps,
        )

    def _read(self, side: int, lines: dict[int, Integers]) -> tuple[Side, dict[int, Integers]]:
        """One side of these lines of each dataset, and its tokens' places in each store."""
        stores = {n: self.stores[n][side] for n in lines if side < len(self.stores[n])}
        starts = []
        ends = []
        for dataset, own_lines in lines.items():
            if dataset in stores:
                starts.append(stores[dataset].offsets[own_lines])
                ends.append(stores[dataset].offsets[own_lines + 1])
            else:  # a single sentence has a target of length 0
                starts.append(np.zeros_like(own_lines))
                ends.append(starts[-1])
        lengths = np.concatenate(ends) - np.concatenate(starts)

        # A batch may have a hundred datasets, so the places of all are found at once, and then cut.
        all_places = spans(np.concatenate(starts), lengths)
        last_lines = np.cumsum([len(own_lines) for own_lines in lines.values()]) - 1
        bounds = pairwise([0, *lengths.cumsum()[last_lines].tolist()])
        places = {n: all_places[start:end] for n, (start, end) in zip(lines, bounds, strict=True)}
        parts = [store.tokens[places[n]] for n, store in stores.items()]
        tokens = np.concatenate(parts) if parts else np.empty(0)
        return Side.plain(tokens.astype(np.int64), lengths), places

    def _noised(
        self, x: Side, y: Side, present: Integers, firsts: Integers, random: np.random.Generator
    ) -> tuple[Side, Side]:
        """`firsts` is the first sentence of each dataset that is `present`."""
        sources = []
        targets = []
        for owner, source, target in zip(
            present, x.cut(firsts[1:]), y.cut(firsts[1:]), strict=True
        ):
            data = self.datasets[owner]
            if data.noise:
                editor = self.editor(data.lexicon)
                source, target = noised(data.noise, editor, source, target, data.languages, random)
            sources.append(source)
            targets.append(target)
        return Side.joined(sources), Side.joined(targets)

    def _with_sampled_subwords(
        self, x: Side, y: Side, owners: Integers, random: np.random.Generator
    ) -> tuple[Side, Side]:
        """A sentence that is its own target stays as it is, since its two copies must agree."""
        is_allowed = np.array([data.parallel or len(data.languages) == 1 for data in self.datasets])
        source_dropout, target_dropout = self._dropouts
        x = source_dropout(x, is_allowed[owners], random)
        y = target_dropout(y, is_allowed[owners], random)
        return x, y

    def batch(self, numbers: Integers, seed: Sequence[int] = (0,)) -> Batch:
        """These examples, in ascending order. `seed` decides their noise."""
        random = np.random.default_rng(seed)
        numbers = np.sort(numbers)
        owners = self._owners(numbers)
        present, firsts = np.unique(owners, return_index=True)
        lines_of_each = np.split(numbers - self.starts[owners], firsts[1:])
        lines = dict(zip(present.tolist(), lines_of_each, strict=True))
        x, source_places = self._read(SOURCE, lines)
        y, target_places = self._read(TARGET, lines)
        if self.subword_dropout:
            x, y = self._with_sampled_subwords(x, y, owners, random)
        new_tags: dict[int, str] = {}
        for switch in self.switchers:
            x, retagged = switch(x, owners, random)
            new_tags |= retagged
        if self.noisy:
            x, y = self._noised(x, y, present, firsts, random)
        languages = [self.datasets[owner].languages for owner in owners.tolist()]
        origins = [(n, [source_places[n], target_places[n]]) for n in lines]
        return self._batch(x, y, languages, origins, new_tags)

    def heaviest(self, tokens: int) -> Batch:
        """A made-up batch that needs at least the memory of any real one within this budget."""
        length = max(side.longest for sides in self.stores for side in sides)
        count = max(1, math.ceil(tokens / length))
        if self.switchers or self.noisy:
            count += count // 4  # substitution lengthens sources
        count += math.ceil(2 * self.subword_dropout * count)  # a part may be cut again
        # A real pair is the heaviest example, since a teacher reads both its sides.
        heaviest = max(self.datasets, key=lambda data: (data.parallel, len(data.languages)))
        sentence = np.append(np.full(length - 1, UNK), EOS)
        ids = np.tile(sentence, count)
        x = replace(Side.plain(ids, np.full(count, length)), scored=ids == UNK)
        has_target = len(heaviest.languages) == 2
        y = x if has_target else Side.plain(ids[:0], np.zeros_like(x.lengths))
        places = [np.zeros_like(ids) for _ in heaviest.languages]
        return self._batch(x, y, [heaviest.languages] * count, origins=[(0, places)], new_tags={})
