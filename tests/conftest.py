import contextlib
import functools
import os
from types import SimpleNamespace

import pytest
import tiny
import torch
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)


def pytest_configure(config):
    """Other tests want results that repeat bit for bit, and more processes than there are GPUs."""
    if config.option.markexpr != "gpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PBDMT_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def _one_thread():
    """With more, workers wait for each other's cores. CTranslate2 sets torch's count as its own."""
    yield
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    assert threads == 1, f"the test left torch with {threads} threads"


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The whole tiny study, barely trained. Tests must not change it."""
    folder = tmp_path_factory.mktemp("built")
    with contextlib.chdir(folder):
        project = tiny.project()
        return SimpleNamespace(folder=folder, plan=project.plan, store=tiny.build(project))


@pytest.fixture(scope="session")
def whole(tmp_path_factory):
    """The same with every table and figure."""
    folder = tmp_path_factory.mktemp("whole")
    with contextlib.chdir(folder):
        project = tiny.whole()
        return SimpleNamespace(folder=folder, plan=project.plan, store=tiny.build(project))


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's Transformer, trained in full."""
    from pbdmt.workflow.project import Project

    with contextlib.chdir(tmp_path_factory.mktemp("demo")):
        project = Project.load({"study": "demo"})
        store = tiny.build(project, tiny.TRANSFORMER, "village_test.en-qaa")
        source, reference = (
            (store["village_test.en-qaa"] / f"{code}.txt").read_text().splitlines()
            for code in ("en", "qaa")
        )
        return SimpleNamespace(
            project=project,
            store=store,
            model=store[tiny.TRANSFORMER],
            source=source,
            reference=reference,
        )


@pytest.fixture(scope="session")
def public(tmp_path_factory):
    """Gives the folder of a tiny public model, by its kind. Tests must not change it."""
    import public_models

    root = tmp_path_factory.mktemp("public")
    return functools.cache(lambda kind: public_models.write(kind, root / kind))
