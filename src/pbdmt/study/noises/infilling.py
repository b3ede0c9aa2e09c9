"""The settings of mBART's noise."""

from typing import Literal

from pydantic import Field, PositiveFloat

from pbdmt.study.noises.base import Noise


class Infilling(Noise):
    """mBART's noise: spans of words shrink to one mask each, and all the text is to be written."""

    runs = "pbdmt.batching.infilling:infill"
    scored_share = 1.0

    kind: Literal["infilling"] = "infilling"
    ratio: float = Field(default=0.35, gt=0, le=1)
    """The share of words that go."""
    mean_span: PositiveFloat = 3.5
    """The mean of the Poisson distribution of their spans' lengths."""
    permute: bool = True
    """Shuffle the sentences of a line that has several."""
