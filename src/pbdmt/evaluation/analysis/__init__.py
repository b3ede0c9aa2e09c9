"""Where systems differ, after compare-mt (Neubig et al., 2019). Nothing here is a test."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pbdmt.evaluation.analysis.buckets import Bucket, by_frequency, by_length
from pbdmt.evaluation.analysis.sentences import Contrast, contrast
from pbdmt.evaluation.analysis.traits import Traits
from pbdmt.evaluation.analysis.words import word_splitter
from pbdmt.evaluation.outputs import ScoredOutputs, System


@dataclass(frozen=True)
class Analysis:
    systems: list[str]
    """The baseline comes first."""
    by_length: list[Bucket]
    by_frequency: list[Bucket]
    counts_training_text: bool
    """Words' frequencies are those of the training text, and not of the reference."""
    reference_traits: dict[str, float]
    traits: list[dict[str, float]]
    """For each system."""
    contrasts: list[Contrast]
    """For each system but the baseline."""


def analyse(
    outputs: ScoredOutputs,
    systems: Sequence[System],
    training_text: Iterable[str] | None = None,
    lines: Sequence[int] | None = None,
) -> Analysis:
    """Figures are means over a system's seeds. Only `lines` count, by index, if they are given."""
    counted = range(outputs.lines) if lines is None else lines
    split = word_splitter(outputs.language, outputs.references)
    reference = outputs.reference

    frequencies = Counter[str]()
    for line in [reference[index] for index in counted] if training_text is None else training_text:
        frequencies.update(split(line))

    traits = Traits(outputs, counted, split)
    return Analysis(
        systems=[system.name for system in systems],
        by_length=by_length(outputs, systems, counted, split),
        by_frequency=by_frequency(reference, systems, counted, split, frequencies),
        counts_training_text=training_text is not None,
        reference_traits=traits.of([reference]),
        traits=[traits.of(system.seeds) for system in systems],
        contrasts=[contrast(outputs, systems[0], system, counted) for system in systems[1:]],
    )
