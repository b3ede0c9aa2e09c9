"""The settings of each training objective. The losses themselves are in `pbdmt.objectives`."""

from typing import TYPE_CHECKING

from pbdmt.study.base import any_of, declared_kinds
from pbdmt.study.objectives.base import Objective

KINDS = declared_kinds(__name__, Objective)

if TYPE_CHECKING:
    AnyObjective = Objective
else:
    AnyObjective = any_of(KINDS)
