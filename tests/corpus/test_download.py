"""Downloads, from a server that misbehaves on request."""

import gzip
import hashlib
import math
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from pbdmt import PbdmtError
from pbdmt.corpus.fetch import download as module
from pbdmt.files.versioned import read_json
from pbdmt.files.writing import atomic
from pbdmt.study.base import Source
from pbdmt.study.specs.text import DownloadSpec

DATA = gzip.compress(b"one\ntwo\n" * 50, mtime=0)  # its hash is in test ids, so no clock
SHA = hashlib.sha256(DATA).hexdigest()
REPLIES = {
    "missing": b"HTTP/1.1 404 Not Found\r\n\r\n",
    "half": b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(DATA), DATA[:20]),
    "rest": b"HTTP/1.1 206 Partial Content\r\n\r\n%s" % DATA[20:],
    "other": b"HTTP/1.1 200 OK\r\n\r\nother",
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
            assert script[0] != "rest" or self.headers["Range"] == "bytes=20-"
            self.wfile.write(REPLIES[script.pop(0)])

    def serve(*replies):
        script.extend(replies)
        return f"http://127.0.0.1:{server.server_port}/corpus.gz"

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield serve
        server.shutdown()


def fetch(url, sha256=SHA, mirror=None, checksums=None, resume=None, **more):
    with atomic(Path("store/entry"), folder=True) as out:
        spec = DownloadSpec(source=Source(location=url, sha256=sha256), **more)
        module.download(spec, out, mirror, checksums, resume)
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
        fetch(serve(*[reply] * 5), sha256)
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


def test_a_broken_download_goes_on_where_it_stopped(serve):
    assert fetch(serve("half", "rest")) == DATA


def test_the_first_downloads_checksum_is_enforced_and_so_is_an_md5(serve):
    fetch(serve("chunked"), None, checksums=Path("sums"))
    with pytest.raises(PbdmtError, match="changed since its first download"):
        fetch(serve(*["other"] * 4), None, checksums=Path("sums"))
    assert fetch(serve("other", "chunked"), None, md5=hashlib.md5(DATA).hexdigest()) == DATA


def test_a_manual_source_says_where_to_put_the_file_and_asks_no_server(serve):
    with pytest.raises(
        PbdmtError, match=r"Register first\. Then save the file as DIR/127.*corpus.gz"
    ):
        fetch(serve(), manual="Register first.")


def test_checking_a_source_names_what_does_not_answer(serve):
    spec = DownloadSpec(source=Source(location=serve("chunked", "missing")))
    assert list(module.problems(spec, None)) == []
    assert list(module.problems(spec, None)) == [
        f"{spec.source.location}: HTTP Error 404: Not Found"
    ]


@pytest.fixture
def grudging():
    """A server that honours ranges, but sends only a few bytes at a time, and may break down."""
    state = SimpleNamespace(files={"/a": DATA}, replies_left=1000, asked=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = state.files[self.path]
            tag = f'"{hashlib.md5(content).hexdigest()}"'
            is_continued = "Range" in self.headers and self.headers["If-Range"] == tag
            start = int(self.headers["Range"][6:-1]) if is_continued else 0
            state.asked.append((self.path, start))
            state.replies_left -= 1
            if state.replies_left < 0:
                self.wfile.write(b"HTTP/1.1 503 Busy\r\nRetry-After: 7\r\n\r\n")
                return
            piece = content[start : start + 4]
            if is_continued:
                last = start + len(piece) - 1
                head = f"206 Partial Content\r\nContent-Range: bytes {start}-{last}/{len(content)}"
            else:
                head = f"200 OK\r\nContent-Length: {len(content)}"
            self.wfile.write(f"HTTP/1.1 {head}\r\nETag: {tag}\r\n\r\n".encode() + piece)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        yield state
        server.shutdown()


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(module.time, "sleep", seconds.append)
    return seconds


def test_attempts_that_bring_bytes_are_not_counted(grudging):
    assert fetch(f"{grudging.url}/a") == DATA
    assert len(grudging.asked) == math.ceil(len(DATA) / 4) > 4


@pytest.mark.parametrize("now", [DATA, DATA[::-1]], ids=["the same file", "a changed file"])
def test_the_next_job_goes_on_from_what_came_unless_the_file_has_changed(grudging, waits, now):
    grudging.replies_left = 3
    with pytest.raises(PbdmtError, match="503"):
        fetch(f"{grudging.url}/a", None, resume=Path("resume"))
    assert waits == [7, 7, 7]  # as the server asked
    grudging.files["/a"] = now
    grudging.replies_left = 1000
    grudging.asked.clear()
    assert fetch(f"{grudging.url}/a", None, resume=Path("resume")) == now
    assert grudging.asked[0] == ("/a", 12 if now == DATA else 0)
    assert sorted(path.name for path in Path("store/entry").iterdir()) == ["data", "download.json"]
    assert not Path("resume").exists()


def listing(server, *names):
    """Serve a script that lists these files, and return its address."""
    script = "".join(f"wget {server.url}/{name}\n" for name in names)
    server.files |= {"/list": script.encode()} | {f"/{name}": DATA for name in names}
    return f"{server.url}/list"


TARGET_SIDE = ["train.src-trg.trg.bin", "train.src-trg.trg.idx"]
SOURCE_SIDE = ["train.src-trg.src.bin", "train.src-trg.src.idx"]


def test_a_listings_finished_and_unread_files_are_not_fetched(grudging, waits):
    url = listing(grudging, *SOURCE_SIDE, *TARGET_SIDE, "dict.trg.txt")
    grudging.replies_left = math.ceil(len(grudging.files["/list"]) / 4) + math.ceil(len(DATA) / 4)
    options = {"resume": Path("resume"), "listing": True, "monolingual": True}
    with pytest.raises(PbdmtError, match=r"trg\.idx: "):
        fetch(url, None, **options)
    grudging.replies_left = 1000
    grudging.asked.clear()
    fetch(url, None, **options)
    assert {path for path, _ in grudging.asked} == {"/train.src-trg.trg.idx"}
    files = {path.name: path.read_bytes() for path in Path("store/entry/files").iterdir()}
    assert files == dict.fromkeys(TARGET_SIDE, DATA)


@pytest.mark.parametrize(
    ("names", "lacking"), [(["corpus.tar"], "train*.trg.bin"), (TARGET_SIDE, SOURCE_SIDE[0])]
)
def test_a_listing_that_could_not_be_read_is_refused_before_its_files_come(names, lacking):
    url = "http://127.0.0.1/download.sh"
    Path("mirror/127.0.0.1").mkdir(parents=True)
    script = "".join(f"wget http://127.0.0.1/{name}\n" for name in names)
    Path("mirror/127.0.0.1/download.sh").write_text(script)
    spec = DownloadSpec(source=Source(location=url), listing=True)
    (problem,) = module.problems(spec, Path("mirror"))
    assert f"lists no {lacking}" in problem
    with pytest.raises(PbdmtError, match="lists no"):
        fetch(url, None, Path("mirror"), listing=True)


def test_a_second_address_is_held_to_the_checksum_and_a_repacked_one_to_its_own(serve):
    url = serve(*["missing"] * 4, "other", "chunked")
    assert fetch(url, second_url=f"{url}.2") == DATA

    repacked = {"repacked_url": f"{url}.zip", "checksums": Path("sums")}
    assert fetch(serve("half", *["missing"] * 4, "other"), **repacked) == b"other"
    assert read_json(Path("store/entry/download.json"))["url"] == f"{url}.zip"
    assert sorted(path.name for path in Path("store/entry").iterdir()) == ["data", "download.json"]
    with pytest.raises(PbdmtError, match=r"404.*corpus\.gz\.zip: it has changed"):
        fetch(serve(*["missing"] * 4, *["chunked"] * 4), **repacked)


def test_a_source_answers_if_any_of_its_addresses_does(serve):
    url = serve("missing", "chunked", "missing", "page")
    spec = DownloadSpec(source=Source(location=url), second_url=f"{url}.2")
    assert module.problems(spec, None) == []
    assert len(module.problems(spec, None)) == 2
