"""Languages as people write them: EN, eng, English or Englisch for en, and pt-BR for pt_BR."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from langcodes import Language, find

from pbdmt.errors import PbdmtError

_TAG = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?", re.IGNORECASE)
"""A code, perhaps with a script and a region, in any case: zh-hant-tw."""
_CASED_TAG = r"[A-Za-z]{2,3}(?:[-_][A-Z][a-z]{3})?(?:[-_](?:[A-Z]{2}|\d{3}))?"
"""The same in its proper case, by which a pair such as pt-BR-en can be cut in two."""
_NAME = re.compile(r"(?P<language>[^().!?,;:\d]{4,39}?) *(?:\((?P<variety>[^()]*)\))?")
"""A language's name, perhaps with its variety: Chinese (Traditional)."""


class Tag(NamedTuple):
    code: str
    """The shortest code in ISO 639. An unknown code stands for itself."""
    script: str | None = None
    region: str | None = None

    def __str__(self) -> str:
        """Leave the script out where the language has no other: eng_Latn is en."""
        script = Language.make(self.code, script=self.script).simplify_script().script
        return "_".join(part for part in (self.code, script, self.region) if part)

    @property
    def implied_script(self) -> str | None:
        """The script that the tag states or its region uses: Hant for zh-TW, but None for zh."""
        if not self.script and not self.region:
            return None
        return Language.make(self.code, script=self.script, territory=self.region).maximize().script

    def contradicts(self, other: "Tag") -> bool:
        """Tell whether the two differ in anything that both state."""
        scripts = {self.implied_script, other.implied_script} - {None}
        regions = {self.region, other.region} - {None}
        return self.code != other.code or len(scripts) > 1 or len(regions) > 1


@cache
def _shortest_code(written: str) -> str | None:
    """Return the code of two letters, or else of three, for an ISO 639 code or English name."""
    from iso639 import Lang, is_language  # slow to import

    for spelling in (written.lower(), written.title()):
        if is_language(spelling):
            language = Lang(spelling)
            return language.pt1 or language.pt3 or None
    return None


def _with_variety(code: str, variety: str) -> Tag:
    """Add a script or a region, which is given by its name or by a region's code."""
    if re.fullmatch("[A-Z]{2}", variety):
        return Tag(code, region=variety)
    for kind in ("script", "territory"):
        try:
            named = Language.find_name(kind, variety)
        except LookupError:
            continue
        return Tag(code, named.script, named.territory)
    return Tag(code)


@cache
def tag_of(written: str) -> Tag | None:
    """Parse a language's tag, or its name in English."""
    tag = _TAG.fullmatch(written.strip())
    if tag:
        code, script, region = tag.groups()
        return Tag(
            code=_shortest_code(code) or code.lower(),
            script=script.title() if script else None,
            region=region.upper() if region else None,
        )
    name = _NAME.fullmatch(written.strip())
    if not name:
        return None
    code = _shortest_code(name["language"])
    if not code:
        return None
    return _with_variety(code, name["variety"]) if name["variety"] else Tag(code)


@cache
def _tag_of_foreign_name(written: str) -> Tag | None:
    """Parse a language's name in any language, such as Englisch.

    Many a word is some language's name in some other, so use this only to confirm a language.
    """
    name = _NAME.fullmatch(written.strip())
    if not name:
        return None
    words = name["language"].split()
    if len(words) > 2:
        return None
    try:
        code = str(find(name["language"]))
    except LookupError:
        return None
    # The library also finds a name at the start of a phrase, such as "English breakfast".
    if " " in name["language"] and _tag_of_foreign_name(words[0]) == Tag(code):
        return None
    tag = tag_of(code)
    if tag and name["variety"]:
        return _with_variety(tag.code, name["variety"])
    return tag


def code_of(written: str) -> str | None:
    tag = tag_of(written)
    return tag.code if tag else None


def is_major(written: str) -> bool:
    """Tell whether this is a language with a code of two letters.

    Nearly any three letters are some language's code, so those are no evidence of a language.
    """
    code = code_of(written)
    return code is not None and len(code) == 2 and _shortest_code(code) == code


def _closeness(wanted: Tag, offered: Tag) -> int:
    """Rank two tags that do not conflict: 2 if the regions agree, 1 if the scripts do, else 0."""
    if wanted.region and wanted.region == offered.region:
        return 2
    if wanted.implied_script and offered.implied_script:
        return 1
    return 0


def indices_of_language(language: str, names: Sequence[str]) -> list[int]:
    """Return which names mean this language. If it has a script or a region, the closest count."""
    wanted = tag_of(language)
    if not wanted:  # a study's own variety, such as en_simple
        exact = [n for n, name in enumerate(names) if name.replace("-", "_") == language]
        return exact or indices_of_language(parse_language(language.partition("_")[0]), names)
    closeness = {}
    for index, name in enumerate(names):
        offered = tag_of(name) or _tag_of_foreign_name(name)
        if offered and not wanted.contradicts(offered):
            closeness[index] = _closeness(wanted, offered)
    best = max(closeness.values(), default=0)
    return [index for index in closeness if closeness[index] == best]


def scripts_of(names: Iterable[str]) -> set[str]:
    """Return the scripts that these names of languages state or imply."""
    tags = map(tag_of, names)
    return {tag.implied_script for tag in tags if tag and tag.implied_script}


def among(written: str, known: Iterable[str]) -> str | None:
    """Return the one of a model's or a study's languages that is meant, if just one can be."""
    codes = sorted(known)
    if written in codes:
        return written
    if not tag_of(written):
        return None
    indices = indices_of_language(written, codes)
    return codes[indices[0]] if len(indices) == 1 else None


def parse_language(written: str) -> str:
    """Return a language as studies and models spell it: en for English, and pt_BR for pt-br."""
    tag = tag_of(written)
    if not tag:
        raise PbdmtError(f"{written!r} is not a language. Give a code such as en.")
    return str(tag)


def parse_pair(written: str) -> tuple[str, str]:
    with_one_hyphen = re.fullmatch(r"([^-]+)-([^-]+)", written)
    pair = with_one_hyphen or re.fullmatch(f"({_CASED_TAG})-({_CASED_TAG})", written)
    if not pair:
        raise PbdmtError(f"{written!r} is not a pair of languages such as en-de.")
    source, target = map(parse_language, pair.groups())
    if source == target:
        raise PbdmtError(f"the pair {written} needs two different languages.")
    return source, target
