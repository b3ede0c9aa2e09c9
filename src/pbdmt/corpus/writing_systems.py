"""What a text's script changes: how long it is, and whether spaces part its words."""

from collections import Counter
from collections.abc import Iterable

import regex

_IDEOGRAPH = regex.compile(r"\p{Han}")
_SYLLABLE = regex.compile(r"[\p{Hangul}\p{Hiragana}\p{Katakana}\p{Ethiopic}\p{Cher}\p{Cans}\p{Yi}]")
_GROUPS = {
    "han": _IDEOGRAPH,
    "kana": regex.compile(r"[\p{Hiragana}\p{Katakana}]"),
    "hangul": regex.compile(r"\p{Hangul}"),
    "unspaced": regex.compile(
        r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\p{Yi}\p{Java}\p{Bali}\p{Lana}\p{Tale}]"
    ),
}
_LETTER = regex.compile(r"[\p{L}\p{M}]")
_ENDS_WITHOUT_SPACE = regex.compile(r"[。！？][」』”）]*$")


def length(text: str) -> int:
    """About as many letters as an alphabet would take: 3 for an ideograph, 2 for a syllable."""
    if text.isascii():
        return len(text)
    return len(text) + 2 * len(_IDEOGRAPH.findall(text)) + len(_SYLLABLE.findall(text))


def script_shares(lines: Iterable[str]) -> dict[str, float]:
    """The share of the letters that are han, kana, hangul, and of other unspaced scripts."""
    characters = Counter[str]()
    for line in lines:
        characters.update(line)
    letters = {c: count for c, count in characters.items() if _LETTER.match(c)}
    total = max(1, sum(letters.values()))
    return {
        name: sum(count for c, count in letters.items() if script.match(c)) / total
        for name, script in _GROUPS.items()
    }


def join_sentences(sentences: Iterable[str]) -> str:
    """With a space between them, but not after the full stop of Chinese or Japanese."""
    spaced = (s if _ENDS_WITHOUT_SPACE.search(s) else f"{s} " for s in sentences if s)
    return "".join(spaced).rstrip(" ")
