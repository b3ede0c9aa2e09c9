"""From sentences to a model's translations of them as they stand, in batches of like length."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch

from pbdmt.batching.examples import pack
from pbdmt.batching.order import cut
from pbdmt.corpus.subwords.vocabulary import EOS, Vocabulary
from pbdmt.corpus.text import chunks
from pbdmt.decoding.beam import beam_search
from pbdmt.decoding.ctc import ctc_best_path
from pbdmt.decoding.hypothesis import Hypothesis
from pbdmt.decoding.incremental import IncrementalDecoder
from pbdmt.decoding.mask_predict import mask_predict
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


class Scored(NamedTuple):
    text: str
    score: float
    """The mean log-probability of its tokens. An empty text has 0."""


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


class Search:
    def __init__(self, model: Model) -> None:
        self.model = model
        special_tokens = 2 if model.config.language_tags else 1  # the end mark, and any tag
        self._max_subwords = model.config.network.max_positions - special_tokens

    def of_text(
        self, lines: Iterable[str], source: str, target: str, settings: Decoding
    ) -> list[Scored]:
        translations = []
        for chunk in chunks(lines, LINES_SORTED_TOGETHER):
            parts_by_line = [list(self._encode_in_parts(line, source)) for line in chunk]
            outputs = iter(self.of_ids([*chain(*parts_by_line)], source, target, settings))
            for parts in parts_by_line:
                found = list(islice(outputs, len(parts)))
                text = self.model.target.decode(chain(*(each.tokens for each in found)), target)
                translations.append(Scored(text, fmean([each.score for each in found] or [0])))
        return translations

    def _encode_in_parts(self, line: str, language: str) -> Iterator[list[int]]:
        """Yield a line's ids: in several parts if it is too long, and not at all if it is blank."""
        ids = self.model.source.encode(line, language)[:-1]  # without the end mark
        start = 0
        while len(ids) - start > self._max_subwords:
            stop = _best_cut(ids, start, start + self._max_subwords, self.model.source)
            yield [*ids[start:stop], EOS]
            start = stop
        if ids:
            yield [*ids[start:], EOS]

    @torch.inference_mode()
    def of_ids(
        self, sentences: Sequence[list[int]], source: str, target: str, settings: Decoding
    ) -> list[Hypothesis]:
        """Translate in batches of like length, and return the outputs in the order given."""
        lengths = np.array([len(ids) for ids in sentences], dtype=np.int64)
        by_length = lengths.argsort(kind="stable")
        outputs: dict[int, Hypothesis] = {}
        for span in cut(lengths[by_length], max(1, BATCH_TOKENS // settings.beam)):
            indices = by_length[span]
            tokens = np.concatenate([sentences[index] for index in indices], dtype=np.int64)
            batch = pack(self.model, 0, tokens, lengths[indices], [source] * len(indices))
            # Only a batch with markers may write any, so marked sentences must come alone.
            has_markers = bool(np.isin(tokens, self.model.source.markers).any())
            found = self._search(batch, target, settings, has_markers=has_markers)
            outputs.update(zip(indices.tolist(), found, strict=True))
        return [outputs[index] for index in range(len(sentences))]

    def _search(
        self, batch: Packed, target: str, settings: Decoding, *, has_markers: bool
    ) -> list[Hypothesis]:
        model = self.model
        tag = model.tag(model.target, target) if model.config.language_tags else None
        if model.config.decodes_by == "ctc":
            return ctc_best_path(model, batch)
        if model.config.decodes_by == "mask_predict":
            return mask_predict(model, batch, tag, settings)
        limits = MAX_LENGTH_RATIO * batch.layout.lengths + MAX_LENGTH_MARGIN
        limits = limits.clamp(max=self._max_subwords).to(model.device)
        decoder = IncrementalDecoder(model.translator, batch)
        banned = model.target.reserved + (() if has_markers else model.target.markers)
        if tag is not None and model.config.network.tags == "last":
            outputs = beam_search(decoder, limits, settings, banned, start=tag)
        else:
            outputs = beam_search(decoder, limits, settings, banned, tag)
        if model.config.network.right_to_left:
            return [Hypothesis(ids[::-1], score) for ids, score in outputs]
        return outputs
