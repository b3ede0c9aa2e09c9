"""The names of a study's specs, by which its `models` and its rows refer to them."""

from collections.abc import Mapping
from copy import copy
from pathlib import Path
from typing import Any

from pbdmt.errors import PbdmtError, at
from pbdmt.study.base import Ref
from pbdmt.study.settings.study import Study
from pbdmt.study.specs.base import Spec
from pbdmt.study.specs.models import ModelSpec


def patched(model: ModelSpec, patch: Mapping[str, Any]) -> ModelSpec:
    """Return the model with a study's changes. One that has trials would ignore them."""
    if patch and model.trials:
        rows = ", ".join(trial.label for trial in model.trials)
        raise PbdmtError(
            f"this model takes its settings from the best of other rows ({rows}). Change those."
        )
    return model.with_changes(patch)


class Specs:
    """Tables share a spec by adding it under the same name. A spec that no row needs never runs."""

    def __init__(self, study: Study, folder: Path) -> None:
        self.study = study
        self.folder = folder
        """Where the study's relative paths start."""
        self.evaluation_corpora = study.evaluation_corpora()
        self.mark_of_texts = ""
        """It tells apart the cleaned texts of a table that has its own `held_out`."""
        self.named: dict[str, Ref] = {}
        self._as_added: dict[str, Spec] = {}
        """Before the changes of `models`, which could make two different models equal."""

    def under(self, study: Study) -> "Specs":
        """Return the same specs, for a part of a table that changes the study's settings."""
        view = copy(self)
        view.study = study
        return view

    def as_named(self, name: str, model: ModelSpec) -> ModelSpec:
        """Return the model with any changes that the study's `models` have for this name."""
        if name not in self.study.models:
            return model
        with at(f"models.{name}"):
            return patched(model, self.study.models[name])

    def add(self, name: str, spec: Spec, *spare_names: str, shared: bool = False) -> Ref:
        """Give a spec the first of these names that stands for no other spec.

        A `shared` spec takes the name of an equal one instead, if one was added before.
        """
        if shared:
            for earlier, earlier_spec in self._as_added.items():
                if earlier_spec.stage == spec.stage and earlier_spec == spec:
                    return self.named[earlier]
        for choice in (name, *spare_names):
            if choice not in self.named:
                final = self.as_named(choice, spec) if isinstance(spec, ModelSpec) else spec
                self.named[choice] = Ref(choice, final)
                self._as_added[choice] = spec
            if self._as_added.get(choice) == spec:
                return self.named[choice]
        raise PbdmtError(
            f"two tables or rows define {choice} differently. Give them the same corpora, or "
            "rename a row."
        )

    def reserve_names(self) -> None:
        """From now on, a name that is taken is never given again, even for an equal spec."""
        self._as_added.clear()

    def find(self, spec: Spec) -> Ref | None:
        """Return the spec that equals this one, with the changes of `models` in it."""
        of_stage = (ref for ref in self.named.values() if ref.spec.stage == spec.stage)
        return next((ref for ref in of_stage if ref.spec == spec), None)
