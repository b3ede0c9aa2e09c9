"""The settings of MASS's and CSP's noises."""

from typing import Literal

from pydantic import Field

from pbdmt.study.noises.base import Noise


class SpanMasking(Noise):
    """MASS's noise: the encoder cannot read one span, and the decoder writes only that."""

    runs = "pbdmt.batching.one_span:mask_span"

    kind: Literal["span_masking"] = "span_masking"
    ratio: float = Field(default=0.5, gt=0, le=1)
    """The span's share of the tokens."""


class SpanSwitching(Noise):
    """CSP's noise: the encoder reads one span in other languages, and the decoder writes it."""

    runs = "pbdmt.batching.one_span:switch_span"

    kind: Literal["span_switching"] = "span_switching"
    ratio: float = Field(default=0.5, gt=0, le=1)
    """The span's share of the words."""

    @property
    def switches_words(self) -> bool:
        return True
