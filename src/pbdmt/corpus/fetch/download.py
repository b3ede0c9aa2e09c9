"""Downloads, with a checksum, retries and a local mirror."""

import hashlib
import http.client
import logging
import shutil
import ssl
import time
import urllib.error
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO
from urllib.parse import unquote, urlsplit

from pbdmt.corpus.fetch.download_scripts import listed_files, release_files
from pbdmt.corpus.fetch.http import PartialFile, WrongContentError, request, seconds_asked_for
from pbdmt.corpus.matching import hash64
from pbdmt.errors import PbdmtError
from pbdmt.files.checksums import sha256
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import read_json, write_json
from pbdmt.files.writing import atomic, remove, write_text
from pbdmt.study.base import Ref, Source
from pbdmt.study.specs.text import DownloadSpec

log = logging.getLogger(__name__)

PAUSES = (1.0, 3.0, 9.0)
"""Seconds to wait after each attempt in a row that brought no new byte. One more ends the job."""

_WORTH_RETRYING = (
    WrongContentError,
    urllib.error.URLError,
    http.client.HTTPException,
    ssl.SSLError,
    ConnectionError,
    TimeoutError,
)


def downloaded_file(folder: Path) -> Path:
    return folder / "data"


def local_file(file: Source | Ref, inputs: Inputs) -> Path:
    """Return where a file is: a user's file stays in its place, and a download is in the store."""
    if isinstance(file, Source):
        return Path(file.location)
    return downloaded_file(inputs[file])


def origin(file: Source | Ref, inputs: Inputs) -> str:
    """Return the path or the address by which the user knows a file."""
    if isinstance(file, Source):
        return file.location
    return str(read_json(inputs[file] / "download.json")["url"])


def _path_in_mirror(url: str) -> Path:
    """Return where any mirror keeps an address: in the host's folder, under the address's path."""
    address = urlsplit(url)
    path = Path(address.netloc + unquote(address.path))
    if ".." in path.parts:
        raise PbdmtError(f"the address {url} leads out of its host's folder.")
    return path


def _mirrored_copy(url: str, mirror: Path | None) -> Path | None:
    """Return the mirror's copy of an address, if it has one."""
    path = _path_in_mirror(url)
    if mirror is None:
        return None
    if not mirror.is_dir():
        raise PbdmtError(f"the mirror {mirror} is not a folder. Correct PBDMT_MIRROR or `mirror`.")
    copy = mirror / path
    return copy if copy.is_file() else None


@dataclass(frozen=True)
class _RemoteFile:
    url: str
    sha256: str | None = None
    md5: str | None = None
    manual: str | None = None
    """Instructions for the user, if no program may download the file."""
    first_checksum: Path | None = None
    """Where the first download's SHA-256 is kept, to hold later ones to it if none was given."""

    def obtain(self, target: Path, mirror: Path | None) -> str:
        """Put the file at `target`, from the mirror or else the network, and return its SHA-256."""
        copy = _mirrored_copy(self.url, mirror)
        if copy:
            return self._copy_from_mirror(copy, target)
        advice = f"save the file as DIR/{_path_in_mirror(self.url)} and set PBDMT_MIRROR=DIR"
        if self.manual:
            raise PbdmtError(f"this file needs a manual download. {self.manual} Then {advice}.")
        try:
            return self._download(target)
        except _WORTH_RETRYING as error:
            raise PbdmtError(
                f"cannot download {self.url}: {error}. Check the network and the corpus's url "
                f"and sha256, or {advice}."
            ) from None

    def _copy_from_mirror(self, copy: Path, target: Path) -> str:
        try:
            with atomic(target) as partial:
                shutil.copyfile(copy, partial)
                return self._verify(partial)
        except WrongContentError as error:
            raise PbdmtError(
                f"{copy}: {error}. Replace the file, or correct the corpus's sha256."
            ) from None

    def _attempt(self, partial: PartialFile, target: Path) -> str:
        if not target.exists():  # an earlier job may have finished this file of a listing
            partial.complete(self.url)
            partial.path.rename(target)
            partial.discard()
        try:
            return self._verify(target)
        except WrongContentError:
            target.unlink()
            raise

    def _download(self, target: Path) -> str:
        # Each address has a part of its own, since a repacked archive has other bytes.
        partial = PartialFile(target.with_name(f".{target.name}.{hash64(self.url):x}.part"))
        if not (partial.version or self.sha256 or self.md5):
            partial.discard()  # nothing would show if the file had changed since an earlier job
        most_bytes = partial.size
        pauses = list(PAUSES)
        while True:
            try:
                return self._attempt(partial, target)
            except _WORTH_RETRYING as error:
                if partial.size > most_bytes:
                    most_bytes = partial.size
                    pauses = list(PAUSES)
                elif pauses:
                    time.sleep(max(pauses.pop(0), seconds_asked_for(error)))
                else:
                    raise

    def _verify(self, path: Path) -> str:
        checksum = sha256(path)
        if self.sha256 and checksum != self.sha256:
            raise WrongContentError(f"its sha256 is {checksum}, not the expected {self.sha256}")
        if self.md5:
            with path.open("rb") as file:
                md5 = hashlib.file_digest(file, "md5").hexdigest()
            if md5 != self.md5:
                raise WrongContentError(f"its md5 is {md5}, not the expected {self.md5}")
        if self.first_checksum and not self.sha256:
            if not self.first_checksum.exists():
                write_text(self.first_checksum, checksum + "\n")
            elif self.first_checksum.read_text().strip() != checksum:
                raise WrongContentError(
                    "it has changed since its first download "
                    f"(delete {self.first_checksum} to accept that)"
                )
        return checksum


def _addresses(spec: DownloadSpec, checksums: Path | None) -> list[_RemoteFile]:
    """Return the source at each of its addresses, in the order in which they are tried."""
    first = _RemoteFile(
        spec.source.location,
        spec.source.sha256,
        spec.md5,
        spec.manual,
        first_checksum=checksums and checksums / "sha256",
    )
    addresses = [first]
    if spec.second_url:
        addresses.append(replace(first, url=spec.second_url, manual=None))
    if spec.repacked_url:
        its_checksum = checksums and checksums / "repacked.sha256"
        addresses.append(_RemoteFile(spec.repacked_url, first_checksum=its_checksum))
    return addresses


def _obtain_any(addresses: list[_RemoteFile], target: Path, mirror: Path | None) -> tuple[str, str]:
    """Return the address that gave the file, and the file's SHA-256."""
    mirrored = [file for file in addresses if _mirrored_copy(file.url, mirror)]
    failures: list[str] = []
    for file in mirrored[:1] or addresses:
        if failures:
            log.warning("Warning: %s Trying %s.", failures[-1], file.url)
        try:
            return file.url, file.obtain(target, mirror)
        except PbdmtError as error:
            failures.append(str(error))
    raise PbdmtError(" ".join(failures))


def _needed_files(spec: DownloadSpec, script: bytes) -> dict[str, str]:
    url = spec.source.location
    return release_files(listed_files(script.decode(errors="replace"), url), url, spec.monolingual)


def download(
    spec: DownloadSpec,
    out: Path,
    mirror: Path | None,
    checksums: Path | None = None,
    resume: Path | None = None,
) -> None:
    """Obtain a source, and the files that it lists if it is a script.

    Two folders outlive a failure. `checksums` keeps the checksums of first downloads, and `resume`
    keeps what has come so far.
    """
    folder = resume or out
    folder.mkdir(parents=True, exist_ok=True)
    target = downloaded_file(folder)
    url, checksum = _obtain_any(_addresses(spec, checksums), target, mirror)
    if spec.listing:
        (folder / "files").mkdir(exist_ok=True)
        for name, listed_url in _needed_files(spec, target.read_bytes()).items():
            file = _RemoteFile(
                listed_url, first_checksum=checksums and checksums / f"{name}.sha256"
            )
            file.obtain(folder / "files" / name, mirror)
    for unfinished in folder.glob(".*"):  # what an address that failed has left
        remove(unfinished)
    if resume:
        shutil.move(target, out)
        if spec.listing:
            shutil.move(resume / "files", out)
        remove(resume)
    write_json(out / "download.json", {"url": url, "sha256": checksum})


def _open(file: _RemoteFile, mirror: Path | None) -> IO[bytes]:
    """Ask for a file, without reading it yet."""
    copy = _mirrored_copy(file.url, mirror)
    if copy:
        return copy.open("rb")
    if file.manual:
        place = f"MIRROR/{_path_in_mirror(file.url)}"
        raise PbdmtError(f"it needs a manual download. {file.manual} Save it as {place}.")
    return request(file.url)


def _problem(file: _RemoteFile, mirror: Path | None) -> str | None:
    try:
        _open(file, mirror).close()
    except (*_WORTH_RETRYING, PbdmtError) as error:
        return f"{file.url}: {error}"
    return None


def problems(spec: DownloadSpec, mirror: Path | None) -> list[str]:
    """List the reasons why a source would not come, without fetching more than a script."""
    addresses = _addresses(spec, checksums=None)
    if spec.listing:
        try:
            with _open(addresses[0], mirror) as script:
                urls = _needed_files(spec, script.read()).values()
        except (*_WORTH_RETRYING, PbdmtError) as error:
            return [f"{spec.source.location}: {error}"]
        return list(filter(None, (_problem(_RemoteFile(url), mirror) for url in urls)))

    found = []
    mirrored = [file for file in addresses if _mirrored_copy(file.url, mirror)]
    for file in mirrored or addresses:
        problem = _problem(file, mirror)
        if problem is None:
            return []
        found.append(problem)
    return found
