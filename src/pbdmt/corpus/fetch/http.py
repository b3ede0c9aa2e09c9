"""One file over HTTP, in as many requests as it takes."""

import email.utils
import http.client
import re
import shutil
import time
import urllib.error
import urllib.request
from pathlib import Path

from pbdmt.files.writing import remove, write_text

TIMEOUT_SECONDS = 60
LONGEST_WAIT_SECONDS = 600
"""A server that asks for more patience than this gets only this much."""


class WrongContentError(Exception):
    """What arrived is not the file that was asked for."""


def request(url: str, headers: dict[str, str] | None = None) -> http.client.HTTPResponse:
    asked = urllib.request.Request(url, headers=headers or {})
    reply: http.client.HTTPResponse = urllib.request.urlopen(asked, timeout=TIMEOUT_SECONDS)
    if reply.headers.get_content_type() == "text/html":
        reply.close()
        raise WrongContentError("the server sent a web page instead of the file")
    return reply


def seconds_asked_for(error: Exception) -> float:
    """How long a busy server's `Retry-After` says to wait, in seconds or as a date."""
    if not isinstance(error, urllib.error.HTTPError):
        return 0
    value = error.headers.get("Retry-After", "").strip()
    date = email.utils.parsedate_tz(value)
    seconds = 0.0
    if value.isdecimal():
        seconds = int(value)
    elif date:
        seconds = email.utils.mktime_tz(date) - time.time()
    return min(seconds, LONGEST_WAIT_SECONDS)


class PartialFile:
    """The start of a download, and which version of the server's file it is the start of."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._version_file = path.with_name(f"{path.name}.version")

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    @property
    def version(self) -> str:
        """The server's tag or date for the file, if it gave one."""
        return self._version_file.read_text() if self._version_file.exists() else ""

    def discard(self) -> None:
        remove(self.path)
        remove(self._version_file)

    def _note_version(self, reply: http.client.HTTPResponse) -> None:
        tag = reply.headers.get("ETag", "")
        is_exact = tag and not tag.startswith("W/")  # a weak tag does not vouch for the bytes
        write_text(self._version_file, tag if is_exact else reply.headers.get("Last-Modified", ""))

    def _request_rest(self, url: str) -> http.client.HTTPResponse:
        headers = {}
        if self.size:
            headers["Range"] = f"bytes={self.size}-"
            if self.version:
                headers["If-Range"] = self.version  # if the file has changed, all of it comes
        try:
            return request(url, headers)
        except urllib.error.HTTPError as error:
            if error.code == http.client.REQUESTED_RANGE_NOT_SATISFIABLE:
                self.discard()
            raise

    def complete(self, url: str) -> None:
        """Ask once for the rest. If that does not complete the file, raise, and keep what came."""
        with self._request_rest(url) as reply:
            is_continued = reply.status == http.client.PARTIAL_CONTENT
            if not is_continued:
                self.discard()
                self._note_version(reply)
            start = self.size
            with self.path.open("ab") as file:
                shutil.copyfileobj(reply, file)
        whole_size = re.search(r"/(\d+)$", reply.headers.get("Content-Range", ""))
        if whole_size:  # a server may send less than the rest
            promised = int(whole_size[1])
        elif "Content-Length" in reply.headers:
            promised = start + int(reply.headers["Content-Length"])
        else:
            return
        if self.size != promised:
            raise WrongContentError(f"the reply ended after {self.size} of {promised} bytes")
