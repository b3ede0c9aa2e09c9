"""The settings of CeMAT's noise."""

from typing import Annotated, Literal

from pydantic import AfterValidator

from pbdmt.study.base import Share
from pbdmt.study.noises.base import Noise


def _ascending(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError("give the lower end first.")
    return ends


Between = Annotated[tuple[Share, Share], AfterValidator(_ascending)]


class DualMasking(Noise):
    """CeMAT's noise. Each sentence draws its own rates, evenly between the two ends given."""

    runs = "pbdmt.batching.dual_masking:mask_dually"
    # CeMAT's decoder reads both sides of a mask. A shifted one reads only the left, as a control.
    decoder_inputs = ("masked", "shifted")

    kind: Literal["dual_masking"] = "dual_masking"
    aligned: bool = True
    """Aligned code-switching and masking (ACM): a source word is replaced by a translation, and
    the target word that it is aligned with is masked."""
    pair_switching: Share = 0.15
    """The most words of a pair's source that ACM picks, as a share."""
    monolingual_switching: Between = (0.25, 0.35)
    """ACM's chance for each dictionary word of a single sentence."""
    source: Between = (0.1, 0.2)
    """The share of a pair's source that is then masked."""
    target: Between = (0.2, 0.5)
    """The share of a pair's target that is then masked."""
    monolingual: Between = (0.3, 0.4)
    """The share of a single sentence that is then masked, on both sides."""
    dynamic: bool = True
    """Dynamic masking (DM). Without it, `fixed` stands for those three ranges."""
    fixed: Share = 0.35
    """The share without DM. The talk does not say which it used."""
    encoder_mask: bool = True
    """Mask the source too."""

    @property
    def switches_words(self) -> bool:
        return self.aligned
