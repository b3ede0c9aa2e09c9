"""Downloading from the Hugging Face hub, and reading a model's card."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import huggingface_hub  # it loads its parts on first use, so a study without it pays nothing
import yaml

from pbdmt.corpus.subwords.origin import Origin
from pbdmt.errors import PbdmtError, at
from pbdmt.files.locations import Inputs
from pbdmt.files.public_files import (
    CARD,
    CONFIG,
    has_tokenizer,
    has_weights,
    small_files,
    weight_files,
)
from pbdmt.files.versioned import read_json, write_json
from pbdmt.files.writing import link_or_copy
from pbdmt.study.base import LANGUAGE
from pbdmt.study.settings.public_names import HubName
from pbdmt.study.specs.public_models import HubDownloadSpec

log = logging.getLogger(__name__)

ORIGIN_FILE = "origin.json"
TIMEOUT_SECONDS = 15
_FRONT_MATTER = re.compile(r"\s*---\s*\n(.*?)\n---", re.DOTALL)


class _Unreachable(PbdmtError):
    """The hub gave no answer at all."""


@contextmanager
def _explained(model: HubName) -> Iterator[None]:
    """Turn the hub's errors into ones that say what to do."""
    from huggingface_hub import errors
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    try:
        yield
    except errors.GatedRepoError:
        raise PbdmtError(
            f"{model} is gated. Accept its terms on its page of the hub, and run `hf auth login`."
        ) from None
    except errors.RevisionNotFoundError:
        raise PbdmtError(f"{model.name} has no revision {model.revision}.") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise PbdmtError(
            f"the hub has no model {model.name}, and there is no such folder. Check the spelling. "
            "For a private model, run `hf auth login`."
        ) from None
    except errors.HfHubHTTPError as error:
        raise PbdmtError(
            f"the hub refused {model}, with status {error.response.status_code}. Check the "
            "spelling, and that you may read the model."
        ) from None
    except (httpx.HTTPError, errors.LocalEntryNotFoundError, ConnectionError) as error:
        cause = str(error).partition("\n")[0]
        raise _Unreachable(
            f"cannot reach the hub for {model} ({cause}). Check the network, or download the "
            "model elsewhere and name its folder as hf:FOLDER."
        ) from None


def _cached_snapshot(model: HubName) -> tuple[Path, list[str]]:
    """Return the folder that earlier downloads left, and the names of its files, if any."""
    from huggingface_hub import errors

    try:
        folder = huggingface_hub.snapshot_download(
            model.name, revision=model.revision, allow_patterns=[CONFIG], local_files_only=True
        )
    except (errors.LocalEntryNotFoundError, errors.HFValidationError):
        return Path(), []
    return Path(folder), [path.name for path in Path(folder).iterdir()]


def pin(model: HubName) -> tuple[HubName, list[str]]:
    """Return the model at the commit that its revision now stands for, and its files' names."""
    try:
        with _explained(model):
            info = huggingface_hub.HfApi().model_info(
                model.name, revision=model.revision, timeout=TIMEOUT_SECONDS
            )
    except _Unreachable:
        folder, names = _cached_snapshot(model)
        if not has_weights(names):
            raise
        return HubName(model.name, folder.name), names
    return HubName(model.name, info.sha), [file.rfilename for file in info.siblings or ()]


def _fetch(pinned: HubName, names: Sequence[str]) -> Path:
    """Bring these files into the hub's own cache, and return their folder there."""
    folder, cached = _cached_snapshot(pinned)
    if set(names) <= set(cached):
        return folder
    with _explained(pinned):
        return Path(
            huggingface_hub.snapshot_download(
                pinned.name, revision=pinned.revision, allow_patterns=list(names)
            )
        )


def _card_metadata(folder: Path, key: str) -> list[str]:
    """Read a key's values from the YAML at the top of a model card."""
    card = folder / CARD
    if not card.is_file():
        return []
    front_matter = _FRONT_MATTER.match(card.read_text(encoding="utf-8-sig", errors="replace"))
    if front_matter is None:
        return []
    try:
        metadata = yaml.load(front_matter[1], yaml.BaseLoader)  # Norwegian's `no` stays a string
    except yaml.YAMLError:
        return []
    stated = metadata.get(key) if isinstance(metadata, dict) else None
    values = stated if isinstance(stated, list) else [stated]
    return [value for value in values if value and isinstance(value, str)]


def stated_languages(folder: Path) -> list[str]:
    return [code for code in _card_metadata(folder, "language") if re.fullmatch(LANGUAGE, code)]


def _licence_in(folder: Path) -> str | None:
    """A card whose licence is `other` gives the real one a key of its own."""
    licences = _card_metadata(folder, "license_name") or _card_metadata(folder, "license")
    return ", ".join(licence for licence in licences if licence != "unknown") or None


def origin_of(folder: Path) -> Origin:
    """Say where the files in a folder came from, as far as is known."""
    if (folder / ORIGIN_FILE).is_file():
        return Origin(**read_json(folder / ORIGIN_FILE))
    return Origin(licence=_licence_in(folder))


@dataclass(frozen=True)
class PublicFiles:
    """A public model whose small files are at hand. Its weights may have yet to come."""

    place: Path | HubName
    """A folder, or a name with its commit."""
    folder: Path
    names: list[str]
    """All the files that we read, its weights among them."""

    @classmethod
    def open(cls, place: Path | HubName) -> "PublicFiles":
        if isinstance(place, HubName):
            place, available = pin(place)
        else:
            available = [path.name for path in place.iterdir()]
        with at(place):
            small = small_files(available)
            names = small + weight_files(available)
        folder = _fetch(place, small) if isinstance(place, HubName) else place
        return cls(place, folder, names)

    @property
    def origin(self) -> Origin:
        if isinstance(self.place, Path):
            return origin_of(self.folder)
        return Origin(self.place.name, self.place.revision, _licence_in(self.folder))

    def fetch_weights(self) -> None:
        if isinstance(self.place, HubName):
            _fetch(self.place, self.names)


def described(place: Path | HubName) -> Path:
    """Return a folder with the model's JSON files, for planning. Only the first time is online."""
    if isinstance(place, HubName):
        folder, names = _cached_snapshot(place)
        if has_tokenizer(names):
            return folder
    return PublicFiles.open(place).folder


def download_model(spec: HubDownloadSpec, inputs: Inputs, out: Path) -> None:
    files = PublicFiles.open(HubName(spec.name, spec.revision))
    if files.origin.revision != spec.revision:
        log.warning("Warning: the model may change on the hub. To pin it, write %s.", files.place)
    log.warning("%s", files.origin.notice())
    files.fetch_weights()
    for name in files.names:
        link_or_copy((files.folder / name).resolve(), out / name)
    write_json(out / ORIGIN_FILE, files.origin._asdict())
