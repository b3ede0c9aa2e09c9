"""A study's `models`: changes to single models, by their names."""

from collections.abc import Mapping

from pbdmt.errors import PbdmtError, at
from pbdmt.study.settings import Study
from pbdmt.study.specs.base import Spec, lookup
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.tuning import TUNED_MARK, changed_by_study


def overridden(study: Study, name: str, model: ModelSpec) -> ModelSpec:
    """Return the model with any changes that the study has for this name."""
    if name not in study.models:
        return model
    with at(f"models.{name}"):
        return changed_by_study(model, study.models[name])


def apply_override(study: Study, specs: dict[str, Spec], name: str, known_as: str = "") -> None:
    """Change the spec of this name, if it is a model that the study has changes for."""
    spec = specs[name]
    if isinstance(spec, ModelSpec):
        specs[name] = overridden(study, known_as or name, spec)


def check_overrides(study: Study, specs: Mapping[str, Spec]) -> None:
    """Refuse changes to a model that does not exist, or that tuning derives from another."""
    with at("models"):
        for name in study.models:
            lookup(specs, name, ModelSpec, "model")
            if TUNED_MARK in name:
                raise PbdmtError(f"{name} follows from `tune`. Change the model it is named after.")
