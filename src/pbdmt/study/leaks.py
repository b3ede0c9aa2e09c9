"""A zero-shot or unsupervised score means nothing if parallel text got in by any way."""

from collections.abc import Mapping

from pbdmt.errors import PbdmtError
from pbdmt.study.base import sides
from pbdmt.study.specs.base import Spec
from pbdmt.study.tables import Table


def check_withheld(table: Table, direction: str, ancestors: Mapping[str, Spec]) -> None:
    """Refuse a row that learnt from the parallel text that its table withholds.

    `ancestors` are the row's models with their teachers, parents, dictionaries and data.
    """
    if table.withheld is None:
        return
    pairs_seen = {name: spec.learns_from_pairs() for name, spec in ancestors.items()}
    languages = set(sides(direction))
    culprits = [name for name, pairs in pairs_seen.items() if languages in pairs]
    if culprits:
        raise PbdmtError(
            f"{direction} does not belong in this table: parallel text of that pair was seen by "
            f"{', '.join(culprits)}. Remove that text, or test another direction."
        )
    has_parallel_text: set[str] = set()
    for pairs in pairs_seen.values():
        has_parallel_text.update(*pairs)
    if table.withheld == "language" and languages <= has_parallel_text:
        raise PbdmtError(
            f"{direction} is not unsupervised, since both languages have parallel text with "
            "others. Move it to zero_shot."
        )
