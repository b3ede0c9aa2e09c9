"""The settings of each training objective. The losses themselves are in `pbdmt.objectives`."""

from typing import TYPE_CHECKING

from pbdmt.study.kinds import any_of, declared_kinds
from pbdmt.study.objectives.base import Architecture, Objective
from pbdmt.study.objectives.contrastive import Contrastive
from pbdmt.study.objectives.distillation import ConfidenceDistillation, MultiDistillation
from pbdmt.study.objectives.language_models import Masking, SelfDistilledMasking
from pbdmt.study.objectives.non_autoregressive import ConditionalMasking, Ctc, LengthPrediction
from pbdmt.study.objectives.own import OwnObjective
from pbdmt.study.objectives.pbd import BidirectionalDistillation, RealTokens
from pbdmt.study.objectives.reconstruction import Reconstruction
from pbdmt.study.objectives.translation import CrossEntropy, RDrop

__all__ = [
    "KINDS",
    "AnyObjective",
    "Architecture",
    "BidirectionalDistillation",
    "ConditionalMasking",
    "ConfidenceDistillation",
    "Contrastive",
    "CrossEntropy",
    "Ctc",
    "LengthPrediction",
    "Masking",
    "MultiDistillation",
    "Objective",
    "OwnObjective",
    "RDrop",
    "RealTokens",
    "Reconstruction",
    "SelfDistilledMasking",
]

KINDS = declared_kinds(__name__, Objective)

if TYPE_CHECKING:
    AnyObjective = Objective
else:
    AnyObjective = any_of(KINDS)
