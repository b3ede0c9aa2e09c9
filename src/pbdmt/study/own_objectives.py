"""Finding and checking the Python files that a study's objectives name, without running them."""

import ast
import os
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.files import sha256
from pbdmt.study.objectives import OwnObjective
from pbdmt.study.specs import ModelSpec


def _parsed(path: Path) -> ast.Module:
    try:
        return ast.parse(path.read_bytes())
    except (SyntaxError, ValueError) as error:
        raise PbdmtError(f"{path} is not valid Python: {error}.") from None


def _source(path: Path) -> dict[str, str]:
    return {"location": str(path), "sha256": sha256(path)}


def _imported_by(path: Path, roots: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """Each file under these roots that one of its imports may load, and its path from there."""
    for node in ast.walk(_parsed(path)):
        if isinstance(node, ast.Import):
            modules, starts = [alias.name for alias in node.names], roots
        elif isinstance(node, ast.ImportFrom):
            modules = [f"{node.module or ''}.{alias.name}" for alias in node.names]
            starts = [path.parents[node.level - 1]] if node.level else roots
        else:
            continue
        for module, start in product(modules, starts):
            parts = module.strip(".").split(".")
            for depth in range(1, len(parts) + 1):  # a.b loads a too
                stem = "/".join(parts[:depth])
                files = (f"{stem}.py", f"{stem}/__init__.py")
                yield from ((name, start / name) for name in files if (start / name).is_file())


def _imports(path: Path, folder: Path) -> dict[str, dict[str, str]]:
    """Beside the file or the study, in the working folder, or on PYTHONPATH. Not pbdmt's own."""
    on_path = [Path(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    roots = [path.parent, folder, Path.cwd(), *on_path]
    found: dict[str, dict[str, str]] = {}
    seen, pending = {path.resolve()}, [path]
    while pending:
        for name, file in _imported_by(pending.pop(), roots):
            if file.resolve() not in seen and not name.startswith("pbdmt/"):
                seen.add(file.resolve())
                pending.append(file)
                found[f"{len(found)}:{name}"] = _source(file)
    return found


def _located(objective: OwnObjective, folder: Path) -> OwnObjective:
    if not (path := folder / Path(objective.file.location).expanduser()).is_file():
        raise PbdmtError(f"there is no file {path}. Paths are relative to the study file.")
    tree = _parsed(path)
    functions = [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]
    if objective.function not in functions:
        raise unknown(f"function in {path.name}:", objective.function, functions)
    return objective.with_changes({"file": _source(path), "imports": _imports(path, folder)})


def with_file_hashes(model: ModelSpec, folder: Path) -> ModelSpec:
    """A file's content is then part of the model's key, and its place is not."""
    objectives = dict(model.objectives)
    for name, objective in objectives.items():
        if isinstance(objective, OwnObjective):
            with at(f"objectives.{name}"):
                objectives[name] = _located(objective, folder)
    return model.model_copy(update={"objectives": objectives})
