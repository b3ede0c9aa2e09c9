"""Store keys and seeded losses, which a change of the code's form must leave as they are.

A changed key makes users train again. After a change that is meant to do so, such as a raised
`version`, write the values anew with `python tests/test_pinned.py`, and review the difference.
"""

import contextlib
import json
import tempfile
from collections import defaultdict
from pathlib import Path

import pytest
import tiny
import torch

from pbdmt.study.keys import fingerprint
from pbdmt.workflow.project import Project

PINNED = Path(__file__).parent / "pinned.json"
STUDIES = sorted(path.stem for path in (tiny.ROOT / "config/studies").glob("*.yaml"))
FURTHER_TABLES = {
    "pretraining": {"directions": {"en-qaa": tiny.SPLITS}},
    "controls": {"direction": "en-qaa", **tiny.SPLITS, "tune": {}},
    "nat": {"distilled": False},  # a barely trained model's translations differ between CPUs
}


def seeded_project():
    """With mRASP2's monolingual examples as the paper has them."""
    return tiny.whole(tables=FURTHER_TABLES, multilingual={"word_by_word": False})


def keys_by_stage(study):
    """One hash for all the keys of a stage, since the studies have thousands."""
    plan = Project.load({"study": study}).plan
    keys = defaultdict(dict)
    for name, spec in plan.specs.items():
        keys[spec.stage][name] = plan.keys[name]
    return {stage: fingerprint(named) for stage, named in sorted(keys.items())}


def first_model_of_each_kind(plan):
    """Models are of one kind if their objectives and noises are."""
    found = {}
    for name, spec in sorted(plan.specs.items()):
        if spec.stage == "train_model" and spec.data:
            objectives = tuple(objective.kind for objective in spec.objectives.values())
            noises = frozenset(data.noise.kind for data in spec.data if data.noise)
            found.setdefault((objectives, noises), name)
    return list(found.values())


def last_losses(project, names):
    """The last update's losses and gradient norm, which depend on every update before it."""
    store = tiny.build(project, *names)
    last_lines = {n: (store[n] / "steps.jsonl").read_text().splitlines()[-1] for n in names}
    return {name: json.loads(line) for name, line in last_lines.items()}


@pytest.mark.parametrize("study", STUDIES)
def test_the_shipped_studies_keep_their_keys(study):
    assert keys_by_stage(study) == json.loads(PINNED.read_text())["keys"][study]


def test_each_kind_of_model_keeps_its_seeded_losses():
    pinned = json.loads(PINNED.read_text())["losses"]
    found = last_losses(seeded_project(), list(pinned))
    for name, losses in pinned.items():
        assert found[name] == pytest.approx(losses, rel=1e-3), name


if __name__ == "__main__":
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        project = seeded_project()
        values = {
            "keys": {study: keys_by_stage(study) for study in STUDIES},
            "losses": last_losses(project, first_model_of_each_kind(project.plan)),
        }
    PINNED.write_text(json.dumps(values, indent=1) + "\n")
