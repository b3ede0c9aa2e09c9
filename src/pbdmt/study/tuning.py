"""From a row's candidate values to the changes that make each trial."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import product
from typing import Any

from pbdmt.study.base import merged


def candidates(values: Mapping[str, Sequence[Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Every combination, in words and as changes. Keys joined by commas take one value together."""
    for chosen in product(*values.values()):
        changes: dict[str, Any] = {}
        for keys, value in zip(values, chosen, strict=True):
            for key in keys.split(","):
                nested = reduce(
                    lambda inner, name: {name: inner}, key.strip().split(".")[::-1], value
                )
                changes = merged(changes, nested)
        names = (keys.rpartition(".")[2] for keys in values)
        yield (
            ", ".join(f"{name} {value}" for name, value in zip(names, chosen, strict=True)),
            changes,
        )
