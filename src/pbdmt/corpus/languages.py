"""Languages as people write them: EN, eng, English or Englisch for en, and pt-BR for pt_BR."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from langcodes import Language, find

from pbdmt.errors import PbdmtError

_TAG = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?", re.IGNORECASE)
_CASED_TAG = r"[A-Za-z]{2,3}(?:[-_][A-Z][a-z]{3})?(?:[-_](?:[A-Z]{2}|\d{3}))?"
_NAME = re.compile(r"([^().!?,;:\d]{4,39}?) *(?:\(([^()]*)\))?")
"""A language's name, perhaps with its variety: Chinese (Traditional)."""


class Tag(NamedTuple):
    code: str
    """ISO 639's shortest. An unknown code stands for itself."""
    script: str | None = None
    region: str | None = None

    def __str__(self) -> str:
        """A script is left out where the language has no other: eng_Latn is en."""
        needed = Language.make(self.code, script=self.script).simplify_script().script
        return "_".join(part for part in (self.code, needed, self.region) if part)

    @property
    def usual_script(self) -> str | None:
        return Language.make(self.code, script=self.script, territory=self.region).maximize().script

    @property
    def implied_script(self) -> str | None:
        """zh-TW means Hant, but a bare zh may be either."""
        return self.usual_script if self.script or self.region else None

    def contradicts(self, other: "Tag") -> bool:
        scripts = {self.implied_script, other.implied_script} - {None}
        regions = {self.region, other.region} - {None}
        return self.code != other.code or len(scripts) > 1 or len(regions) > 1


@cache
def _shortest(written: str) -> str | None:
    from iso639 import Lang, is_language  # slow to import

    for form in filter(is_language, (written.lower(), written.title())):
        return Lang(form).pt1 or Lang(form).pt3 or None
    return None


def _with_variety(code: str, variety: str) -> Tag:
    """`variety` is a script or a region, by its name or its code."""
    if re.fullmatch("[A-Z]{2}", variety):
        return Tag(code, region=variety)
    for kind in ("script", "territory"):
        try:
            found = Language.find_name(kind, variety)
        except LookupError:
            continue
        return Tag(code, found.script, found.territory)
    return Tag(code)


@cache
def tag_of(written: str) -> Tag | None:
    """Of a code, or of a language's name in English."""
    if tag := _TAG.fullmatch(written.strip()):
        code, script, region = tag.groups()
        return Tag(
            _shortest(code) or code.lower(), script and script.title(), region and region.upper()
        )
    name = _NAME.fullmatch(written.strip())
    if not name or not (code := _shortest(name[1])):
        return None
    return _with_variety(code, name[2]) if name[2] else Tag(code)


@cache
def _tag_in_any_language(written: str) -> Tag | None:
    """Many a word is some language's name in some other, so this only confirms a language."""
    name = _NAME.fullmatch(written.strip())
    if not name or len(name[1].split()) > 2:
        return None
    try:
        found = find(name[1])
    except LookupError:
        return None
    if " " in name[1] and _tag_in_any_language(name[1].split()[0]) == Tag(str(found)):
        return None  # the library also finds a name at the start of a phrase
    tag = tag_of(str(found))
    return _with_variety(tag.code, name[2]) if tag and name[2] else tag


def code_of(written: str) -> str | None:
    return tag.code if (tag := tag_of(written)) else None


def is_major(written: str) -> bool:
    """Nearly any three letters are some language's code, but few languages have a code of two."""
    return len(code := code_of(written) or "") == 2 and _shortest(code) == code


def _agreement(wanted: Tag, found: Tag) -> int:
    """How much of what was asked for, beyond the language, a name confirms."""
    if wanted.region and wanted.region == found.region:
        return 2
    return 1 if wanted.implied_script and found.implied_script else 0


def naming(language: str, names: Sequence[str]) -> list[int]:
    """Which names are of this language. If it has a script or a region, the nearest count."""
    if not (wanted := tag_of(language)):  # a study's own variety, such as en_simple
        exact = [n for n, name in enumerate(names) if name.replace("-", "_") == language]
        return exact or naming(parse_language(language.partition("_")[0]), names)
    tags = [tag_of(name) or _tag_in_any_language(name) for name in names]
    fits = {
        n: _agreement(wanted, tag)
        for n, tag in enumerate(tags)
        if tag and not wanted.contradicts(tag)
    }
    return [n for n, fit in fits.items() if fit == max(fits.values())]


def scripts_of(names: Iterable[str]) -> set[str]:
    """Those that these names state or imply."""
    scripts = (tag.implied_script for name in names if (tag := tag_of(name)))
    return {script for script in scripts if script}


def among(written: str, known: Iterable[str]) -> str | None:
    """The one of a model's or a study's languages that is meant, if just one can be."""
    codes = sorted(known)
    if written in codes:
        return written
    found = naming(written, codes) if tag_of(written) else []
    return codes[found[0]] if len(found) == 1 else None


def parse_language(written: str) -> str:
    if not (tag := tag_of(written)):
        raise PbdmtError(f"{written!r} is not a language. Give a code such as en.")
    return str(tag)


def parse_pair(written: str) -> tuple[str, str]:
    found = re.fullmatch(r"([^-]+)-([^-]+)", written) or re.fullmatch(
        f"({_CASED_TAG})-({_CASED_TAG})", written
    )
    if not found:
        raise PbdmtError(f"{written!r} is not a pair of languages such as en-de.")
    source, target = map(parse_language, found.groups())
    if source == target:
        raise PbdmtError(f"the pair {written} needs two different languages.")
    return source, target
