"""Opening the models that translate together, and refusing those that cannot."""

from collections.abc import Iterable
from pathlib import Path

from pbdmt.batching.examples import SOURCE, TARGET
from pbdmt.errors import PbdmtError
from pbdmt.files.locations import MEMBERS
from pbdmt.hardware import best_device
from pbdmt.networks.stored import Model
from pbdmt.study.base import sides


def languages_of(model: Model, side: int) -> set[str]:
    """Return the languages that a model reads, or those that it writes."""
    config = model.config
    if config.language_tags and len(config.directions) > 1:
        # Any language with a tag may go with any other, seen together or not.
        return set((model.source, model.target)[side].languages)
    return {sides(direction)[side] for direction in config.directions}


def _translation_model(folder: Path) -> Model:
    model = Model.load(folder, best_device())
    if model.config.decodes_by is None:
        raise PbdmtError(f"{folder} is a language model, which cannot translate. Choose another.")
    if not model.config.directions:
        raise PbdmtError(f"{folder} is only pretrained. Choose a model that was finetuned from it.")
    return model


def _why_not_joinable(model: Model, earlier: list[Model]) -> str | None:
    first = earlier[0]
    if {first.config.decodes_by, model.config.decodes_by} != {"beam"}:
        return "a non-autoregressive model gives no distribution of the next token to average"
    if (first.source.hash, first.target.hash) != (model.source.hash, model.target.hash):
        return "their vocabularies differ, so their ids mean different tokens"
    if first.config.network.right_to_left != model.config.network.right_to_left:
        return "one writes from right to left, and the other from left to right"
    for side in (SOURCE, TARGET):
        if not languages_of(model, side).intersection(*(languages_of(m, side) for m in earlier)):
            return "they have no direction in common"
    return None


def load_members(folders: Iterable[Path]) -> list[Model]:
    """Open each folder's model, and the further ones of a folder that holds an ensemble."""
    paths = [path for folder in folders for path in (folder, *sorted(folder.glob(f"{MEMBERS}/*/")))]
    models: list[Model] = []
    for path in paths:
        model = _translation_model(path)
        reason = _why_not_joinable(model, models) if models else None
        if reason:
            raise PbdmtError(f"{paths[0]} and {path} cannot be joined: {reason}.")
        models.append(model)
    return models
