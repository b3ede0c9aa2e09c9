"""What every search returns for a sentence."""

from typing import NamedTuple


class Hypothesis(NamedTuple):
    tokens: list[int]
    """Without any tag, and without the end mark."""
    score: float
    """The mean log-probability of what the model wrote."""
