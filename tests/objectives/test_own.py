"""A loss from a Python file of the study's."""

import contextlib
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tiny
import yaml
from equations import load

from pbdmt import PbdmtError
from pbdmt.files.versioned import read_json
from pbdmt.objectives.assemble import loss_functions
from pbdmt.objectives.base import Forward

PAGE = (tiny.ROOT / "docs/extending.md").read_text()
(CODE,) = re.findall(r"```python\n(# z_loss.*?)```", PAGE, re.DOTALL)
ROWS = yaml.safe_load(re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[0])["tables"]["ablation"][
    "rows"
]
OWN = "z-loss-en-qaa"


def with_own(code=CODE):
    Path("z_loss.py").write_text(code)
    return tiny.project(rows=ROWS)


def test_a_studys_own_objective_trains_and_is_its_equation():
    own = with_own()
    store = tiny.build(own, OWN)
    assert read_json(store[OWN] / "metrics.json")["steps"] == 6
    assert '"z"' in (store[OWN] / "steps.jsonl").read_text()
    model, examples = load(SimpleNamespace(store=store, plan=own.plan), OWN)
    forward = Forward(model, examples.batch(np.arange(5)))
    z = (forward.decoder.output @ model.network.embedding("output").T).exp().sum(1).log()
    found = loss_functions(own.plan.specs[OWN].objectives, {}, forward.model)["z"](forward)
    assert found.total.item() == pytest.approx(0.001 * (z**2).sum().item())


def test_editing_the_file_changes_only_the_keys_of_its_models_and_moving_it_none(tmp_path):
    before, edited = (with_own(code).plan.keys for code in (CODE, CODE + "# more\n"))
    assert {name for name in before if before[name] != edited[name]} == {
        OWN,
        "ablation.z-loss.en-qaa.seed1",
        "scores.ablation.z-loss.en-qaa.seed1",
    }
    (tmp_path / "moved").mkdir()
    with contextlib.chdir("moved"):
        assert with_own().plan.keys == before


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def z_loss(:", "not valid Python.*line 1"),
        ("def z_los(): ...", "z_los"),
        ("def z_loss(encoder, decoder, power):\n    return 1 / 0", "line 2: ZeroDivisionError"),
        ("import nowhere\ndef z_loss(): ...", "line 1: ModuleNotFoundError"),
        ("def z_loss(encoder, decoder, power): return decoder.output", "tensor of one number"),
    ],
)
def test_a_faulty_file_is_named(code, message):
    with pytest.raises(PbdmtError, match=message):
        tiny.build(with_own(code), OWN)


def test_a_file_that_changes_or_goes_after_planning_is_noticed():
    objective = with_own().plan.specs[OWN].objectives["z"]
    Path("z_loss.py").write_text("raise SystemExit")
    with pytest.raises(PbdmtError, match="changed after"):
        loss_functions({"z": objective}, {}, None)
    Path("z_loss.py").unlink()
    with pytest.raises(PbdmtError, match="there is no file"):
        tiny.project(rows=ROWS)
