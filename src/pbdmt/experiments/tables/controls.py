"""A table of our own: is PBD-MT's gain its teacher's? Each control tests another explanation.

Transformer                     the baseline was not tuned: here it is, as much as PBD-MT
Transformer, equal compute      PBD-MT and its teacher had more compute
Real-token losses               any loss on a middle layer helps, even without a teacher
Ordinary MLM teacher            any masked LM can teach, without self-distillation
Ordinary MLM teacher, partial   the same, teaching only at masks, where it was trained to predict
R-Drop                          any good regulariser gains as much
PBD-MT                          the method
PBD-MT, more data               not a control: its teacher also saw monolingual text
"""

from pydantic import PositiveFloat

from pbdmt.experiments.data.bilingual import bitext
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.base import R_DROP, with_r_drop
from pbdmt.experiments.systems.bilingual import TRANSFORMER
from pbdmt.experiments.systems.multilingual import PBD_MT
from pbdmt.experiments.systems.slices import MORE_DATA, SliceSystems
from pbdmt.study.base import Candidates, Language, Names, Ref, with_inputs
from pbdmt.study.objectives.language_models import Masking
from pbdmt.study.objectives.pbd import RealTokens
from pbdmt.study.specs.costs import cost
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.table_settings import BilingualTable, Slice
from pbdmt.study.tables import Claim, Table, row_by_directions

EQUAL_COMPUTE = "Transformer, equal compute"
REAL_TOKENS = "Real-token losses"
ORDINARY = "Ordinary MLM teacher"
ORDINARY_PARTIAL = "Ordinary MLM teacher, partial"


class ControlsTable(BilingualTable, Slice):
    """PBD-MT against what else might explain its gain."""

    tune: Candidates = {
        "network.dropout": (0.1, 0.3),
        "objectives.translation.label_smoothing": (0.1, 0.2),
    }
    """The values that every row tries, unless it has its own. `{}` turns tuning off."""
    compute_ratio: PositiveFloat | None = None
    """The compute of PBD-MT and its teacher, over the Transformer's. By default it is the ratio of
    their estimated FLOPs."""
    monolingual: dict[Language, Names] = {}
    """Corpora of either language, for a row whose teacher sees more data."""


def _compute_ratio(baseline: ModelSpec, student: ModelSpec, teacher: ModelSpec) -> float:
    # All three count as the table makes them, before any changes of the study's `models`.
    student = with_inputs(student, lambda ref: Ref(ref, teacher) if ref.spec.is_model else ref)
    # Rounded, so that a small change to the estimate retrains nothing.
    return round((cost(student).flops + cost(teacher).flops) / cost(baseline).flops, 1)


def _trained_longer(baseline: ModelSpec, factor: float) -> ModelSpec:
    return baseline.with_changes({"training": {"steps": round(factor * baseline.training.steps)}})


def _with_real_token_losses(specs: Specs, baseline: ModelSpec) -> ModelSpec:
    """Add losses where PBD has its own, with the real token in place of the teacher's output."""
    like_pbd = specs.study.distillation.model_dump(include={"layer", "normalise", "weight"})
    losses = {
        "encoder_tokens": RealTokens(stack="encoder", **like_pbd),
        "decoder_tokens": RealTokens(stack="decoder", **like_pbd),
    }
    return baseline.with_changes(objectives=baseline.objectives | losses)


def _ordinary_mlm(teacher: ModelSpec, mask_ratio: float) -> ModelSpec:
    """Give the teacher BERT's loss, and keep its size, schedule and share of masks."""
    return teacher.with_changes(
        {"network": {"self_distilling": False, "language_embeddings": True}},
        objectives={"masking": Masking(mask_ratio=mask_ratio)},
    )


def build(specs: Specs, settings: ControlsTable, name: str) -> Table:
    data = bitext(specs, settings, name)
    systems = SliceSystems(specs, data, settings, label=name)
    baseline = systems.transformer()
    teacher = systems.language_model(monolingual={})
    pbd_mt = systems.student_of("lm", teacher)
    compute_ratio = settings.compute_ratio or _compute_ratio(baseline, pbd_mt, teacher)
    assert specs.study.language_model  # or there would be no teacher
    mask_ratio = specs.study.language_model.mask_ratio
    ordinary_mlm = _ordinary_mlm(teacher, mask_ratio)

    controls = {
        TRANSFORMER: baseline,
        EQUAL_COMPUTE: _trained_longer(baseline, compute_ratio),
        REAL_TOKENS: _with_real_token_losses(specs, baseline),
        ORDINARY: systems.student_of("ordinary-lm", ordinary_mlm),
        ORDINARY_PARTIAL: systems.student_of("ordinary-lm", ordinary_mlm, mask_ratio),
        R_DROP: with_r_drop(baseline),
    }
    models = controls | {PBD_MT: pbd_mt}
    claims = [
        Claim(text=f"PBD-MT beats the control: {control}", better=PBD_MT, worse=control)
        for control in controls
    ]
    if settings.monolingual:
        models[MORE_DATA] = systems.pbd_mt_with_more_data(settings.monolingual)
        claims.append(
            Claim(text="Monolingual text makes a better teacher", better=MORE_DATA, worse=PBD_MT)
        )
    rows = []
    for system, model in models.items():
        row = row_by_directions(system, {data.direction: systems.add(system, model)})
        rows.append(row.with_changes(tune=settings.tune))
    return Table(
        name=name,
        title="PBD-MT against controls",
        remarks={
            f"Equal compute is {compute_ratio:g} times the updates.": (EQUAL_COMPUTE,),
            "Real-token losses are PBD's two, with no teacher.": (REAL_TOKENS,),
            "The ordinary MLM reads the unmasked input.": (ORDINARY,),
            f"In the partial row it masks {mask_ratio:.0%} of the tokens, and teaches only "
            "there.": (ORDINARY_PARTIAL,),
            "With more data, the teacher also saw monolingual text.": (MORE_DATA,),
        },
        columns=data.columns,
        overlap=data.overlap,
        rows=tuple(rows),
        claims=tuple(claims),
    )


TABLE = TableDeclaration(
    summary="PBD-MT against a tuned or longer-trained Transformer, other teachers, and R-Drop.",
    settings=ControlsTable,
    build=build,
    place=180,
)
