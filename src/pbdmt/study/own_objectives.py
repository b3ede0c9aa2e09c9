"""Finding and checking the Python files that a study's objectives name, without running them."""

import ast
import hashlib
from pathlib import Path

from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.study.objectives import OwnObjective
from pbdmt.study.specs import ModelSpec


def _located(objective: OwnObjective, folder: Path) -> OwnObjective:
    if not (path := folder / Path(objective.file.location).expanduser()).is_file():
        raise PbdmtError(f"there is no file {path}. Paths are relative to the study file.")
    try:
        tree = ast.parse(source := path.read_bytes())
    except (SyntaxError, ValueError) as error:
        raise PbdmtError(f"{path} is not valid Python: {error}.") from None
    functions = [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]
    if objective.function not in functions:
        raise unknown(f"function in {path.name}:", objective.function, functions)
    file = {"location": str(path), "sha256": hashlib.sha256(source).hexdigest()}
    return objective.but({"file": file})


def with_file_hashes(model: ModelSpec, folder: Path) -> ModelSpec:
    """A file's content is then part of the model's key, and its place is not."""
    objectives = dict(model.objectives)
    for name, objective in objectives.items():
        if isinstance(objective, OwnObjective):
            with at(f"objectives.{name}"):
                objectives[name] = _located(objective, folder)
    return model.model_copy(update={"objectives": objectives})
