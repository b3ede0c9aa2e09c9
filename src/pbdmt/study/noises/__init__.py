"""The settings of each pretraining noise. The functions themselves are in `pbdmt.batching`."""

from typing import TYPE_CHECKING

from pbdmt.study.base import any_of, declared_kinds
from pbdmt.study.noises.base import Noise

KINDS = declared_kinds(__name__, Noise)

if TYPE_CHECKING:
    AnyNoise = Noise
else:
    AnyNoise = any_of(KINDS)
