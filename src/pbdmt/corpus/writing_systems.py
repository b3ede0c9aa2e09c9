"""What a text's script changes: how long it is, and whether spaces part its words."""

from collections import Counter
from collections.abc import Iterable

import regex

_IDEOGRAPH = regex.compile(r"\p{Han}")
_SYLLABLE = regex.compile(r"[\p{Hangul}\p{Hiragana}\p{Katakana}\p{Ethiopic}\p{Cher}\p{Cans}\p{Yi}]")
_SCRIPT_GROUPS = {
    "han": _IDEOGRAPH,
    "kana": regex.compile(r"[\p{Hiragana}\p{Katakana}]"),
    "hangul": regex.compile(r"\p{Hangul}"),
    "unspaced": regex.compile(
        r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\p{Yi}\p{Java}\p{Bali}\p{Lana}\p{Tale}]"
    ),
}
_LETTER = regex.compile(r"[\p{L}\p{M}]")
_FULL_WIDTH_END = regex.compile(r"[。！？][」』”）]*$")


def length_in_letters(text: str) -> int:
    """Estimate the letters that an alphabet would take: 3 for an ideograph, 2 for a syllable."""
    if text.isascii():
        return len(text)
    ideographs = len(_IDEOGRAPH.findall(text))
    syllables = len(_SYLLABLE.findall(text))
    others = len(text) - ideographs - syllables
    return 3 * ideographs + 2 * syllables + others


def script_shares(lines: Iterable[str]) -> dict[str, float]:
    """Return the shares of letters that are han, kana, hangul, and in other unspaced scripts."""
    characters = Counter[str]()
    for line in lines:
        characters.update(line)
    letters = [character for character in characters if _LETTER.match(character)]
    total = max(1, sum(characters[letter] for letter in letters))
    shares = {}
    for name, script in _SCRIPT_GROUPS.items():
        shares[name] = sum(characters[letter] for letter in letters if script.match(letter)) / total
    return shares


def join_sentences(sentences: Iterable[str]) -> str:
    """Join sentences with spaces, but put none after the full stop of Chinese or Japanese."""
    parts = []
    for sentence in sentences:
        parts.append(sentence)
        if sentence and not _FULL_WIDTH_END.search(sentence):
            parts.append(" ")
    return "".join(parts).rstrip(" ")
