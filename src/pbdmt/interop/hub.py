"""Downloading from the Hugging Face hub, and reading a model's licence."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import yaml
from huggingface_hub import HfApi, errors, snapshot_download
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from pbdmt.corpus.origin import Origin
from pbdmt.errors import PbdmtError, at
from pbdmt.files.locations import Inputs
from pbdmt.files.public_files import CARD, small_files, weight_files
from pbdmt.files.versioned import read_json, write_json
from pbdmt.files.writing import link_or_copy
from pbdmt.study.public_names import HubName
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


def _cached_snapshot(model: HubName, names: Sequence[str] = ()) -> Path | None:
    """Return the folder that an earlier download left, if it has these files."""
    try:
        folder = snapshot_download(
            model.name, revision=model.revision, allow_patterns=list(names), local_files_only=True
        )
    except errors.LocalEntryNotFoundError:
        return None
    return Path(folder)


def pin(model: HubName) -> tuple[HubName, list[str]]:
    """Return the model at the commit that its revision now stands for, and its files' names."""
    try:
        with _explained(model):
            info = HfApi().model_info(model.name, revision=model.revision, timeout=TIMEOUT_SECONDS)
    except _Unreachable:
        cached = _cached_snapshot(model)
        if cached is None:
            raise
        return HubName(model.name, cached.name), [path.name for path in cached.iterdir()]
    return HubName(model.name, info.sha), [file.rfilename for file in info.siblings or ()]


def fetch(pinned: HubName, names: Sequence[str]) -> Path:
    """Bring these files into the hub's own cache, and return their folder there."""
    cached = _cached_snapshot(pinned, names)
    if cached and all((cached / name).is_file() for name in names):
        return cached
    with _explained(pinned):
        folder = snapshot_download(
            pinned.name, revision=pinned.revision, allow_patterns=list(names)
        )
    return Path(folder)


def licence_in(folder: Path) -> str | None:
    """Read the licence from the YAML at the top of a model card."""
    card = folder / CARD
    if not card.is_file():
        return None
    front_matter = _FRONT_MATTER.match(card.read_text(encoding="utf-8-sig", errors="replace"))
    try:
        metadata = yaml.safe_load(front_matter[1]) if front_matter else None
    except yaml.YAMLError:
        return None
    if not isinstance(metadata, dict):
        return None
    licence = metadata.get("license_name") or metadata.get("license")
    if isinstance(licence, list):
        licence = ", ".join(map(str, licence))
    return str(licence) if licence else None


def origin_of(folder: Path) -> Origin:
    """Say where the files in a folder came from, as far as is known."""
    if (folder / ORIGIN_FILE).is_file():
        return Origin(**read_json(folder / ORIGIN_FILE))
    return Origin(licence=licence_in(folder))


def download_model(spec: HubDownloadSpec, inputs: Inputs, out: Path) -> None:
    pinned, available = pin(HubName(spec.name, spec.revision))
    if pinned.revision != spec.revision:
        log.warning("Warning: the model may change on the hub. To pin it, write %s.", pinned)
    with at(pinned):
        names = small_files(available) + weight_files(available)
    snapshot = fetch(pinned, names)
    for name in names:
        link_or_copy((snapshot / name).resolve(), out / name)
    origin = Origin(pinned.name, pinned.revision, licence_in(out))
    write_json(out / ORIGIN_FILE, origin._asdict())
    log.warning("%s", origin.notice())
