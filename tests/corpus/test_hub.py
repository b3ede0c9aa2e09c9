"""Downloading public models, from a stand-in for the hub on this machine."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import huggingface_hub
import pytest
import tiny
from huggingface_hub import constants
from interop.transformers_oracle import pbdmt

from pbdmt import PbdmtError, Translator
from pbdmt.corpus.fetch.hub import origin_of
from pbdmt.networks.stored import Model
from pbdmt.workflow.sources import check_sources

COMMIT = "c0ffee" + "0" * 34
NAME = "lab/opus"


class Hub(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_GET(self):
        path = urlsplit(self.path).path
        files = {file.name: file.read_bytes() for file in self.server.folder.iterdir()}
        hashes = {name: hashlib.sha1(content).hexdigest() for name, content in files.items()}
        if "lab/gated" in path:
            self._answer(403, X_Error_Code="GatedRepo")
        elif "lab/blocked" in path:
            self._answer(403)
        elif NAME not in path:
            self._answer(404, X_Error_Code="RepoNotFound")
        elif path.endswith("/revision/v9"):
            self._answer(404, X_Error_Code="RevisionNotFound")
        elif "/resolve/" in path:
            name = path.rpartition("/")[2]
            self.server.asked.add(name)
            self._answer(200, files[name], ETag=f'"{hashes[name]}"', X_Repo_Commit=COMMIT)
        elif "/tree/" in path:
            tree = [
                {"type": "file", "path": n, "size": len(files[n]), "oid": hashes[n]} for n in files
            ]
            self._answer(200, json.dumps(tree).encode())
        else:
            siblings = [{"rfilename": name} for name in files]
            self._answer(
                200, json.dumps({"id": NAME, "sha": COMMIT, "siblings": siblings}).encode()
            )

    do_HEAD = do_GET


@pytest.fixture
def hub(public, monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.folder = Path(shutil.copytree(public("marian"), tmp_path / "served"))
    for unwanted in ("own_code.py", "pytorch_model.bin", "tf_model.h5"):
        (server.folder / unwanted).write_text("unwanted")
    server.asked = set()
    address = f"http://127.0.0.1:{server.server_port}"
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    huggingface_hub.close_session()  # a new one reads this test's no_proxy
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    go_offline(server)


def go_offline(server):
    server.shutdown()
    server.server_close()
    huggingface_hub.close_session()


def study(model):
    table = {"direction": "en-qaa", **tiny.SPLITS, "model": model, "new_languages": "qaa"}
    return tiny.project(tables={"ablation": None, "adaptation": table})


def test_an_import_is_pinned_takes_only_data_and_repeats_offline(hub):
    assert "lab/opus is licensed under cc-by-nc-4.0" in pbdmt("import", f"hf:{NAME}", "model")
    assert Model.load(Path("model")).source.origin == (NAME, COMMIT, "cc-by-nc-4.0")
    assert "model.safetensors" in hub.asked
    assert not hub.asked & {"own_code.py", "pytorch_model.bin", "tf_model.h5"}
    go_offline(hub)
    pbdmt("import", f"hf:{NAME}@{COMMIT}", "again")
    assert Translator.load("again").translate(["The dog waits."])


def test_a_wrong_language_is_told_of_before_the_weights_come(hub):
    with pytest.raises(PbdmtError, match="no target language fr"):
        pbdmt("import", f"hf:{NAME}", "model", "--languages", "en", "fr")
    assert "model.safetensors" not in hub.asked


def test_the_weights_are_part_of_fetch_and_planning_is_online_only_once(hub, caplog):
    project = study(f"hf:{NAME}@{COMMIT}")
    assert "model.safetensors" not in hub.asked
    assert project.downloads() == [project.store["opus.files"]]
    check_sources(project)
    folder = tiny.build(project, "opus.files")["opus.files"]
    assert origin_of(folder).revision == COMMIT
    assert "forbids commercial use" in caplog.text
    go_offline(hub)
    assert study(f"hf:{NAME}@{COMMIT}").plan.keys == project.plan.keys
    shutil.rmtree(constants.HF_HUB_CACHE)
    assert (tiny.build(project, "parent")["parent"] / "model.safetensors").exists()
    with pytest.raises(PbdmtError, match="cannot reach the hub"):
        check_sources(project)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("lab/opsu", "the hub has no model lab/opsu"),
        ("lab/gated", "is gated. Accept its terms"),
        ("lab/blocked", "the hub refused hf:lab/blocked, with status 403"),
        (f"{NAME}@v9", "has no revision v9"),
        ("./no/such/folder", "neither a folder nor a name on the hub"),
        ("", "neither a folder nor a name on the hub"),
    ],
)
def test_the_hubs_refusals_are_explained(hub, name, message):
    with pytest.raises(PbdmtError, match=message):
        pbdmt("import", f"hf:{name}", "model")


def test_no_network_is_explained(hub):
    go_offline(hub)
    with pytest.raises(PbdmtError, match="cannot reach the hub for hf:lab/opus"):
        pbdmt("import", f"hf:{NAME}", "model")


@pytest.mark.parametrize(
    ("card", "licence"),
    [
        ("\ufeff---\r\nlicense: mit\r\n---\r\n", "mit"),
        ("---\nlicense: other\nlicense_name: lab-terms\n---\n", "lab-terms"),
        ("---\nlicense:\n- mit\n- cc-by-4.0\n---\n", "mit, cc-by-4.0"),
        ("---\nlicense: [\n---\n", None),
        ("# No metadata", None),
    ],
)
def test_the_licence_is_read_from_the_card(tmp_path, card, licence):
    (tmp_path / "README.md").write_bytes(card.encode())
    assert origin_of(tmp_path).licence == licence
