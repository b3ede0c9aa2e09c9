"""When two sentences count as the same, for finding test sentences in training text."""

import hashlib
import unicodedata


class _LettersAndDigits(dict[int, int | None]):
    """A table for `str.translate` that keeps letters, marks and digits. It fills as it is used."""

    def __missing__(self, code_point: int) -> int | None:
        is_kept = unicodedata.category(chr(code_point))[0] in "LMN"
        return self.setdefault(code_point, code_point if is_kept else None)


# Capitals lose what tells these apart: Turkish I is the capital of the dotless i, and Greek
# capitals have no accents.
_LETTERS_AND_DIGITS = _LettersAndDigits(str.maketrans("ıάέήίόύώ", "iαεηιουω"))
_FOLDED_DOTTED_I = "i\u0307"


def matching_form(line: str) -> str:
    """Return what is left of a sentence without its case, spacing and punctuation."""
    folded = unicodedata.normalize("NFKC", line).casefold()
    return folded.replace(_FOLDED_DOTTED_I, "i").translate(_LETTERS_AND_DIGITS)


def hash64(text: str) -> int:
    """Return a 64-bit hash that, unlike Python's own, is the same in every process."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())
