"""How studies and commands name a public model: `hf:NAME`, `hf:NAME@REVISION` or `hf:FOLDER`."""

import re
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

from pbdmt.errors import PbdmtError

PREFIX = "hf:"
_HUB_NAME = re.compile(
    r"(?P<name>\w[\w.-]*(?:/\w[\w.-]*)?)(?:@(?P<revision>\w[\w./-]*))?", re.ASCII
)


class HubName(NamedTuple):
    """A model on the Hugging Face hub."""

    name: str
    revision: str | None = None

    def __str__(self) -> str:
        if self.revision is None:
            return f"{PREFIX}{self.name}"
        return f"{PREFIX}{self.name}@{self.revision}"


def is_public(written: str) -> bool:
    return written.startswith(PREFIX)


def locate(written: str, start: Path) -> Path | HubName:
    """Tell a folder from a name on the hub. A relative path begins at `start`."""
    if not is_public(written):
        raise PbdmtError(f"a public model is named as hf:NAME or hf:FOLDER, not as {written!r}.")
    place = written.removeprefix(PREFIX)
    folder = start / Path(place).expanduser()
    if place and folder.is_dir():
        return folder
    on_hub = _HUB_NAME.fullmatch(place)
    if on_hub is None:
        raise PbdmtError(
            f"{written} is neither a folder nor a name on the hub, such as "
            "hf:FacebookAI/xlm-roberta-base."
        )
    return HubName(on_hub["name"], on_hub["revision"])


def short_name(written: str) -> str:
    """Return the last part of a name or a path, without the revision."""
    place = written.removeprefix(PREFIX).partition("@")[0]
    return Path(place).name or "model"


def _has_prefix(written: str) -> str:
    if not is_public(written):
        raise ValueError(f"{written!r} is not of the form hf:NAME@REVISION or hf:FOLDER.")
    return written


PublicName = Annotated[str, AfterValidator(_has_prefix)]
