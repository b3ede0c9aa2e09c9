"""A user's own files: planning notes their content, and a job runs a function from one."""

import ast
import hashlib
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from types import ModuleType
from typing import Any

from pbdmt.errors import PbdmtError, unknown
from pbdmt.files.checksums import remembered_sha256, sha256
from pbdmt.study.base import Source
from pbdmt.study.keys import fingerprint


def _with_checksum(path: Path) -> Source:
    """The file's content is then part of a key, and its place is not."""
    return Source(location=str(path), sha256=sha256(path))


def planned_code(
    written: str, function: str, folder: Path, data: Iterable[str] = ()
) -> tuple[Source, dict[str, Source]]:
    """Find the file that defines a function, and the files that it imports or reads as `data`."""
    path = folder / Path(written).expanduser()
    if not path.is_file():
        raise PbdmtError(f"there is no file {path}. A study's paths are relative to its file.")
    functions = functions_in(path)
    if function not in functions:
        raise unknown(f"function in {path.name}:", function, functions)
    # Two files may be imported by one name, so each is numbered.
    imports = {
        f"{number}:{name}": _with_checksum(file)
        for number, (name, file) in enumerate(imported_files(path, folder))
    }
    imports |= {f"data:{name}": local_source(folder, name) for name in data}
    return _with_checksum(path), imports


class _Neighbours:
    """The modules that lie beside a user's file. Two folders may each have a `helper.py`."""

    def __init__(self) -> None:
        self._folder = ""
        self._put_away: dict[str, dict[str, ModuleType]] = {}

    def _is_from_folder(self, name: str, module: ModuleType) -> bool:
        package = name.partition(".")[0]
        start = Path(self._folder, package)
        places = [vars(module).get("__file__") or "", *(vars(module).get("__path__") or ())]
        is_there = any(f"{place}/".startswith((f"{start}.py/", f"{start}/")) for place in places)
        return is_there and package != "pbdmt"

    def switch_to(self, folder: str) -> None:
        if folder == self._folder:
            return
        if self._folder:
            modules = {
                name: each for name, each in sys.modules.items() if isinstance(each, ModuleType)
            }
            names = [name for name in modules if self._is_from_folder(name, modules[name])]
            self._put_away[self._folder] = {name: sys.modules.pop(name) for name in names}
            sys.path[:] = [entry for entry in sys.path if entry is not self._folder]
        sys.modules.update(self._put_away.pop(folder, {}))
        sys.path.append(folder)
        self._folder = folder


_neighbours = _Neighbours()


@contextmanager
def running_code_of(file: Source) -> Iterator[None]:
    """In here, imports find the file's neighbours, and an error is shown with its line there."""
    _neighbours.switch_to(str(Path(file.location).absolute().parent))
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == file.location]
        where = f"{file.location}, line {lines[-1]}" if lines else file.location
        raise PbdmtError(f"{where}: {type(error).__name__}: {error}") from None


def content_as_planned(file: Source) -> bytes:
    """A key has the file's checksum, so no other content may serve."""
    content = Path(file.location).read_bytes()
    if hashlib.sha256(content).hexdigest() != file.sha256:
        raise PbdmtError(
            f"{file.location} changed after the run was planned. Run the same command again."
        )
    return content


def run_code(file: Source, imports: Iterable[Source], function: str) -> Callable[..., Any]:
    """Run the file, and return its function of this name."""
    path = Path(file.location)
    code = content_as_planned(file)
    for imported in imports:
        content_as_planned(imported)
    sys.dont_write_bytecode = True  # Python tells that bytecode is stale only to the second
    module = ModuleType(f"pbdmt_own_{fingerprint(file.location)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    with running_code_of(file):
        exec(compile(code, path, "exec"), vars(module))
        loaded: Callable[..., Any] = getattr(module, function)
    return loaded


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


def local_source(folder: Path, written: str | Path) -> Source:
    """Find a file whose path is written from the study file's folder, and take its checksum."""
    path = folder / Path(written).expanduser()
    if not path.is_file():
        raise PbdmtError(f"there is no file {path}. Paths are relative to the study file.")
    return Source(location=str(path), sha256=remembered_sha256(path))
