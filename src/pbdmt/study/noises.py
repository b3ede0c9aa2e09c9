"""The settings of each pretraining noise. The functions themselves are in `pbdmt.batching`."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PositiveFloat

from pbdmt.study.base import Share, Versioned


def _ascending(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError("give the lower end first.")
    return ends


Between = Annotated[tuple[Share, Share], AfterValidator(_ascending)]


class Infilling(Versioned):
    """mBART's noise: spans of words shrink to one mask each, and all the text is to be written."""

    kind: Literal["infilling"] = "infilling"
    ratio: float = Field(default=0.35, gt=0, le=1)
    """The share of words that go."""
    mean_span: PositiveFloat = 3.5
    """The mean of the Poisson distribution of their spans' lengths."""
    permute: bool = True
    """Shuffle the sentences of a line that has several."""


class SpanMasking(Versioned):
    """MASS's noise: the encoder cannot read one span, and the decoder writes only that."""

    kind: Literal["span_masking"] = "span_masking"
    ratio: float = Field(default=0.5, gt=0, le=1)
    """The span's share of the tokens."""


class SpanSwitching(Versioned):
    """CSP's noise: the encoder reads one span in other languages, and the decoder writes it."""

    kind: Literal["span_switching"] = "span_switching"
    ratio: float = Field(default=0.5, gt=0, le=1)
    """The span's share of the words."""


class DualMasking(Versioned):
    """CeMAT's noise. Each sentence draws its own rates, evenly between the two ends given."""

    kind: Literal["dual_masking"] = "dual_masking"
    aligned: bool = True
    """Aligned code-switching and masking, ACM."""
    pair_switching: Share = 0.15
    """The most words of a pair's source that ACM picks, as a share."""
    monolingual_switching: Between = (0.25, 0.35)
    """ACM's chance for each dictionary word of a single sentence."""
    source: Between = (0.1, 0.2)
    """The share of a pair's source that is then masked."""
    target: Between = (0.2, 0.5)
    """The same for its target."""
    monolingual: Between = (0.3, 0.4)
    """The same for a single sentence, on both sides."""
    dynamic: bool = True
    """Dynamic masking, DM. Without it, `fixed` stands for those three."""
    fixed: Share = 0.35
    """The talk does not say which share its row without DM has."""
    encoder_mask: bool = True
    """Mask the source too."""


Noise = Annotated[
    Infilling | SpanMasking | SpanSwitching | DualMasking, Field(discriminator="kind")
]
