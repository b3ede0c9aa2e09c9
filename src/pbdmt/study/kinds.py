"""Finding the kinds of job, objective and noise, so that a new one needs only its own file."""

import operator
import pkgutil
from functools import reduce
from importlib import import_module
from typing import Annotated, Any, TypeVar

from pydantic import Field

T = TypeVar("T")


def _descendants(base: type[T]) -> list[type[T]]:
    return [kind for child in base.__subclasses__() for kind in (child, *_descendants(child))]


def declared_kinds(package: str, base: type[T]) -> list[type[T]]:
    """The subclasses of `base` that say what `runs` them, once the package's files are imported."""
    for module in pkgutil.iter_modules(import_module(package).__path__):
        import_module(f"{package}.{module.name}")
    return [kind for kind in _descendants(base) if hasattr(kind, "runs")]


def any_of(kinds: list[type[T]]) -> Any:
    """The type of a field that holds one of these, chosen by its `kind`."""
    return Annotated[reduce(operator.or_, kinds), Field(discriminator="kind")]
