"""From a dataset's noise to the function that makes it."""

from functools import cache
from pkgutil import resolve_name

from numpy.random import Generator

from pbdmt.batching.side import Editor, Side
from pbdmt.study.noises.base import Noise

_function = cache(resolve_name)  # a batch asks once for each of its datasets


def noised(
    noise: Noise, editor: Editor, x: Side, y: Side, languages: tuple[str, ...], random: Generator
) -> tuple[Side, Side]:
    """The source and the target of some clean examples. A noise's function has this signature."""
    source, target = _function(noise.runs)(noise, editor, x, y, languages, random)
    return source, target
