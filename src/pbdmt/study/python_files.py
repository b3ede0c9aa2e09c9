"""What a user's Python file defines and imports, found without running it."""

import ast
import os
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from pbdmt.errors import PbdmtError


def _parsed(path: Path) -> ast.Module:
    try:
        return ast.parse(path.read_bytes())
    except (SyntaxError, ValueError) as error:
        raise PbdmtError(f"{path} is not valid Python: {error}.") from None


def functions_in(path: Path) -> list[str]:
    return [node.name for node in _parsed(path).body if isinstance(node, ast.FunctionDef)]


def _files_of(module: str) -> Iterator[str]:
    """The files that importing this module may load. Importing a.b loads a too."""
    parts = module.strip(".").split(".")
    for depth in range(1, len(parts) + 1):
        stem = "/".join(parts[:depth])
        yield f"{stem}.py"
        yield f"{stem}/__init__.py"


def _imported_directly(path: Path, roots: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    for node in ast.walk(_parsed(path)):
        starts = roots
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules = [f"{node.module or ''}.{alias.name}" for alias in node.names]
            if node.level:  # a relative import
                starts = [path.parents[node.level - 1]]
        else:
            continue
        for module, start in product(modules, starts):
            for name in _files_of(module):
                if (start / name).is_file():
                    yield name, start / name


def imported_files(path: Path, study_folder: Path) -> Iterator[tuple[str, Path]]:
    """Each file of the user's that this one may load, by its path from where it is imported.

    They lie beside the file or the study, in the working folder, or on PYTHONPATH.
    """
    python_path = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    roots = [
        path.parent,
        study_folder,
        Path.cwd(),
        *(Path(entry) for entry in python_path if entry),
    ]
    seen = {path.resolve()}
    pending = [path]
    while pending:
        for name, file in _imported_directly(pending.pop(), roots):
            if file.resolve() in seen or name.startswith("pbdmt/"):
                continue
            seen.add(file.resolve())
            pending.append(file)
            yield name, file
