"""Language codes as people write them: EN, eng, en-US or English for en."""

import re
from collections.abc import Sequence
from functools import cache

from pbdmt.errors import PbdmtError

_TAG = re.compile(r"([a-z]{2,3})((?:[-_](?:[a-z]{4}|[a-z]{2}|\d{3}))*)", re.IGNORECASE)
_CASED_TAG = r"[A-Za-z]{2,3}(?:[-_][A-Z][a-z]{3})?(?:[-_](?:[A-Z]{2}|\d{3}))?"


@cache
def _shortest(written: str) -> str | None:
    from iso639 import Lang, is_language  # slow to import

    for form in filter(is_language, (written.lower(), written.title())):
        return Lang(form).pt1 or Lang(form).pt3 or None
    return None


def code_of(written: str) -> str | None:
    """ISO 639's shortest code for a code or an English name. An unknown code stands for itself."""
    if tag := _TAG.fullmatch(written := written.strip()):
        return _shortest(tag[1]) or tag[1].lower()
    return _shortest(re.sub(r" *\([^()]*\)$", "", written)) if len(written) < 40 else None


def is_major(written: str) -> bool:
    """Nearly any three letters are some language's code, but few languages have a code of two."""
    return len(code := code_of(written) or "") == 2 and _shortest(code) == code


def naming(language: str, names: Sequence[str]) -> list[int]:
    """Which names are of this language. One with its region too beats the rest."""
    exact = [
        n for n, name in enumerate(names) if name.lower().replace("-", "_") == language.lower()
    ]
    found = [n for n, name in enumerate(names) if code_of(name) == code_of(language)]
    return exact if exact and "_" in language else found


def parse_language(written: str) -> str:
    if not (code := code_of(written)):
        raise PbdmtError(f"{written!r} is not a language. Give a code such as en.")
    return code


def parse_pair(written: str) -> tuple[str, str]:
    """Regions and scripts are dropped, unless they alone tell the two apart."""
    found = re.fullmatch(r"([^-]+)-([^-]+)", written) or re.fullmatch(
        f"({_CASED_TAG})-({_CASED_TAG})", written
    )
    if not found:
        raise PbdmtError(f"{written!r} is not a pair of languages such as en-de.")
    source, target = map(parse_language, found.groups())
    if source == target:
        source, target = ("_".join([source, *re.split("[-_]", tag)[1:2]]) for tag in found.groups())
    if source.lower() == target.lower():
        raise PbdmtError(f"the pair {written} needs two different languages.")
    return source, target
