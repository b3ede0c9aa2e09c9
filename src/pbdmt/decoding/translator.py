"""Raw text in, raw text out, line for line."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Literal

import numpy as np
import torch

from pbdmt.batching.examples import pack
from pbdmt.batching.order import cut
from pbdmt.corpus.languages import among
from pbdmt.corpus.subwords.vocabulary import EOS, UNK, Vocabulary
from pbdmt.corpus.text import chunks
from pbdmt.corpus.writing_systems import join_sentences
from pbdmt.decoding.beam import beam_search
from pbdmt.decoding.ctc import ctc_best_path
from pbdmt.decoding.incremental import IncrementalDecoder
from pbdmt.decoding.mask_predict import mask_predict
from pbdmt.decoding.segments import segments
from pbdmt.errors import PbdmtError, listed, unknown
from pbdmt.hardware import best_device
from pbdmt.networks.packing import Packed
from pbdmt.networks.stored import Model
from pbdmt.study.base import reverse, sides
from pbdmt.study.model_settings import Decoding

log = logging.getLogger(__name__)

BATCH_TOKENS = 8192
"""The most source tokens in a batch, times the beam."""
LINES_SORTED_TOGETHER = 4096
"""So many lines are read at a time, and sorted by length into batches."""
MAX_LENGTH_RATIO = 2
MAX_LENGTH_MARGIN = 10
"""A translation has at most the ratio times its source's tokens, and this margin."""

Side = Literal["source", "target"]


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


class Translator:
    """A trained translation model. Make one with `Translator.load`."""

    def __init__(self, model: Model) -> None:
        self._model = model
        special_tokens = 2 if model.config.language_tags else 1  # the end mark, and any tag
        self._max_subwords = model.config.network.max_positions - special_tokens

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Translator":
        """Open a model's folder, on a GPU if there is one."""
        model = Model.load(Path(path), best_device())
        if model.config.decodes_by is None:
            raise PbdmtError(f"{path} is a language model, which cannot translate. Choose another.")
        if not model.config.directions:
            raise PbdmtError(
                f"{path} is only pretrained. Choose a model that was finetuned from it."
            )
        return cls(model)

    def translate(
        self,
        lines: Iterable[str],
        *,
        source: str | None = None,
        target: str | None = None,
        beam: int | None = None,
        length_penalty: float | None = None,
        iterations: int | None = None,
        split: bool = True,
    ) -> list[str]:
        """Return one translation for each line, in order. A blank line gives an empty one.

        `source` and `target` are language codes; a model with one direction needs neither.
        They and the search are by default those that the model was scored with.
        A Mask-Predict model tries `beam` lengths, in `iterations` passes. With `split`, a line's
        sentences are translated one by one.
        """
        if isinstance(lines, str):
            raise PbdmtError("translate takes a list of lines, not one string: pass [text].")
        asked = {"beam": beam, "length_penalty": length_penalty, "iterations": iterations}
        settings = self._model.decoding.with_changes(
            {name: value for name, value in asked.items() if value is not None}
        )
        source, target = self._direction(source, target)
        is_known = cache(partial(self._knows_character, source))
        translations = []
        unknown_characters = Counter[str]()
        for chunk in chunks(lines, LINES_SORTED_TOGETHER):
            segmented = [list(segments(line, source, is_known, split=split)) for line in chunk]
            sentences = [segment.sentence for segment in chain(*segmented)]
            unknown_characters.update(c for c in "".join(sentences) if not is_known(c))
            outputs = iter(self.translate_segments(sentences, source, target, settings))
            for line in segmented:
                translated = [segment.before + next(outputs) + segment.after for segment in line]
                translations.append(join_sentences(translated))
        if unknown_characters:
            log.warning(
                "Warning: the model lacks %d of the characters that it was given, and may have "
                "left them out: %s",
                unknown_characters.total(),
                listed(unknown_characters),
            )
        return translations

    def translate_segments(
        self, lines: Iterable[str], source: str, target: str, settings: Decoding
    ) -> list[str]:
        """Translate each line as it stands, as is right for test sets and training text."""
        source = self._language("source", source)
        target = self._language("target", target)
        translations = []
        for chunk in chunks(lines, LINES_SORTED_TOGETHER):
            parts_by_line = [list(self._encode_in_parts(line, source)) for line in chunk]
            outputs = iter(self._translate_ids([*chain(*parts_by_line)], source, target, settings))
            for parts in parts_by_line:
                ids = list(chain(*islice(outputs, len(parts))))
                translations.append(self._model.target.decode(ids, target))
        return translations

    def _knows_character(self, language: str, character: str) -> bool:
        vocabulary = self._model.source
        if character in vocabulary.characters:
            return True
        # Moses writes some characters as entities, and an imported model may normalise others.
        return UNK not in vocabulary.encode(character, language)

    def _known_languages(self, side: Side) -> set[str]:
        config = self._model.config
        if config.language_tags and len(config.directions) > 1:
            # Any language with a tag may go with any other, seen together or not.
            vocabulary = self._model.source if side == "source" else self._model.target
            return set(vocabulary.languages)
        pairs = [sides(direction) for direction in config.directions]
        return {source if side == "source" else target for source, target in pairs}

    def _direction(self, source: str | None, target: str | None) -> tuple[str, str]:
        """One language of the direction that it was scored in implies the other."""
        as_scored = self._model.as_scored
        if as_scored and as_scored.direction:
            for usual in (sides(as_scored.direction), sides(reverse(as_scored.direction))):
                fits = [
                    not asked or among(asked, [code])
                    for asked, code in zip((source, target), usual, strict=True)
                ]
                if all(fits) and "-".join(usual) in self._model.config.directions:
                    return usual
        return self._language("source", source), self._language("target", target)

    def _language(self, side: Side, asked: str | None) -> str:
        """Return the model's code for the language that was asked for, or for its only one."""
        known = self._known_languages(side)
        if asked is None:
            if len(known) > 1:
                raise PbdmtError(f"name the {side} language, one of: {', '.join(sorted(known))}.")
            return known.pop()
        language = among(asked, known)
        if not language:
            raise unknown(f"{side} language", asked, known)
        return language

    def _encode_in_parts(self, line: str, language: str) -> Iterator[list[int]]:
        """Yield a line's ids: in several parts if it is too long, and not at all if it is blank."""
        ids = self._model.source.encode(line, language)[:-1]  # without the end mark
        start = 0
        while len(ids) - start > self._max_subwords:
            stop = _best_cut(ids, start, start + self._max_subwords, self._model.source)
            yield [*ids[start:stop], EOS]
            start = stop
        if ids:
            yield [*ids[start:], EOS]

    @torch.inference_mode()
    def _translate_ids(
        self, sentences: Sequence[list[int]], source: str, target: str, settings: Decoding
    ) -> list[list[int]]:
        """Translate in batches of like length, and return the outputs in the order given."""
        lengths = np.array([len(ids) for ids in sentences], dtype=np.int64)
        by_length = lengths.argsort(kind="stable")
        outputs: list[list[int]] = [[] for _ in sentences]
        for span in cut(lengths[by_length], max(1, BATCH_TOKENS // settings.beam)):
            indices = by_length[span]
            tokens = np.concatenate([sentences[index] for index in indices], dtype=np.int64)
            batch = pack(self._model, 0, tokens, lengths[indices], [source] * len(indices))
            for index, ids in zip(indices, self._search(batch, target, settings), strict=True):
                outputs[index] = ids
        return outputs

    def _search(self, batch: Packed, target: str, settings: Decoding) -> list[list[int]]:
        model = self._model
        tag = model.tag(model.target, target) if model.config.language_tags else None
        if model.config.decodes_by == "ctc":
            return ctc_best_path(model, batch)
        if model.config.decodes_by == "mask_predict":
            return mask_predict(model, batch, tag, settings)
        limits = MAX_LENGTH_RATIO * batch.layout.lengths + MAX_LENGTH_MARGIN
        limits = limits.clamp(max=self._max_subwords).to(model.device)
        decoder = IncrementalDecoder(model.translator, batch)
        banned = model.target.reserved
        if tag is not None and model.config.network.tags == "last":
            outputs = beam_search(decoder, limits, settings, banned, start=tag)
        else:
            outputs = beam_search(decoder, limits, settings, banned, tag)
        if model.config.network.right_to_left:
            return [ids[::-1] for ids in outputs]
        return outputs
