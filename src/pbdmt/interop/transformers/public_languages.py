"""Which languages a public translation model has, and what it calls them."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from langcodes import Language

from pbdmt.corpus.languages import among, is_major, parse_language, tag_of
from pbdmt.corpus.subwords.vocabulary import language_token
from pbdmt.errors import PbdmtError, listed
from pbdmt.interop.transformers.public_vocabulary import special_tokens

_TAGS = (
    re.compile(r"([a-z]{3}_[A-Z][a-z]{3})"),  # NLLB's deu_Latn
    re.compile(r"([a-z]{2})_[A-Z]{2}"),  # mBART's de_DE and en_XX, whose regions mean nothing
    re.compile(r"__([a-z]{2,3})__"),  # M2M100's __de__
    re.compile(r"<lang:(\w+)>"),  # ours, in an export
)
_REQUEST = re.compile(r">>(\w+)<<")
"""Marian's way of asking for a target language."""
_USUAL_VARIETY = {"fa": "pes", "no": "nb", "ps": "pbt", "qu": "quy", "ff": "fuv", "pt_BR": "pob"}
"""What is meant, in a model that has only the varieties of a language. OPUS made up `pob`."""
LANGUAGES_SHOWN = 300


def _our_code(written: str) -> str:
    return parse_language(written) if tag_of(written) else written


def _in_full(code: str) -> tuple[str | None, str | None]:
    """Return the macrolanguage and the likeliest script, in which `ar` and `arb_Arab` agree."""
    language = Language.get(code.replace("_", "-")).prefer_macrolanguage().maximize()
    return language.language, language.script


def _find(language: str, codes: Collection[str]) -> str | None:
    """Return the one of a model's codes that stands for this language, if any does."""
    usual = _USUAL_VARIETY.get(language)
    if language not in codes and usual and (variety := among(usual, codes)):
        return variety
    if exact := among(language, codes):
        return exact
    if not tag_of(language):
        return None
    alike = [code for code in codes if tag_of(code) and _in_full(code) == _in_full(language)]
    # Of cmn and cmn_Hans, the second says that it is what `zh` stands for.
    return max(alike, key=len, default=None)


class PublicLanguages:
    """A model tells of its languages by tags, by Marian's requests, or by Marian's settings."""

    def __init__(self, tokenizer: Any) -> None:
        self.tags: dict[str, str] = {}
        """The tokenizer's tag for each language."""
        for token in sorted(
            {*special_tokens(tokenizer), *getattr(tokenizer, "lang_token_to_id", ())}
        ):
            for pattern in _TAGS:
                if tag := pattern.fullmatch(token):
                    self.tags.setdefault(_our_code(tag[1]), token)
        self.requests: dict[str, str] = {}
        for token in getattr(tokenizer, "supported_language_codes", ()):
            if request := _REQUEST.fullmatch(token):
                self.requests.setdefault(_our_code(request[1]), token)
        self.source = self._single_language(getattr(tokenizer, "source_lang", None))
        self.target = self._single_language(getattr(tokenizer, "target_lang", None))

    @staticmethod
    def _single_language(stated: str | None) -> str | None:
        """OPUS-MT may state a group in place of a language, such as ROMANCE or gem."""
        return parse_language(stated) if stated and is_major(stated) else None

    def _of_side(self, side: str) -> Collection[str]:
        """The languages that it reads or writes. There are none if the model does not say."""
        if self.tags:
            return self.tags
        if side == "target" and self.requests:
            return self.requests
        single = self.source if side == "source" else self.target
        return [single] if single else []

    def has(self, language: str, side: str) -> bool:
        known = self._of_side(side)
        return not known or _find(language, known) is not None

    def require(self, language: str, side: str, remedy: str) -> None:
        if not self.has(language, side):
            known = listed(sorted(self._of_side(side)), most=LANGUAGES_SHOWN)
            raise PbdmtError(f"it has no {side} language {language}. {remedy} It has: {known}.")

    def our_tags(self, chosen: Iterable[str]) -> dict[str, str]:
        """Give each tag our name for it. The chosen languages keep the codes that the user gave."""
        names = {tag: language_token(code) for code, tag in self.tags.items()}
        names |= {request: request for request in self.requests.values()}
        chosen_by_code: dict[str, str] = {}
        for language in chosen:
            code = _find(language, self.tags)
            if code is None:
                continue
            if chosen_by_code.setdefault(code, language) != language:
                raise PbdmtError(f"it has one tag for {chosen_by_code[code]} and {language}.")
            names[self.tags[code]] = language_token(language)
        return names

    def request_for(self, target: str) -> str | None:
        """Return what must start each source. A new language's is learnt in finetuning."""
        if not self.requests:
            return None
        code = _find(target, self.requests)
        return self.requests[code] if code else f">>{target}<<"
