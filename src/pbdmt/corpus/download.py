"""Downloads, with a checksum, retries and a local mirror."""

import hashlib
import http.client
import shutil
import ssl
import time
import urllib.error
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from urllib.parse import unquote, urlsplit

from pbdmt.corpus.download_scripts import listed_files
from pbdmt.corpus.transfer import PartialFile, WrongContentError, request, seconds_asked_for
from pbdmt.errors import PbdmtError
from pbdmt.files.checksums import sha256
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import read_json, write_json
from pbdmt.files.writing import atomic, remove, write_text
from pbdmt.study.base import Ref, Source
from pbdmt.study.specs.text import DownloadSpec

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
        partial = PartialFile(target.with_name(f".{target.name}.part"))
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

    def checksum_file(name: str) -> Path | None:
        return checksums / name if checksums else None

    folder = resume or out
    folder.mkdir(parents=True, exist_ok=True)
    url = spec.source.location
    target = downloaded_file(folder)
    source = _RemoteFile(url, spec.source.sha256, spec.md5, spec.manual, checksum_file("sha256"))
    checksum = source.obtain(target, mirror)
    if spec.listing:
        (folder / "files").mkdir(exist_ok=True)
        for name, listed_url in listed_files(target.read_text(errors="replace"), url).items():
            file = _RemoteFile(listed_url, first_checksum=checksum_file(f"{name}.sha256"))
            file.obtain(folder / "files" / name, mirror)
    if resume:
        shutil.move(target, out)
        if spec.listing:
            shutil.move(resume / "files", out)
        remove(resume)
    write_json(out / "download.json", {"url": url, "sha256": checksum})


def problems(spec: DownloadSpec, mirror: Path | None) -> Iterator[str]:
    """Yield the reasons why a source would not come, without fetching more than a script."""
    urls = [spec.source.location]
    for url in urls:  # a script's addresses join the list as it is read
        copy = _mirrored_copy(url, mirror)
        if spec.manual and not copy:
            place = f"MIRROR/{_path_in_mirror(url)}"
            yield f"{url} needs a manual download. {spec.manual} Save it as {place}."
            continue
        is_script = spec.listing and len(urls) == 1
        try:
            content: IO[bytes] = copy.open("rb") if copy else request(url)
            with content:
                if is_script:
                    urls += listed_files(content.read().decode(errors="replace"), url).values()
        except (*_WORTH_RETRYING, PbdmtError) as error:
            yield f"{url}: {error}"
