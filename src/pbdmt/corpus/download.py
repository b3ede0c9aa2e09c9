"""Downloads, with a checksum, retries and a local mirror."""

import hashlib
import http.client
import shutil
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pbdmt.corpus.listing import listed_files
from pbdmt.errors import PbdmtError
from pbdmt.files import Inputs, read_json, sha256, write_json, write_text
from pbdmt.study.base import Ref, Source
from pbdmt.study.specs import DownloadSpec

PAUSES = (1.0, 3.0, 9.0)
"""Seconds before each further attempt."""


class _BadReplyError(Exception):
    pass


_TRANSIENT = (
    _BadReplyError,
    urllib.error.URLError,
    http.client.HTTPException,
    ssl.SSLError,
    ConnectionError,
    TimeoutError,
)


def downloaded_file(folder: Path) -> Path:
    return folder / "data"


def local_file(file: Source | Ref, inputs: Inputs) -> Path:
    return Path(file.location) if isinstance(file, Source) else downloaded_file(inputs[file])


def origin(file: Source | Ref, inputs: Inputs) -> str:
    """The path or address by which the user knows it."""
    if isinstance(file, Source):
        return file.location
    return str(read_json(inputs[file] / "download.json")["url"])


def _open(url: str, start: int = 0) -> http.client.HTTPResponse:
    request = urllib.request.Request(url, headers={"Range": f"bytes={start}-"} if start else {})
    reply: http.client.HTTPResponse = urllib.request.urlopen(request, timeout=60)
    if reply.headers.get_content_type() == "text/html":
        reply.close()
        raise _BadReplyError("the server sent a web page instead of the file")
    return reply


def _fetch(url: str, target: Path) -> None:
    """Go on from what an earlier attempt left, if the server can."""
    with _open(url, target.stat().st_size if target.exists() else 0) as reply:
        with target.open("ab" if reply.status == http.client.PARTIAL_CONTENT else "wb") as file:
            before = file.tell()
            shutil.copyfileobj(reply, file)
            got = file.tell() - before
        if got != (promised := int(reply.headers.get("Content-Length", got))):
            raise _BadReplyError(f"the reply ended after {got} of {promised} bytes")


def _mirrored(url: str, mirror: Path | None) -> tuple[Path, Path | None]:
    """Where a mirror keeps this address, and the file if it is there."""
    address = urlsplit(url)
    place = Path(address.netloc + unquote(address.path))
    if ".." in place.parts:
        raise PbdmtError(f"the address {url} leads out of its host's folder.")
    if mirror and not mirror.is_dir():
        raise PbdmtError(f"the mirror {mirror} is not a folder. Correct PBDMT_MIRROR or `mirror`.")
    return place, mirror / place if mirror and (mirror / place).is_file() else None


@dataclass(frozen=True)
class _Wanted:
    url: str
    sha256: str | None
    md5: str | None
    manual: str | None
    memory: Path | None
    """Where the first download's checksum is kept, if no checksum was given."""

    def verify(self, path: Path) -> str:
        found = sha256(path)
        if self.sha256 and found != self.sha256:
            raise _BadReplyError(f"its sha256 is {found}, not the expected {self.sha256}")
        if self.md5:
            with path.open("rb") as file:
                if (md5 := hashlib.file_digest(file, "md5").hexdigest()) != self.md5:
                    raise _BadReplyError(f"its md5 is {md5}, not the expected {self.md5}")
        if self.memory and not self.sha256:
            if not self.memory.exists():
                write_text(self.memory, found + "\n")
            elif self.memory.read_text().strip() != found:
                raise _BadReplyError(
                    f"it has changed since its first download (delete {self.memory} to accept that)"
                )
        return found

    def obtain(self, target: Path, mirror: Path | None) -> str:
        """Return the file's sha256."""
        place, copy = _mirrored(self.url, mirror)
        advice = f"save the file as DIR/{place} and set PBDMT_MIRROR=DIR"
        if copy:
            shutil.copyfile(copy, target)
            try:
                return self.verify(target)
            except _BadReplyError as error:
                raise PbdmtError(
                    f"{copy}: {error}. Replace the file, or correct the corpus's sha256."
                ) from None
        if self.manual:
            raise PbdmtError(f"this file needs a manual download. {self.manual} Then {advice}.")
        for pause in (*PAUSES, None):
            try:
                _fetch(self.url, target)
                whole = target.rename(target.with_name(".unverified"))  # never to be continued
                found = self.verify(whole)
                whole.rename(target)
                return found
            except _TRANSIENT as error:
                problem = error
                time.sleep(pause or 0)
        raise PbdmtError(
            f"cannot download {self.url}: {problem}. Check the network and the corpus's url "
            f"and sha256, or {advice}."
        )


def download(
    spec: DownloadSpec, out: Path, mirror: Path | None, checksums: Path | None = None
) -> None:
    """`checksums` is a folder that outlives the download."""
    url, target = spec.source.location, downloaded_file(out)
    memory = checksums and checksums / "sha256"
    found = _Wanted(url, spec.source.sha256, spec.md5, spec.manual, memory).obtain(target, mirror)
    if spec.listing:
        (out / "files").mkdir()
        for name, address in listed_files(target.read_text(errors="replace"), url).items():
            memory = checksums and checksums / f"{name}.sha256"
            _Wanted(address, None, None, None, memory).obtain(out / "files" / name, mirror)
    write_json(out / "download.json", {"url": url, "sha256": found})


def problems(spec: DownloadSpec, mirror: Path | None) -> Iterator[str]:
    """Why a source would not come, without fetching it."""
    urls = [spec.source.location]
    for url in urls:
        place, copy = _mirrored(url, mirror)
        if spec.manual and not copy:
            yield f"{url} needs a manual download. {spec.manual} Save it as MIRROR/{place}."
            continue
        try:
            with copy.open("rb") if copy else _open(url) as reply:
                if spec.listing and len(urls) == 1:
                    urls += listed_files(reply.read().decode(errors="replace"), url).values()
        except (*_TRANSIENT, PbdmtError) as error:
            yield f"{url}: {error}"
