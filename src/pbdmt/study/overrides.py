"""A study's `models`: changes to single models, by their names."""

from collections.abc import Mapping

from pbdmt.errors import PbdmtError, at
from pbdmt.study.settings import Study
from pbdmt.study.specs.base import Spec, lookup
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.tuning import TUNED_MARK


def apply_override(study: Study, specs: dict[str, Spec], name: str, known_as: str = "") -> None:
    """Change the spec of this name, if it is a model that the study has changes for."""
    spec = specs[name]
    known_as = known_as or name
    if known_as in study.models and isinstance(spec, ModelSpec):
        with at(f"models.{known_as}"):
            specs[name] = spec.with_changes(study.models[known_as])


def check_overrides(study: Study, specs: Mapping[str, Spec]) -> None:
    """Refuse changes to a model that does not exist, or that tuning derives from another."""
    with at("models"):
        for name in study.models:
            model = lookup(specs, name, ModelSpec, "model")
            if model.trials or TUNED_MARK in name:
                raise PbdmtError(f"{name} follows from `tune`. Change the model it is named after.")
