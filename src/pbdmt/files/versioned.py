"""JSON files that state the version of their format, so that a newer one is refused clearly."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pbdmt.errors import PbdmtError
from pbdmt.files.writing import write_text


def write_json(path: Path, content: Mapping[str, Any], version: int = 1) -> None:
    stamped = {"format_version": version, **content}
    write_text(path, json.dumps(stamped, indent=1, ensure_ascii=False) + "\n")


def check_version(content: dict[str, Any], source: Path, version: int = 1) -> dict[str, Any]:
    """Return the content without its version stamp, provided that this release can read it."""
    stated = content.pop("format_version", None)
    if stated is None:
        raise PbdmtError(f"{source} has no format_version, so pbdmt did not write it.")
    if stated != version:
        raise PbdmtError(
            f"{source} has format version {stated}, and this pbdmt reads {version}. Upgrade pbdmt."
        )
    return content


def read_json(path: Path, version: int = 1) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise PbdmtError(f"{path} is damaged ({error}). Restore it or make it again.") from None
    if not isinstance(content, dict):
        content = {}  # refused below, like any other JSON that has no stamp
    return check_version(content, path, version)


def model_config(folder: Path) -> dict[str, Any]:
    """Read a stored model's `config.json`, and check the keys that lead to its other files."""
    path = folder / "config.json"
    if not path.is_file():
        raise PbdmtError(
            f"{folder} is not a model: it has no config.json. Trained models are the folders in "
            "results/<study>/models, and `pbdmt import` makes one of a public model or "
            "a fairseq checkpoint."
        )
    if b'"model_type"' in path.read_bytes():
        raise PbdmtError(
            f"{folder} is a model in the format of transformers. `pbdmt import hf:{folder} "
            "NEW_FOLDER` makes one of ours from it."
        )
    config = read_json(path)
    vocabularies = config.get("vocabularies")
    if not isinstance(vocabularies, dict) or set(vocabularies) != {"source", "target"}:
        raise PbdmtError(f"{path} is damaged (it names no vocabularies). Copy the model again.")
    if "decodes_by" not in config or not isinstance(config.get("sha256", {}), dict):
        raise PbdmtError(f"{path} is damaged (a key is missing). Copy the model again.")
    return config
