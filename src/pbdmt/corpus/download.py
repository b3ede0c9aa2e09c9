"""Downloads, with a checksum, retries and a local mirror."""

import http.client
import shutil
import ssl
import time
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pbdmt.errors import PbdmtError
from pbdmt.files import sha256, write_json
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


def _fetch(url: str, target: Path) -> None:
    with urllib.request.urlopen(url, timeout=60) as reply, target.open("wb") as file:
        if reply.headers.get_content_type() == "text/html":
            raise _BadReplyError("the server sent a web page instead of the file")
        shutil.copyfileobj(reply, file)
        promised = int(reply.headers.get("Content-Length", file.tell()))
        if file.tell() != promised:
            raise _BadReplyError(f"the reply ended after {file.tell()} of {promised} bytes")


def _verify(path: Path, expected: str | None) -> None:
    if expected and (found := sha256(path)) != expected:
        raise _BadReplyError(f"its sha256 is {found}, not the expected {expected}")


def download(spec: DownloadSpec, out: Path, mirror: Path | None) -> None:
    url, expected, target = spec.source.location, spec.source.sha256, downloaded_file(out)
    address = urlsplit(url)
    place = Path(address.netloc + unquote(address.path))
    if mirror and not mirror.is_dir():
        raise PbdmtError(f"the mirror {mirror} is not a folder. Correct PBDMT_MIRROR or `mirror`.")
    if mirror and (mirror / place).is_file():
        shutil.copyfile(mirror / place, target)
        try:
            _verify(target, expected)
        except _BadReplyError as error:
            raise PbdmtError(
                f"{mirror / place}: {error}. Replace the file, or correct the corpus's sha256."
            ) from None
    else:
        for pause in (*PAUSES, None):
            try:
                _fetch(url, target)
                _verify(target, expected)
                break
            except _TRANSIENT as error:
                if pause is None:
                    raise PbdmtError(
                        f"cannot download {url}: {error}. Check the network and the corpus's url "
                        f"and sha256, or save the file as DIR/{place} and set PBDMT_MIRROR=DIR."
                    ) from None
                time.sleep(pause)
    write_json(out / "download.json", {"url": url, "sha256": expected or sha256(target)})
