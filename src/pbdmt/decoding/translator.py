"""Raw text in, raw text out, line for line."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from pbdmt.batching.examples import SOURCE, TARGET
from pbdmt.corpus.languages import among
from pbdmt.corpus.text import chunks
from pbdmt.decoding.ensemble import languages_of, load_members
from pbdmt.decoding.lines import translate_lines
from pbdmt.decoding.protected import Glossary
from pbdmt.decoding.search import LINES_SORTED_TOGETHER, Search, alternatives
from pbdmt.decoding.segments import cells
from pbdmt.decoding.sentences import SentenceTranslator, Translation
from pbdmt.errors import PbdmtError, listed, unknown
from pbdmt.files.versioned import read_json
from pbdmt.networks.stored import Model
from pbdmt.study.base import reverse, sides
from pbdmt.study.model_settings import MOST_HYPOTHESES, Decoding

log = logging.getLogger(__name__)

BEAM_THRESHOLD = 2.0
"""It cost no BLEU to speak of on the development sets of six models. See docs/speed.md."""

_OF_BEAM_SEARCH = {"beam", "length_penalty", "iterations"}
_OF_SAMPLING = {"top_k", "temperature", "seed"}


def _settings_for(usual: Decoding, asked: Mapping[str, Any], nbest: int | None) -> Decoding:
    """Return a model's usual search with a caller's changes, none of which may be in vain."""
    asked = {name: value for name, value in asked.items() if value is not None}
    if asked.keys() & {"sample", *_OF_BEAM_SEARCH}:
        usual = usual.with_changes(mbr=0, sample=False)
    settings = usual.with_changes(asked)
    for name in sorted(asked.keys() & (_OF_BEAM_SEARCH if settings.draws else _OF_SAMPLING)):
        cause = "has no effect on" if settings.draws else "is only for"
        raise PbdmtError(f"{name} {cause} sampling and mbr.")
    if nbest is None:
        return settings
    if not 1 <= nbest <= MOST_HYPOTHESES:
        raise PbdmtError(f"nbest must be from 1 to {MOST_HYPOTHESES}, not {nbest}.")
    for name in ("beam", "mbr"):
        if 0 < asked.get(name, nbest) < nbest:
            raise PbdmtError(f"nbest is {nbest}, which is more than {name} {asked[name]} can give.")
    return settings.with_changes(
        beam=max(settings.beam, nbest), mbr=settings.mbr and max(settings.mbr, nbest)
    )


def _pruned(settings: Decoding) -> Decoding:
    """A wide beam, or a penalty that favours length, wants the hypotheses that pruning drops."""
    if settings.beam_threshold or settings.beam > Decoding().beam or settings.length_penalty > 1:
        return settings
    return settings.with_changes(beam_threshold=BEAM_THRESHOLD)


def _require_list(lines: Iterable[str]) -> None:
    if isinstance(lines, str):
        raise PbdmtError("this takes a list of lines, not one string: pass [text].")


class Translator:
    """A trained translation model, or an ensemble of them. Make one with `Translator.load`."""

    def __init__(self, *models: Model, low_score: float | None = None, exact: bool = False) -> None:
        self._models = models
        self._exact = exact
        self._search = Search(*models, exact=exact)
        self._in_direction = cache(partial(SentenceTranslator, self._search, low_score))
        self._glossary = Glossary({})

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], *more: str | os.PathLike[str], exact: bool = False
    ) -> "Translator":
        """Open a model's folder, on a GPU if there is one. Several decode as an ensemble.

        With `exact`, the search is fairseq's in fp32, and not the faster one.
        """
        models = load_members(map(Path, (path, *more)))
        metrics = Path(path, "metrics.json")
        low_score = read_json(metrics)["dev"].get("low_score") if metrics.exists() else None
        return cls(*models, low_score=low_score, exact=exact)

    def translate(self, lines: Iterable[str], **options: Any) -> list[str]:
        """Return one translation for each line. It takes the options of `translate_in_detail`."""
        if "nbest" in options:
            raise PbdmtError("translate gives one text a line. For nbest, use translate_in_detail.")
        return [each.translation for each in self.translate_in_detail(lines, **options)]

    def translate_in_detail(
        self,
        lines: Iterable[str],
        *,
        source: str | None = None,
        target: str | None = None,
        nbest: int | None = None,
        split: bool = True,
        glossary: Mapping[str, str] | None = None,
        as_is: bool = False,
        **search: Any,
    ) -> list[Translation]:
        """Return each line's translation, score and flags, in order. A blank line stays blank.

        `source` and `target` are language codes. `search` takes the keys of a study's `decoding`,
        such as `beam`, `length_penalty`, `sample` and `mbr`. All are by default those that the
        model was scored with. With `nbest`, each line has up to so many `alternatives`.
        With `split`, a line's sentences are translated one by one. `glossary` has the translations
        of terms. With `as_is`, each line goes to the network unchanged, as a test set's does.
        """
        _require_list(lines)
        settings = _settings_for(self._models[0].decoding, search, nbest)
        if settings.draws:  # now, and not only with the first line
            self._search.require_left_to_right("sample")
        if not (self._exact or as_is or nbest):
            settings = _pruned(settings)
        source, target = self.direction(source, target)
        if as_is and glossary:
            raise PbdmtError("a line that is translated as it is can take no glossary.")
        if self._glossary.terms != (glossary or {}):  # a command calls again for each batch
            self._glossary = Glossary(glossary or {})
        translator = self._in_direction(source, target)
        translations: list[Translation] = []
        lacking = Counter[str]()
        translate = partial(
            translator,
            settings=settings,
            nbest=nbest or 1,
            glossary=self._glossary,
            lacking=lacking,
        )
        for chunk in chunks(lines, LINES_SORTED_TOGETHER):
            if as_is:
                lists = translator.as_they_are(chunk, settings, nbest or 1)
            else:
                laid_out = [
                    list(cells(line, source, translator.source, split=split)) for line in chunk
                ]
                lists = translate_lines(laid_out, translate)
            translations += (
                ranked[0]._replace(alternatives=alternatives(ranked, settings) if nbest else ())
                for ranked in lists
            )
        if lacking:
            log.warning(
                "Warning: the model lacks %d of the characters that it was given, and may have "
                "left them out: %s",
                lacking.total(),
                listed(lacking),
            )
        return translations

    def score(
        self,
        lines: Iterable[str],
        translations: Iterable[str],
        *,
        source: str | None = None,
        target: str | None = None,
    ) -> list[float]:
        """Return the mean log-probability of each translation's tokens. Both are taken as is."""
        _require_list(lines)
        _require_list(translations)
        lines, translations = list(lines), list(translations)
        if len(lines) != len(translations):
            raise PbdmtError(f"there are {len(lines)} lines, and {len(translations)} translations.")
        pairs = zip(lines, translations, strict=True)
        return self._search.scores(pairs, *self.direction(source, target))

    def translate_segments(
        self, lines: Iterable[str], source: str, target: str, settings: Decoding
    ) -> list[str]:
        """Translate each line as it stands, as is right for test sets and training text."""
        languages = self._language(SOURCE, source), self._language(TARGET, target)
        return [best.text for (best,) in self._search.of_text(lines, *languages, settings)]

    def direction(self, source: str | None, target: str | None) -> tuple[str, str]:
        """Return the model's codes. One language of the direction it was scored in implies both."""
        scored = self._models[0].usual_direction
        for usual in (scored, reverse(scored)) if scored else ():
            fits = [
                not asked or among(asked, [code])
                for asked, code in zip((source, target), sides(usual), strict=True)
            ]
            if all(fits) and all(usual in model.config.directions for model in self._models):
                return sides(usual)
        return self._language(SOURCE, source), self._language(TARGET, target)

    def _language(self, side: int, asked: str | None) -> str:
        """Return the model's code for the language that was asked for, or for its only one."""
        known = set.intersection(*(languages_of(model, side) for model in self._models))
        name = "source" if side == SOURCE else "target"
        if asked is None:
            if len(known) > 1:
                raise PbdmtError(f"name the {name} language, one of: {', '.join(sorted(known))}.")
            return known.pop()
        language = among(asked, known)
        if not language:
            raise unknown(f"{name} language", asked, known)
        return language
