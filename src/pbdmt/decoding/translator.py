"""Raw text in, raw text out, line for line."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

from pbdmt.corpus.languages import among
from pbdmt.corpus.text import chunks
from pbdmt.decoding.lines import translate_lines
from pbdmt.decoding.protected import Glossary
from pbdmt.decoding.search import LINES_SORTED_TOGETHER, Search
from pbdmt.decoding.segments import cells
from pbdmt.decoding.sentences import SentenceTranslator, Translation
from pbdmt.errors import PbdmtError, listed, unknown
from pbdmt.files.versioned import read_json
from pbdmt.hardware import best_device
from pbdmt.networks.stored import Model
from pbdmt.study.base import reverse, sides
from pbdmt.study.model_settings import Decoding

log = logging.getLogger(__name__)

Side = Literal["source", "target"]


class Translator:
    """A trained translation model. Make one with `Translator.load`."""

    def __init__(self, model: Model, low_score: float | None = None) -> None:
        self._model = model
        self._search = Search(model)
        self._in_direction = cache(partial(SentenceTranslator, self._search, low_score))
        self._glossary = Glossary({})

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
        metrics = Path(path, "metrics.json")
        return cls(model, read_json(metrics)["dev"].get("low_score") if metrics.exists() else None)

    def translate(self, lines: Iterable[str], **options: Any) -> list[str]:
        """Return one translation for each line. It takes the options of `translate_in_detail`."""
        return [each.translation for each in self.translate_in_detail(lines, **options)]

    def translate_in_detail(
        self,
        lines: Iterable[str],
        *,
        source: str | None = None,
        target: str | None = None,
        beam: int | None = None,
        length_penalty: float | None = None,
        iterations: int | None = None,
        split: bool = True,
        glossary: Mapping[str, str] | None = None,
        as_is: bool = False,
    ) -> list[Translation]:
        """Return each line's translation, score and flags, in order. A blank line stays blank.

        `source` and `target` are language codes. They and the search are by default those that the
        model was scored with. A Mask-Predict model tries `beam` lengths, in `iterations` passes.
        With `split`, a line's sentences are translated one by one. `glossary` has the translations
        of terms. With `as_is`, each line goes to the network unchanged, as a test set's does.
        """
        if isinstance(lines, str):
            raise PbdmtError("translate takes a list of lines, not one string: pass [text].")
        asked = {"beam": beam, "length_penalty": length_penalty, "iterations": iterations}
        settings = self._model.decoding.with_changes(
            {name: value for name, value in asked.items() if value is not None}
        )
        source, target = self.direction(source, target)
        if as_is and glossary:
            raise PbdmtError("a line that is translated as it is can take no glossary.")
        if self._glossary.terms != (glossary or {}):  # a command calls again for each batch
            self._glossary = Glossary(glossary or {})
        translator = self._in_direction(source, target)
        translations: list[Translation] = []
        lacking = Counter[str]()
        translate = partial(translator, settings=settings, glossary=self._glossary, lacking=lacking)
        for chunk in chunks(lines, LINES_SORTED_TOGETHER):
            if as_is:
                translations += translator.as_they_are(chunk, settings)
            else:
                laid_out = [
                    list(cells(line, source, translator.source, split=split)) for line in chunk
                ]
                translations += translate_lines(laid_out, translate)
        if lacking:
            log.warning(
                "Warning: the model lacks %d of the characters that it was given, and may have "
                "left them out: %s",
                lacking.total(),
                listed(lacking),
            )
        return translations

    def translate_segments(
        self, lines: Iterable[str], source: str, target: str, settings: Decoding
    ) -> list[str]:
        """Translate each line as it stands, as is right for test sets and training text."""
        source = self._language("source", source)
        target = self._language("target", target)
        return [each.text for each in self._search.of_text(lines, source, target, settings)]

    def _known_languages(self, side: Side) -> set[str]:
        config = self._model.config
        if config.language_tags and len(config.directions) > 1:
            # Any language with a tag may go with any other, seen together or not.
            vocabulary = self._model.source if side == "source" else self._model.target
            return set(vocabulary.languages)
        pairs = [sides(direction) for direction in config.directions]
        return {source if side == "source" else target for source, target in pairs}

    def direction(self, source: str | None, target: str | None) -> tuple[str, str]:
        """Return the model's codes. One language of the direction it was scored in implies both."""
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
