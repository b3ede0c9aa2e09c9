"""Bilingual systems on a training set that has schedules of its own, as in our two added tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pbdmt.errors import PbdmtError, at
from pbdmt.experiments.data.bilingual import Bitext
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.base import pbd_losses
from pbdmt.experiments.systems.bilingual import bilingual_lm, cached_if_asked, transformer
from pbdmt.study.base import Ref, slug
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.table_settings import Slice

MORE_DATA = "PBD-MT, more data"


@dataclass(frozen=True)
class SliceSystems:
    specs: Specs
    data: Bitext
    settings: Slice
    label: str
    """It sets the names of these models apart from those of other training sets."""

    def add(self, name: str, model: ModelSpec) -> Ref:
        """Add a model, unless an earlier table has an equal one."""
        return self.specs.add(
            f"{slug(name)}-{self.label}-{self.data.direction}", model, shared=True
        )

    def transformer(self) -> ModelSpec:
        model = transformer(self.specs.study, self.data)
        with at("translator"):
            return model.with_changes(self.settings.translator)

    def language_model(self, monolingual: Mapping[str, Sequence[str]]) -> ModelSpec:
        foreign = set(monolingual) - set(self.data.train.languages)
        if foreign:
            raise PbdmtError(
                f"monolingual has {min(foreign)}, which is not in {self.data.direction}."
            )
        model = bilingual_lm(self.specs, self.data, monolingual)
        with at("language_model"):
            return model.with_changes(self.settings.language_model)

    def student_of(self, name: str, lm: ModelSpec, mask_ratio: float | None = None) -> ModelSpec:
        """Add a teacher under this name, and return the Transformer with its PBD losses.

        With a `mask_ratio`, the teacher masks that share of positions and teaches only there.
        """
        teacher = self.add(name, lm)
        if mask_ratio is None:  # masks are drawn afresh for every batch, so no cache can serve them
            teacher = cached_if_asked(self.specs, teacher, self.data)
        model = self.transformer()
        losses = pbd_losses(self.specs.study, teacher, mask_ratio)
        return model.with_changes(objectives=model.objectives | losses)

    def pbd_mt_with_more_data(self, monolingual: Mapping[str, Sequence[str]]) -> ModelSpec:
        """Return PBD-MT with a teacher that saw monolingual text besides the pairs."""
        return self.student_of("lm-more-data", self.language_model(monolingual))
