"""Raw text in, raw text out, line for line."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch

from pbdmt.batching.examples import pack
from pbdmt.batching.order import cut
from pbdmt.corpus.languages import among
from pbdmt.corpus.text import chunks
from pbdmt.corpus.vocabulary import EOS, UNK
from pbdmt.corpus.writing_systems import join_sentences
from pbdmt.decoding.beam import beam_search
from pbdmt.decoding.incremental import IncrementalDecoder
from pbdmt.decoding.parallel import ctc_best_path, mask_predict
from pbdmt.decoding.segments import segments
from pbdmt.errors import PbdmtError, listed, unknown
from pbdmt.hardware import best_device
from pbdmt.networks.packing import Packed
from pbdmt.networks.stored import Model
from pbdmt.study.base import sides
from pbdmt.study.recipes import Decoding

log = logging.getLogger(__name__)

BATCH_TOKENS = 8192
"""Source tokens in a batch, times the beam."""
LINES_SORTED_TOGETHER = 4096


class Translator:
    """A trained translation model. Make one with `Translator.load`."""

    def __init__(self, model: Model) -> None:
        self._model = model
        # The most subwords of a sentence, beside its end mark and any tag.
        self._room = model.config.network.max_positions - 1 - model.config.language_tags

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
        beam: int = 5,
        length_penalty: float = 1.0,
        iterations: int = 10,
        split: bool = True,
    ) -> list[str]:
        """One translation for each line, in order. A blank line gives an empty one.

        `source` and `target` are language codes; a model with one direction needs neither.
        A Mask-Predict model tries `beam` lengths, in `iterations` passes. With `split`, a line's
        sentences are translated one by one.
        """
        if isinstance(lines, str):
            raise PbdmtError("translate takes a list of lines, not one string: pass [text].")
        settings = Decoding.parse(
            {"beam": beam, "length_penalty": length_penalty, "iterations": iterations}
        )
        reads, writes = self._language(0, source), self._language(1, target)
        is_known = cache(partial(self._is_known, reads))
        translations = []
        unknown_characters = Counter[str]()
        for chunk in chunks(lines, LINES_SORTED_TOGETHER):
            cut_up = [list(segments(line, reads, is_known, split=split)) for line in chunk]
            sentences = [part.sentence for line in cut_up for part in line]
            unknown_characters.update(c for c in "".join(sentences) if not is_known(c))
            outputs = iter(self.translate_segments(sentences, reads, writes, settings))
            translations += [
                join_sentences(part.before + next(outputs) + part.after for part in line)
                for line in cut_up
            ]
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
        """Each line as it stands, which is how test sets and training text are translated."""
        reads, writes = self._language(0, source), self._language(1, target)
        translations = []
        for chunk in chunks(lines, LINES_SORTED_TOGETHER):
            parts = [list(self._parts(line, reads)) for line in chunk]
            sources = [part for line in parts for part in line]
            outputs = iter(self._outputs(sources, reads, writes, settings))
            joined = ([i for _ in line for i in next(outputs)] for line in parts)
            translations += [self._model.target.decode(ids, writes) for ids in joined]
        return translations

    def _is_known(self, language: str, character: str) -> bool:
        vocabulary = self._model.source
        # Moses writes some characters as entities, and an imported model may normalise others.
        return character in vocabulary.characters or UNK not in vocabulary.encode(
            character, language
        )

    def _language(self, side: int, asked: str | None) -> str:
        config = self._model.config
        known = {sides(direction)[side] for direction in config.directions}
        if config.language_tags and len(config.directions) > 1:
            # Any language with a tag may go with any other, seen together or not.
            known = set((self._model.source, self._model.target)[side].languages)
        role = ("source language", "target language")[side]
        if asked is None and len(known) > 1:
            raise PbdmtError(f"name the {role}, one of: {', '.join(sorted(known))}.")
        if asked is None:
            return known.pop()
        if not (language := among(asked, known)):
            raise unknown(role, asked, known)
        return language

    def _parts(self, line: str, language: str) -> Iterator[list[int]]:
        """A line's ids: nothing if it is blank, and several parts if the network cannot take it."""
        vocabulary, room = self._model.source, self._room
        opens, closes = vocabulary.segmenter.opens_word, vocabulary.segmenter.closes_word
        ids, start = vocabulary.encode(line, language)[:-1], 0
        pieces = [vocabulary.tokens[i] for i in ids]
        while len(ids) - start > room:
            # Cut after the last sentence that fits, or else before a word, or else anywhere.
            places = range(start + room, start, -1)
            words = [i for i in places if closes(pieces[i - 1]) or opens(pieces[i])]
            sentences = [i for i in words if pieces[i - 1].endswith((".", "!", "?"))]
            stop = (sentences or words or places)[0]
            yield [*ids[start:stop], EOS]
            start = stop
        if ids:
            yield [*ids[start:], EOS]

    def _search(self, source: Packed, writes: str, settings: Decoding) -> list[list[int]]:
        model = self._model
        tag = model.target.tag(writes) if model.config.language_tags else None
        if model.config.decodes_by == "ctc":
            return ctc_best_path(model, source)
        if model.config.decodes_by == "mask_predict":
            return mask_predict(model, source, tag, settings)
        limits = (2 * source.layout.lengths + 10).clamp(max=self._room).to(model.device)
        decoder = IncrementalDecoder(model.translator, source)
        outputs = beam_search(decoder, limits, settings, model.target.reserved, tag)
        return [ids[::-1] for ids in outputs] if model.config.network.right_to_left else outputs

    @torch.inference_mode()
    def _outputs(
        self, sources: Sequence[list[int]], reads: str, writes: str, settings: Decoding
    ) -> list[list[int]]:
        lengths = np.array([len(ids) for ids in sources], dtype=np.int64)
        order = lengths.argsort(kind="stable")
        outputs: list[list[int]] = [[] for _ in sources]
        for run in cut(lengths[order], max(1, BATCH_TOKENS // settings.beam)):
            chosen = order[run]
            tokens = np.array([token for i in chosen for token in sources[i]], dtype=np.int64)
            batch = pack(self._model, 0, tokens, lengths[chosen], [reads] * len(chosen))
            for index, ids in zip(chosen, self._search(batch, writes, settings), strict=True):
                outputs[index] = ids
        return outputs
