"""Finding a study's file, and reading it together with the study that it extends."""

from pathlib import Path
from typing import Any

from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.experiments.discovery import Study
from pbdmt.files.locations import WORKFLOW
from pbdmt.study.base import merged
from pbdmt.study.sources import Corpus
from pbdmt.study.yaml_files import read_yaml

CONFIG = WORKFLOW / "config"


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


def _with_extended_study(content: Any) -> Any:
    """Merge a study file's content into that of the shipped study which it `extends`, if any."""
    if not isinstance(content, dict) or not content.get("extends"):
        return content
    name = content["extends"]
    shipped = _shipped_studies()
    if str(name) not in shipped:
        raise unknown("study to extend", name, shipped)
    return _extended(_with_extended_study(read_yaml(shipped[name])), content)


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
        study = Study.parse(_with_extended_study(content))
    return study.with_changes(corpora=catalogue | study.corpora)
