"""Is the gain the teacher's? Controls that the paper lacks, and the gain by the corpus's size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pbdmt.errors import PbdmtError, at
from pbdmt.experiments.data import Bitext, Specs
from pbdmt.experiments.multilingual import (
    PBD_MT,
    adding,
    changed,
    having,
    separate_row,
    smoothing_of,
)
from pbdmt.experiments.systems import both_pbd, cached, plain_lm, transformer
from pbdmt.study import costs
from pbdmt.study.base import Ref, slug
from pbdmt.study.objectives import Masking, RDrop, RealTokens
from pbdmt.study.specs import ModelSpec
from pbdmt.study.table_settings import BilingualTable, ControlsTable, GainBySizeTable, Slice
from pbdmt.study.tables import Claim, Column, Table, row_by_columns, size_label

PLAIN, LONGER, REAL = "Transformer", "Transformer, equal compute", "Real-token losses"
ORDINARY, R_DROP, MORE_DATA = "Ordinary MLM teacher", "R-Drop", "PBD-MT, more data"
ORDINARY_PARTIAL = "Ordinary MLM teacher, partial"


@dataclass(frozen=True)
class _Systems:
    """Those of one training set. A model that an earlier table has is not made again."""

    specs: Specs
    data: Bitext
    settings: Slice
    label: str

    def add(self, name: str, model: ModelSpec) -> Ref:
        return self.specs.shared(f"{slug(name)}-{self.label}-{self.data.direction}", model)

    def plain(self) -> ModelSpec:
        return changed(
            transformer(self.specs.study, self.data), self.settings.translator, "translator"
        )

    def lm(self, monolingual: Mapping[str, Sequence[str]]) -> ModelSpec:
        if strange := set(monolingual) - set(self.data.train.languages):
            raise PbdmtError(
                f"monolingual has {min(strange)}, which is not in {self.data.direction}."
            )
        lm = plain_lm(self.specs, self.data, monolingual)
        return changed(lm, self.settings.language_model, "language_model")

    def taught_by(self, name: str, lm: ModelSpec) -> ModelSpec:
        teacher = cached(self.specs, self.add(name, lm), self.data)
        return adding(self.plain(), both_pbd(self.specs.study, teacher))

    def taught_at_masks(self, name: str, lm: ModelSpec, ratio: float) -> ModelSpec:
        """Masks are drawn afresh for every batch, so no cache can serve."""
        losses = both_pbd(self.specs.study, self.add(name, lm))
        return adding(
            self.plain(), {k: v.with_changes({"mask_ratio": ratio}) for k, v in losses.items()}
        )


def _ordinary(lm: ModelSpec, ratio: float) -> ModelSpec:
    """The same size, schedule and share of masks, with BERT's loss."""
    bert = lm.with_changes({"network": {"self_distilling": False, "language_embeddings": True}})
    return having(bert, objectives={"masking": Masking(mask_ratio=ratio)})


def _compute_ratio(specs: Specs, plain: ModelSpec, taught: ModelSpec, lm: ModelSpec) -> float:
    """By estimated FLOPs. Rounded, so that a small change to the estimate retrains nothing."""
    known = costs.Known(specs.named, specs.sentences)
    own, *theirs = (costs.model_cost(known, model).flops for model in (plain, taught, lm))
    return round(sum(theirs) / own, 1)


def controls(specs: Specs, settings: ControlsTable) -> Table:
    study, data = specs.study, specs.bitext("controls", settings)
    systems = _Systems(specs, data, settings, "controls")
    plain, lm = systems.plain(), systems.lm({})
    taught = systems.taught_by("lm", lm)
    assert study.language_model
    ratio = settings.compute_ratio or _compute_ratio(specs, plain, taught, lm)
    middle = study.distillation.model_dump(include={"layer", "normalise", "weight"})
    mask_ratio = study.language_model.mask_ratio
    ordinary = _ordinary(lm, mask_ratio)
    models = {
        PLAIN: plain,
        LONGER: plain.with_changes({"training": {"steps": round(ratio * plain.training.steps)}}),
        REAL: adding(
            plain, {f"{s}_tokens": RealTokens(stack=s, **middle) for s in ("encoder", "decoder")}
        ),
        ORDINARY: systems.taught_by("ordinary-lm", ordinary),
        ORDINARY_PARTIAL: systems.taught_at_masks("ordinary-lm", ordinary, mask_ratio),
        R_DROP: adding(plain, {"translation": RDrop(label_smoothing=smoothing_of(plain))}),
        PBD_MT: taught,
    }
    claims = [
        Claim(text=f"PBD-MT beats the control: {other}", better=PBD_MT, worse=other)
        for other in models
        if other != PBD_MT
    ]
    if settings.monolingual:
        models[MORE_DATA] = systems.taught_by("lm-more-data", systems.lm(settings.monolingual))
        claims.append(
            Claim(text="Monolingual text makes a better teacher", better=MORE_DATA, worse=PBD_MT)
        )
    rows = (separate_row(s, {data.direction: systems.add(s, model)}) for s, model in models.items())
    return Table(
        name="controls",
        title="PBD-MT against controls",
        remarks={
            f"Equal compute is {ratio:g} times the updates.": (LONGER,),
            "Real-token losses are PBD's two, with no teacher.": (REAL,),
            "The ordinary MLM reads the unmasked input.": (ORDINARY,),
            f"In the partial row it masks {mask_ratio:.0%} of the tokens, and teaches only "
            "there.": (ORDINARY_PARTIAL,),
            "With more data, the teacher also saw monolingual text.": (MORE_DATA,),
        },
        columns=data.columns,
        overlap=data.overlap,
        rows=tuple(row.model_copy(update={"tune": settings.tune}) for row in rows),
        claims=tuple(claims),
    )


def gain_by_size(specs: Specs, settings: GainBySizeTable) -> Table:
    """Each size has its own vocabulary and teachers, so nothing knows of the other pairs."""
    rows: dict[str, dict[Column, Ref]] = {}
    columns, texts = dict[Column, Ref](), []
    for pairs, size in sorted(settings.sizes.items()):
        with at(f"sizes.{pairs}"):
            splits = BilingualTable(
                direction=settings.direction,
                train=size.train,
                dev=settings.dev,
                test=(settings.test,),
            )
            data = specs.bitext(f"gain_by_size.{pairs}", splits)
            systems = _Systems(specs, data, size, str(pairs))
            models = {PLAIN: systems.plain(), PBD_MT: systems.taught_by("lm", systems.lm({}))}
            if settings.monolingual:
                models[MORE_DATA] = systems.taught_by(
                    "lm-more-data", systems.lm(settings.monolingual)
                )
        column = Column(size_label(pairs), settings.direction)
        (columns[column],) = data.columns.values()
        texts.append(specs.clean(size.train, data.train.languages))
        for system, model in models.items():
            rows.setdefault(system, {})[column] = systems.add(system, model)
    return Table(
        name="gain_by_size",
        title="PBD's gain by the number of pairs",
        caption=f"Every column is of {settings.test}.",
        remarks={
            "A teacher saw only its student's pairs.": (PBD_MT,),
            "With more data, it saw monolingual text too.": (MORE_DATA,),
        },
        columns=columns,
        overlap=specs.overlap("gain_by_size", texts, {settings.test: columns[column]}),
        rows=tuple(row_by_columns(system, models) for system, models in rows.items()),
        claims=tuple(
            Claim(
                text=f"With {c.test_set}, {system} beats the Transformer",
                better=system,
                worse=PLAIN,
                columns=(c,),
            )
            for system in list(rows)[1:]
            for c in columns
        ),
        drawn=True,
    )
