"""The settings of a loss from a study's own Python file. Planning only parses that file."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BeforeValidator, JsonValue, NonNegativeFloat

from pbdmt.errors import PbdmtError, unknown
from pbdmt.files.checksums import sha256
from pbdmt.study.base import Source
from pbdmt.study.objectives.base import AUTOREGRESSIVE, Objective
from pbdmt.study.python_files import functions_in, imported_files

if TYPE_CHECKING:
    from pbdmt.study.student import Student


def _path_as_source(value: Any) -> Any:
    return {"location": value} if isinstance(value, str) else value


def _with_checksum(path: Path) -> Source:
    """The file's content is then part of the model's key, and its place is not."""
    return Source(location=str(path), sha256=sha256(path))


class OwnObjective(Objective):
    """A further loss of a translator, from a Python file of the study's."""

    runs = "pbdmt.objectives.own:own_loss"
    loads = "pbdmt.objectives.own:load_function"
    further_for = AUTOREGRESSIVE

    kind: Literal["python"] = "python"
    file: Annotated[Source, BeforeValidator(_path_as_source)]
    """Its path, from the study file. Its content is part of the model's key."""
    imports: dict[str, Source] = {}
    """The files of the user's that it imports, which count likewise. Planning fills it in."""
    function: str = "loss"
    """The function in it."""
    arguments: dict[str, JsonValue] = {}
    """That function's keyword arguments."""
    weight: NonNegativeFloat = 1.0
    """The factor on this loss."""

    def completed(self, student: Student) -> Self:
        folder = student.planning.folder
        path = folder / Path(self.file.location).expanduser()
        if not path.is_file():
            raise PbdmtError(f"there is no file {path}. Paths are relative to the study file.")
        functions = functions_in(path)
        if self.function not in functions:
            raise unknown(f"function in {path.name}:", self.function, functions)
        # Two files may be imported by one name, so each is numbered.
        imports = {
            f"{number}:{name}": _with_checksum(file)
            for number, (name, file) in enumerate(imported_files(path, folder))
        }
        return self.with_changes(file=_with_checksum(path), imports=imports)
