"""From a row's candidate values to its trials, and to the model that adopts the best of them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from pbdmt.errors import PbdmtError
from pbdmt.study.base import Candidates, Ref, merged
from pbdmt.study.keys import fingerprint
from pbdmt.study.specs.base import Spec, lookup
from pbdmt.study.specs.models import ModelSpec, Trial

TUNED_MARK = ".tuned-"
"""It is in the name of every tuned model, and of its trials."""


def _nested(dotted_key: str, value: Any) -> Any:
    """Turn `training.steps` and 5 into `{"training": {"steps": 5}}`."""
    for name in reversed(dotted_key.split(".")):
        value = {name: value}
    return value


def candidates(values: Mapping[str, Sequence[Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield every combination of the values, as a label and as changes to a model.

    Keys that are joined by commas take one value together.
    """
    for combination in product(*values.values()):
        labels = []
        changes: dict[str, Any] = {}
        for keys, value in zip(values, combination, strict=True):
            short_name = keys.rpartition(".")[2]
            labels.append(f"{short_name} {value}")
            for key in keys.split(","):
                changes = merged(changes, _nested(key.strip(), value))
        yield ", ".join(labels), changes


def changed_by_study(model: ModelSpec, changes: Mapping[str, Any]) -> ModelSpec:
    """Return the model with these changes. One that has trials would ignore them."""
    if changes and model.trials:
        rows = ", ".join(trial.label for trial in model.trials)
        raise PbdmtError(
            f"this model takes its settings from the best of other rows ({rows}). Change those."
        )
    return model.with_changes(changes)


def _name_of_equal(specs: Mapping[str, Spec], model: ModelSpec) -> str | None:
    for name, spec in specs.items():
        # Comparing whole specs is slow, and most differ in their vocabulary or learning rate.
        may_be_equal = (
            isinstance(spec, ModelSpec)
            and spec.vocabularies == model.vocabularies
            and spec.training.learning_rate == model.training.learning_rate
        )
        if may_be_equal and spec == model:
            return name
    return None


def add_tuned_model(specs: dict[str, Spec], untuned_name: str, values: Candidates) -> Ref:
    """Add a trial for each combination, and the model that adopts the best. Returns its name."""
    untuned = lookup(specs, untuned_name, ModelSpec, "model")
    tuned_name = f"{untuned_name}{TUNED_MARK}{fingerprint(values)[:4]}"
    trials = []
    for number, (label, changes) in enumerate(candidates(values), 1):
        if changes.keys() & {"seed", "dev", "trials"}:
            raise PbdmtError("trials share their seed and their development set.")
        model = changed_by_study(untuned, changes)
        if model.toolkit != "pbdmt":
            raise PbdmtError("only our own trainer can be tuned. Add a row for each value.")
        # A trial that equals another model is that model, and is trained once.
        trial_name = _name_of_equal(specs, model) or f"{tuned_name}.trial{number}"
        specs[trial_name] = model
        trials.append(Trial(model=Ref(trial_name), label=label, settings=model))
    specs[tuned_name] = untuned.with_changes(trials=tuple(trials))
    return Ref(tuned_name)
