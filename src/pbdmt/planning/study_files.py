"""Finding a study's file, and reading it together with the study that it extends."""

import os
import re
from pathlib import Path
from typing import Any

from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.experiments.discovery import Study
from pbdmt.files.locations import CONFIG
from pbdmt.files.yaml_files import read_yaml
from pbdmt.study.base import merged
from pbdmt.study.settings.corpora import Corpus

_KEYS_OF_PATHS = {"path", "file", "files", "dictionary", "codes", "checkpoint", "metrics"}
_KEYS_OF_PATHS |= {"model", "teacher", "released_mbart"}
_KEYS_OF_PATHS_BY_NAME = {"files", "dictionaries"}
_WRITTEN_PATH = re.compile(r"(?P<kind>hf:|comet:|)(?P<path>.+?)(?P<function>(:\w+){0,2})")


def _shipped_studies() -> dict[str, Path]:
    return {path.stem: path for path in (CONFIG / "studies").glob("*.yaml")}


def study_file(study: str) -> Path:
    """Find a study, given the name of a shipped one or the path of the user's own."""
    shipped = _shipped_studies()
    if study in shipped:
        return shipped[study]
    path = Path(study).expanduser()
    if not path.is_file():
        raise PbdmtError(f"{unknown('study', study, shipped)} Or give the path of a study file.")
    return path.absolute()


def study_name(path: Path) -> str:
    """Name a study's folder under results/. A plain `study.yaml` takes its own folder's name."""
    name = path.resolve().parent.name if path.stem == "study" else path.stem
    has_braces = "{" in name or "}" in name  # Snakemake would take them for a wildcard
    if name == "recorded" or name.startswith(".") or has_braces:
        raise PbdmtError(f"a study cannot be called {name!r}. Rename it.")
    return name


def _rows_by_table(content: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The `rows` of each table that has some. Content of any other form is refused later."""
    tables = content.get("tables")
    if not isinstance(tables, dict):
        return {}
    return {
        name: table["rows"]
        for name, table in tables.items()
        if isinstance(table, dict) and isinstance(table.get("rows"), dict)
    }


def _extended(base: dict[str, Any], content: dict[str, Any]) -> dict[str, Any]:
    """Merge them, but keep a `null` that leaves out a row, where the base only sets that row up."""
    result = merged(base, content)
    base_rows = _rows_by_table(base)
    for table, rows in _rows_by_table(content).items():
        for system, row in rows.items():
            in_base = base_rows.get(table, {}).get(system) or {}
            is_added_by_base = "like" in in_base or "files" in in_base
            if row is None and not is_added_by_base:
                result["tables"][table]["rows"][system] = None
    return result


def _with_paths_from(folder: Path, value: Any, keys: tuple[object, object] = ("", "")) -> Any:
    """Make the paths in a study's content absolute, so that it can be extended from elsewhere.

    `keys` are the last two that lead to the value.
    """
    if isinstance(value, dict):
        return {key: _with_paths_from(folder, item, (keys[1], key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_paths_from(folder, item, keys) for item in value]
    may_be_path = keys[1] in _KEYS_OF_PATHS or keys[0] in _KEYS_OF_PATHS_BY_NAME
    written = _WRITTEN_PATH.fullmatch(value) if isinstance(value, str) and may_be_path else None
    if written is None:
        return value
    path = folder / Path(written["path"]).expanduser()
    # Most of these keys also take an address, a hub's name or the name of one of the models.
    is_path = keys[1] == "path" or os.path.lexists(path)
    return f"{written['kind']}{path}{written['function']}" if is_path else value


def _with_extended_study(content: Any, path: Path, extended_by: tuple[Path, ...] = ()) -> Any:
    """Merge a study file's content into that of the study which it `extends`, if any."""
    if not isinstance(content, dict) or not content.get("extends"):
        return content
    name = str(content["extends"])
    shipped = _shipped_studies()
    base_path = shipped.get(name) or path.parent / Path(name).expanduser()
    if not base_path.is_file():
        raise PbdmtError(
            f"{unknown('study to extend', name, shipped)} Or give the path of a study file, "
            "from this one."
        )
    extended_by = (*extended_by, path.resolve())
    if base_path.resolve() in extended_by:
        raise PbdmtError(f"extends: {name} leads round in a circle.")
    with at(base_path):
        base = _with_extended_study(read_yaml(base_path), base_path, extended_by)
        if not isinstance(base, dict):
            raise PbdmtError("expected lines of `key: value`.")
    if name not in shipped:
        base = _with_paths_from(base_path.parent, base)
    return _extended(base, content)


def _catalogue() -> dict[str, Corpus]:
    path = CONFIG / "corpora.yaml"
    with at(path):
        entries = read_yaml(path)
        # Published corpora are used as they are, with their known flaws.
        return {name: Corpus.parse({"trust": True, **entry}) for name, entry in entries.items()}


def parse_study(content: Any, path: Path) -> Study:
    """Validate a study file's content, and put the catalogue's corpora beside its own."""
    catalogue = _catalogue()
    with at(path):
        study = Study.parse(_with_extended_study(content, path))
    return study.with_changes(corpora=catalogue | study.corpora)


def read_study(path: Path) -> Study:
    with at(path):
        content = read_yaml(path)
    return parse_study(content, path)
