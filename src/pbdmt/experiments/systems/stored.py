"""Reading a stored model that a study finetunes: one of ours, or one that `pbdmt import` made."""

from pathlib import Path
from typing import Any

from pbdmt.errors import PbdmtError
from pbdmt.experiments.data.files import local_file
from pbdmt.experiments.named_specs import Specs
from pbdmt.files.versioned import model_config, read_json
from pbdmt.study.specs.outside_models import OutsideModelSpec


def stored_config(folder: Path) -> dict[str, Any]:
    """Read the `config.json` of a model, which must be one that translates."""
    config = model_config(folder)
    if config["decodes_by"] is None:
        raise PbdmtError(
            f"{folder} is a language model. Finetuning needs an encoder and a decoder."
        )
    return config


def stored_vocabulary_size(folder: Path, vocabulary_hash: str) -> int:
    return len(read_json(folder / f"vocabulary-{vocabulary_hash}" / "vocabulary.json")["tokens"])


def outside_model(specs: Specs, folder: Path) -> OutsideModelSpec:
    """Make the spec that copies the model into the store, keyed by its files' checksums."""
    config = stored_config(folder)
    paths = [
        folder / "config.json",
        folder / "model.safetensors",
        *sorted(folder.glob("vocabulary-*/*")),
    ]
    files = {path.relative_to(folder).as_posix(): local_file(specs, path) for path in paths}
    fields = {key: config[key] for key in OutsideModelSpec.model_fields if key in config}
    return OutsideModelSpec.parse({"language_tags": False, **fields, "files": files})
