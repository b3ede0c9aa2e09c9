"""From a dataset's noise to the function that makes it."""

from typing import assert_never

from numpy.random import Generator

from pbdmt.batching.dual_masking import mask_dually
from pbdmt.batching.infilling import infill
from pbdmt.batching.one_span import mask_span, switch_span
from pbdmt.batching.side import Editor, Side
from pbdmt.study.noises import DualMasking, Infilling, Noise, SpanMasking, SpanSwitching


def noised(
    noise: Noise, editor: Editor, x: Side, y: Side, languages: tuple[str, ...], random: Generator
) -> tuple[Side, Side]:
    """The source and the target. All but CeMAT make both from the target."""
    match noise:
        case Infilling():
            return infill(noise, editor, y, languages[1], random)
        case SpanMasking():
            return mask_span(noise, editor, y, random)
        case SpanSwitching():
            return switch_span(noise, editor, y, languages[1], random)
        case DualMasking():
            return mask_dually(noise, editor, x, y, languages, random)
        case _:
            assert_never(noise)
