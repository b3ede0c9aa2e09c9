"""What a file in `experiments/tables` says about its table."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from pbdmt.experiments.named_specs import Specs
from pbdmt.study.table_settings import TableSettings
from pbdmt.study.tables import Table

SettingsT = TypeVar("SettingsT", bound=TableSettings)


@dataclass(frozen=True, kw_only=True)
class TableDeclaration(Generic[SettingsT]):
    summary: str
    """The sentence that the settings reference shows for the table."""
    settings: type[SettingsT]
    """What a study may say under `tables.<name>`."""
    build: Callable[[Specs, SettingsT, str], Table]
    """Given the specs so far, the settings and the table's name, it adds the specs that the rows
    need and returns the table."""
    place: float = math.inf
    """Tables are planned and shown in this order. Those without a place come last, by name.

    A model that several tables share is named by the first of them.
    """
