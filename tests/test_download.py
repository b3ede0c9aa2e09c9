import gzip
import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from pbdmt import PbdmtError
from pbdmt.corpus import download as module
from pbdmt.files import atomic
from pbdmt.study.specs import DownloadSpec, Source

DATA = gzip.compress(b"one\ntwo\n" * 50)
SHA = hashlib.sha256(DATA).hexdigest()
REPLIES = {
    "missing": b"HTTP/1.1 404 Not Found\r\n\r\n",
    "half": b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(DATA), DATA[:20]),
    "page": b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<html>Sign in</html>",
    "chunked": b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n"
    % (len(DATA), DATA),
}


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(module, "PAUSES", (0, 0, 0))


@pytest.fixture
def serve():
    script = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(REPLIES[script.pop(0)])

    def serve(*replies):
        script.extend(replies)
        return f"http://127.0.0.1:{server.server_port}/corpus.gz"

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield serve
        server.shutdown()


def fetch(url, sha256=SHA, mirror=None):
    with atomic(Path("store/entry"), folder=True) as out:
        module.download(DownloadSpec(source=Source(location=url, sha256=sha256)), out, mirror)
    return Path("store/entry/data").read_bytes()


@pytest.mark.parametrize("sha256", [SHA, None])
def test_it_retries_until_the_reply_is_good(serve, sha256):
    assert fetch(serve("missing", "half", "page", "chunked"), sha256) == DATA


@pytest.mark.parametrize(
    ("reply", "sha256", "cause"),
    [
        ("missing", SHA, "404"),
        ("half", None, "ended after 20"),
        ("page", None, "web page"),
        ("chunked", "0" * 64, f"sha256 is {SHA}"),
    ],
)
def test_a_bad_download_leaves_no_file(serve, reply, sha256, cause):
    with pytest.raises(PbdmtError, match=f"corpus.gz: .*{cause}.*PBDMT_MIRROR"):
        fetch(serve(*[reply] * 4), sha256)
    assert not list(Path("store").iterdir())


def test_without_a_network_the_message_says_where_a_mirror_keeps_the_file():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(PbdmtError, match=f"save the file as DIR/{host}/a/b.gz"):
            fetch(f"http://{host}/a/b.gz")
        Path("mirror", host, "a").mkdir(parents=True)
        Path("mirror", host, "a/b.gz").write_bytes(DATA)
        assert fetch(f"http://{host}/a/b.gz", mirror=Path("mirror")) == DATA
        with pytest.raises(PbdmtError, match=r"mirror/.*b.gz: its sha256 is .* Replace the file"):
            fetch(f"http://{host}/a/b.gz", "0" * 64, Path("mirror"))
        with pytest.raises(PbdmtError, match="mirror typo is not a folder"):
            fetch(f"http://{host}/a/b.gz", mirror=Path("typo"))
