"""Raw text in, raw text out, line for line."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from pbdmt.batching.order import cut
from pbdmt.corpus.text import chunks
from pbdmt.corpus.vocabulary import EOS
from pbdmt.decoding.beam import beam_search
from pbdmt.decoding.incremental import IncrementalDecoder
from pbdmt.errors import PbdmtError, unknown
from pbdmt.hardware import best_device
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.packing import Packed
from pbdmt.networks.stored import Model
from pbdmt.study.base import sides
from pbdmt.study.recipes import Decoding

BATCH_TOKENS = 8192
"""Source tokens in a batch, times the beam."""
LINES_SORTED_TOGETHER = 4096


class Translator:
    """A trained translation model. Make one with `Translator.load`."""

    def __init__(self, model: Model) -> None:
        assert isinstance(model.network, EncoderDecoder)
        self._model, self._network = model, model.network

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Translator":
        """Open a model's folder, on a GPU if there is one."""
        model = Model.load(Path(path), best_device())
        if model.config.decodes_by is None:
            raise PbdmtError(f"{path} is a language model, which cannot translate. Choose another.")
        return cls(model)

    def translate(
        self,
        lines: Iterable[str],
        *,
        source: str | None = None,
        target: str | None = None,
        beam: int = 5,
        length_penalty: float = 1.0,
    ) -> list[str]:
        """One translation for each line, in order. A blank line gives an empty one.

        `source` and `target` are language codes; a model with one direction needs neither.
        """
        if isinstance(lines, str):
            raise PbdmtError("translate takes a list of lines, not one string: pass [text].")
        settings = Decoding.parse({"beam": beam, "length_penalty": length_penalty})
        self._check_direction(source, target)
        return [
            out
            for chunk in chunks(lines, LINES_SORTED_TOGETHER)
            for out in self._lines(chunk, settings)
        ]

    def _check_direction(self, source: str | None, target: str | None) -> None:
        directions = [sides(direction) for direction in self._model.config.directions]
        for side, (role, code) in enumerate((("source", source), ("target", target))):
            known = {direction[side] for direction in directions}
            if code is None and len(known) > 1:
                raise PbdmtError(f"name the {role} language, one of: {', '.join(sorted(known))}.")
            if code is not None and code not in known:
                raise unknown(f"{role} language", code, known)

    def _parts(self, line: str) -> Iterator[list[int]]:
        """A line's ids: nothing if it is blank, and several parts if the network cannot take it."""
        vocabulary, room = self._model.source, self._model.config.network.max_positions - 1
        ids = vocabulary.encode(line)[:-1]
        start = 0
        while len(ids) - start > room:
            # Cut after the last sentence that fits, or else before a word, or else anywhere.
            places = range(start + room, start, -1)
            words = [i for i in places if vocabulary.tokens[ids[i]].startswith("▁")]
            sentences = [
                i for i in words if vocabulary.tokens[ids[i - 1]].endswith((".", "!", "?"))
            ]
            stop = (sentences or words or places)[0]
            yield [*ids[start:stop], EOS]
            start = stop
        if ids:
            yield [*ids[start:], EOS]

    def _lines(self, lines: Sequence[str], settings: Decoding) -> list[str]:
        parts = [list(self._parts(line)) for line in lines]
        outputs = iter(self._search([part for line in parts for part in line], settings))
        return [
            self._model.target.decode([i for _ in line for i in next(outputs)]) for line in parts
        ]

    @torch.inference_mode()
    def _search(self, sources: Sequence[list[int]], settings: Decoding) -> list[list[int]]:
        lengths = np.array([len(ids) for ids in sources], dtype=np.int64)
        order = lengths.argsort(kind="stable")
        outputs: list[list[int]] = [[] for _ in sources]
        device, room = self._model.device, self._model.config.network.max_positions - 1
        for run in cut(lengths[order], max(1, BATCH_TOKENS // settings.beam)):
            batch = Packed.of([sources[i] for i in order[run]], device)
            limits = (2 * batch.layout.lengths + 10).clamp(max=room).to(device)
            decoder = IncrementalDecoder(self._network, batch)
            found = beam_search(decoder, limits, settings, self._model.target.reserved)
            for index, ids in zip(order[run], found, strict=True):
                outputs[index] = ids
        return outputs
