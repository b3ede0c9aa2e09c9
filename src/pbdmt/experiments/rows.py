"""Making a table's rows from the names of their models."""

from collections.abc import Mapping

from pbdmt.study.base import Ref
from pbdmt.study.specs.translations import Hop
from pbdmt.study.tables import Row


def row_by_directions(system: str, models: Mapping[str, Ref]) -> Row:
    """Make a row in which each direction is translated by the model given for it."""
    chains: dict[str, tuple[Hop, ...]] = {
        direction: (Hop(model=model, direction=direction),) for direction, model in models.items()
    }
    return Row(system=system, chains=chains)
