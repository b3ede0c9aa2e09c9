"""Models that write a whole translation at once, and the Transformer whose output they learn."""

from pbdmt.experiments.data.training_text import translated_text
from pbdmt.experiments.systems.base import label_smoothing_of
from pbdmt.experiments.systems.multilingual import MultilingualSystems
from pbdmt.study.base import Ref, sides
from pbdmt.study.objectives.non_autoregressive import ConditionalMasking, Ctc, LengthPrediction
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.translations import Hop


def autoregressive_teacher(systems: MultilingualSystems, label: str, child: ModelSpec) -> Ref:
    """Add a Transformer that learns the child's pairs from random weights."""
    model = systems.with_bilingual_schedule(child)
    return systems.specs.add(f"nat-transformer-{label}", model, shared=True)


def on_distilled_data(
    systems: MultilingualSystems, label: str, child: ModelSpec, text: Ref, teacher: Hop, shards: int
) -> ModelSpec:
    """Replace the child's targets by the teacher's translations: sequence-level distillation."""
    pairs = translated_text(systems.specs, f"distilled-{label}", teacher, text, shards)
    return child.with_changes(data=(systems.data.dataset(pairs, sides(teacher.direction)),))


def mask_predict(model: ModelSpec) -> ModelSpec:
    """Turn a Transformer into Mask-Predict, which guesses a length and fills in masks."""
    filling = ConditionalMasking(label_smoothing=label_smoothing_of(model))
    return model.with_changes(
        {"network": {"decoder_input": "masked"}},
        objectives={"translation": filling, "length": LengthPrediction()},
    )


def fully_nat(model: ModelSpec, upsampling: int, glancing: float) -> ModelSpec:
    """Turn a Transformer into Gu and Kong's (2021) CTC model, which decodes in one pass."""
    return model.with_changes(
        {"network": {"decoder_input": "upsampled", "upsampling": upsampling}},
        objectives={"translation": Ctc(glancing=glancing)},
    )
