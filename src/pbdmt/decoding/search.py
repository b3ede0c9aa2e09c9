"""From sentences to their translations as they stand, in batches of like length."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import chain, islice
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from fastchrf import pairwise_chrf

from pbdmt.batching.examples import SOURCE, pack
from pbdmt.batching.order import cut
from pbdmt.corpus.subwords.vocabulary import EOS, Vocabulary
from pbdmt.corpus.text import chunks
from pbdmt.decoding.beam import Decoder, beam_search, forced_scores
from pbdmt.decoding.ctc import ctc_best_path
from pbdmt.decoding.hypothesis import Hypothesis
from pbdmt.decoding.incremental import EnsembleDecoder, IncrementalDecoder
from pbdmt.decoding.mask_predict import mask_predict
from pbdmt.errors import PbdmtError
from pbdmt.hardware import map_on_cores
from pbdmt.networks.packing import Packed
from pbdmt.networks.stored import Model
from pbdmt.study.model_settings import Decoding

BATCH_TOKENS = 8192
"""The most source tokens in a batch, times the beam."""
LINES_SORTED_TOGETHER = 4096
"""So many lines are read at a time, and sorted by length into batches."""
MAX_LENGTH_RATIO = 2
MAX_LENGTH_MARGIN = 10
"""A translation has at most the ratio times its source's tokens, and this margin."""

T = TypeVar("T")
Text = TypeVar("Text", bound=tuple[Any, ...])
"""A tuple that starts with a text."""
Ids = list[int]


class Scored(NamedTuple):
    text: str
    score: float
    """The mean log-probability of its tokens. An empty text has 0."""


def at_rank(ranked: Sequence[T], rank: int) -> T:
    """Return the entry of an n-best list, or its last if it is too short."""
    return ranked[min(rank, len(ranked) - 1)]


def alternatives(ranked: list[Text], settings: Decoding) -> list[Text]:
    """Keep the first of those that have one text, unless they are plain samples."""
    if settings.sample and not settings.mbr:
        return ranked
    by_text: dict[str, Text] = {}
    for each in ranked:
        by_text.setdefault(each[0], each)
    return list(by_text.values())


def by_expected_chrf(samples: list[str]) -> list[int]:
    """Rank samples by their mean chrF, with each of them in turn as the reference."""
    (chrf,) = pairwise_chrf([samples], [samples])  # [hypotheses, references]
    return sorted(range(len(samples)), key=lambda index: -fmean(chrf[index]))


def _best_cut(ids: Sequence[int], start: int, latest: int, vocabulary: Vocabulary) -> int:
    """Return where to end a part: after its last sentence, or else after its last whole word."""
    segmenter = vocabulary.segmenter
    word_ends = []
    for cut_at in range(latest, start, -1):
        before = vocabulary.tokens[ids[cut_at - 1]]
        after = vocabulary.tokens[ids[cut_at]]
        if segmenter.closes_word(before) or segmenter.opens_word(after):
            if before.endswith((".", "!", "?")):
                return cut_at
            word_ends.append(cut_at)
    return max(word_ends, default=latest)


def _in_16_bits(model: Model) -> Model:
    """fp16 has three more bits of precision than bf16, and decoding needs no wide range."""
    return replace(model, network=deepcopy(model.network).half())


class Search:
    """A model, or an ensemble of models that have the same vocabularies."""

    def __init__(self, *models: Model, exact: bool = False) -> None:
        """On a GPU it works in 16 bits, unless it is `exact`."""
        self.model = models[0]
        on_gpu = self.model.device.type == "cuda"
        self._models = [_in_16_bits(each) if on_gpu and not exact else each for each in models]
        self._max_subwords = min(
            # The end mark and any tag take positions too.
            each.config.network.max_positions - 1 - each.config.language_tags
            for each in models
        )

    def of_text(
        self, lines: Iterable[str], source: str, target: str, settings: Decoding, nbest: int = 1
    ) -> list[list[Scored]]:
        """Return up to `nbest` translations of each line, the best first."""
        translations = []
        for chunk in chunks(lines, LINES_SORTED_TOGETHER):
            parts_by_line = [list(self._encode_in_parts(line, source)) for line in chunk]
            outputs = iter(self.of_ids([*chain(*parts_by_line)], source, target, settings, nbest))
            for parts in parts_by_line:
                of_parts = list(islice(outputs, len(parts)))
                ranks = range(max(map(len, of_parts), default=1) if nbest > 1 else 1)
                by_rank = ([at_rank(part, rank) for part in of_parts] for rank in ranks)
                joined = [self._joined(found, target) for found in by_rank]
                translations.append(alternatives(joined, settings)[:nbest])
        return translations

    def _joined(self, parts: list[Hypothesis], language: str) -> Scored:
        text = self.model.target.decode(chain(*(each.tokens for each in parts)), language)
        return Scored(text, fmean([each.score for each in parts] or [0]))

    def _encode_in_parts(self, line: str, language: str) -> Iterator[Ids]:
        """Yield a line's ids: in several parts if it is too long, and not at all if it is blank."""
        ids = self.model.source.encode(line, language)[:-1]  # without the end mark
        start = 0
        while len(ids) - start > self._max_subwords:
            stop = _best_cut(ids, start, start + self._max_subwords, self.model.source)
            yield [*ids[start:stop], EOS]
            start = stop
        if ids:
            yield [*ids[start:], EOS]

    def of_ids(
        self, sentences: Sequence[Ids], source: str, target: str, settings: Decoding, nbest: int = 1
    ) -> list[list[Hypothesis]]:
        """Return each sentence's hypotheses, the best first."""
        if settings.draws:
            self.require_left_to_right("sample")
            settings = settings.with_changes(beam=settings.mbr or nbest)

        def search(indices: list[int]) -> list[list[Hypothesis]]:
            found = self._search([sentences[index] for index in indices], source, target, settings)
            return [self._by_risk(each, target) for each in found] if settings.mbr else found

        return self._in_batches(search, list(map(len, sentences)), settings.beam)

    def scores(self, pairs: Iterable[tuple[str, str]], source: str, target: str) -> list[float]:
        """Return the mean log-probability of each pair's second text, given its first."""
        self.require_left_to_right("score a given translation")
        sentences = []
        outputs = []
        for number, (line, translation) in enumerate(pairs, 1):
            sentences.append(self.model.source.encode(line, source))
            output = self.model.target.encode(translation, target)[:-1]
            outputs.append([*self._in_writing_order(output), EOS])
            if max(len(sentences[-1]) - 1, len(output)) > self._max_subwords:
                raise PbdmtError(
                    f"pair {number} is longer than the model's {self._max_subwords} subwords. "
                    "Score its sentences one by one."
                )

        def score(indices: list[int]) -> list[float]:
            decoder = self._decoder([sentences[index] for index in indices], source, target)
            return forced_scores(decoder, [outputs[index] for index in indices])

        lengths = [max(map(len, pair)) for pair in zip(sentences, outputs, strict=True)]
        return self._in_batches(score, lengths, beam=1)

    def require_left_to_right(self, action: str) -> None:
        if self.model.config.decodes_by != "beam":
            raise PbdmtError(f"a non-autoregressive model cannot {action}.")

    def _in_batches(
        self, work: Callable[[list[int]], list[T]], lengths: list[int], beam: int
    ) -> list[T]:
        """Give `work` the indices of sentences of like length. Its results get their order back."""
        by_length = np.argsort(lengths, kind="stable")
        spans = cut(np.sort(lengths), max(1, BATCH_TOKENS // beam))
        batches = [by_length[span].tolist() for span in spans]
        outputs = map_on_cores(torch.inference_mode()(work), batches, self.model.device)
        by_index = dict(zip(chain(*batches), chain(*outputs), strict=True))
        return [by_index[index] for index in range(len(lengths))]

    def _inputs(
        self, model: Model, sentences: list[Ids], source: str, target: str
    ) -> tuple[Packed, int | None]:
        """Return the batch as this model takes it, and any tag of the target's language."""
        tokens = np.concatenate(sentences, dtype=np.int64)
        lengths = np.array([len(ids) for ids in sentences], dtype=np.int64)
        batch = pack(model, SOURCE, tokens, lengths, [source] * len(sentences))
        return batch, model.tag(model.target, target) if model.config.language_tags else None

    def _decoder(self, sentences: list[Ids], source: str, target: str) -> Decoder:
        members = [
            IncrementalDecoder(model.translator, *self._inputs(model, sentences, source, target))
            for model in self._models
        ]
        return EnsembleDecoder(members) if len(members) > 1 else members[0]

    def _in_writing_order(self, ids: Ids) -> Ids:
        return ids[::-1] if self.model.config.network.right_to_left else ids

    def _search(
        self, sentences: list[Ids], source: str, target: str, settings: Decoding
    ) -> list[list[Hypothesis]]:
        model = self._models[0]
        if model.config.decodes_by == "ctc":
            return ctc_best_path(model, self._inputs(model, sentences, source, target)[0])
        if model.config.decodes_by == "mask_predict":
            return mask_predict(model, *self._inputs(model, sentences, source, target), settings)

        lengths = np.array([len(ids) for ids in sentences]) + model.config.language_tags
        limits = np.minimum(MAX_LENGTH_RATIO * lengths + MAX_LENGTH_MARGIN, self._max_subwords)
        banned = model.target.reserved
        # Only a batch with markers may write any, so marked sentences must come alone.
        if set(model.source.markers).isdisjoint(chain(*sentences)):
            banned += model.target.markers
        # A sentence's own ids seed its samples, which so depend on no other line.
        seeds = [[settings.seed, *ids] for ids in sentences if settings.draws]
        generators = [np.random.default_rng(seed) for seed in seeds]
        decoder = self._decoder(sentences, source, target)
        return [
            [Hypothesis(self._in_writing_order(ids), score) for ids, score in found]
            for found in beam_search(decoder, limits, settings, banned, generators)
        ]

    def _by_risk(self, samples: list[Hypothesis], language: str) -> list[Hypothesis]:
        texts = [self.model.target.decode(each.tokens, language) for each in samples]
        return [samples[index] for index in by_expected_chrf(texts)]
