"""A zero-shot or unsupervised score means nothing if parallel text got in by any way."""

from collections.abc import Iterator, Mapping

from pbdmt.errors import PbdmtError
from pbdmt.study.base import sides
from pbdmt.study.specs import InducedDictionarySpec, ModelSpec, Spec
from pbdmt.study.tables import Table


def _pairs(spec: Spec) -> Iterator[set[str]]:
    """The language pairs whose parallel text shapes a spec's output."""
    if isinstance(spec, InducedDictionarySpec):
        yield set(sides(spec.pair))
    elif isinstance(spec, ModelSpec):
        choosing = spec.dev if spec.training.select != "last" else ()
        yield from (set(data.languages) for data in spec.data + choosing if data.parallel)


def check_withheld(table: Table, direction: str, ancestors: Mapping[str, Spec]) -> None:
    """`ancestors` are a row's models with their teachers, parents, dictionaries and data."""
    if table.withheld is None:
        return
    seen = {name: list(_pairs(spec)) for name, spec in ancestors.items()}
    languages = set(sides(direction))
    if culprits := [name for name, pairs in seen.items() if languages in pairs]:
        raise PbdmtError(
            f"{direction} does not belong in this table: parallel text of that pair was seen by "
            f"{', '.join(culprits)}. Remove that text, or test another direction."
        )
    paired = {language for pairs in seen.values() for pair in pairs for language in pair}
    if table.withheld == "language" and languages <= paired:
        raise PbdmtError(
            f"{direction} is not unsupervised, since both languages have parallel text with "
            "others. Move it to zero_shot."
        )
