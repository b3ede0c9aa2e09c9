"""What a pretraining noise declares."""

from typing import TYPE_CHECKING, ClassVar, Literal

from pbdmt.study.base import Versioned


class Noise(Versioned):
    """A noise's settings. A subclass adds the field `kind`, by which a study names it."""

    runs: ClassVar[str]
    """Its function, as `module:name`. `batching/noise.py` says how that is called."""
    decoder_inputs: ClassVar[tuple[Literal["shifted", "masked"], ...]] = ("shifted",)
    """The decoders that can learn from it."""
    scored_share: ClassVar[float] = 0.5
    """About how much of the target is to be recovered, for the estimate of FLOPs."""

    if TYPE_CHECKING:
        kind: str

    @property
    def switches_words(self) -> bool:
        """Whether it needs the study's dictionaries."""
        return False
