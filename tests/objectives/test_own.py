"""A loss from a Python file of the study's."""

import contextlib
import re
import shutil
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
from pbdmt.objectives.base import Forward, TrainingProgress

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


AS_PBD = """
import torch
def loss(encoder, decoder, plainly=False):
    total = 0
    for stack in (encoder, decoder):
        states, teacher = stack.layers[0], stack.teacher.only(stack.tokens % 2 == 0)
        if plainly:
            total -= (teacher.probabilities() * (states @ stack.embedding.T).log_softmax(1)).sum()
        else:
            total += stack.cross_entropy(states, teacher)
    return (1 - decoder.progress) * total
"""


def losses_with(built, cache=None, **objectives):
    """PBD-MT's losses at a quarter of its training, with these changes to its objectives."""
    Path("mine.py").write_text(AS_PBD.replace(".only(stack.tokens % 2 == 0)", ""))
    Path("even.py").write_text(AS_PBD)
    row = {"like": "PBD-MT", "with": {"objectives": objectives}}
    project = tiny.project(rows={"Mine": row}, distillation={"cache": cache})
    spec = project.plan.specs["mine-en-qaa"]
    store = tiny.build(project, tiny.PBD) if cache else built.store
    model, examples = load(built, tiny.PBD)
    forward = Forward(model, examples.batch(np.arange(9)), TrainingProgress(done=0.25))
    model.network.float().training = True  # its parts stay without dropout
    functions = loss_functions(spec.objectives, store, model)
    return {name: function(forward).total.item() for name, function in functions.items()}


@pytest.mark.parametrize("cache", [None, {"entries": 5}])
def test_a_loss_of_ones_own_gets_the_teacher_and_the_progress(built, cache):
    shutil.copytree(built.folder / "results", "results")
    usual = tiny.project(distillation={"cache": cache}).plan.specs[tiny.PBD]
    teacher = str(usual.objectives["encoder_pbd"].teacher)
    assert (teacher != tiny.LM) == bool(cache)
    pbd = {"teacher": teacher, "layer": 1, "normalise": False}
    own = {"kind": "python", "teacher": pbd["teacher"]}
    found = losses_with(
        built,
        cache,
        encoder_pbd=pbd,
        decoder_pbd=pbd,
        mine=own | {"file": "mine.py"},
        even=own | {"file": "even.py"},
        plainly=own | {"file": "even.py", "arguments": {"plainly": True}},
    )
    assert found["mine"] == pytest.approx(0.75 * (found["encoder_pbd"] + found["decoder_pbd"]))
    assert found["mine"] > found["even"] == pytest.approx(found["plainly"], rel=1e-5)


@pytest.mark.parametrize(("schedule", "factor"), [([1, 0], 0.75), ([0, 2, 0], 1), ([3], 3)])
@pytest.mark.parametrize("name", ["translation", "decoder_pbd"])
def test_any_objectives_weight_follows_its_schedule(built, name, schedule, factor):
    plain = losses_with(built)
    expected = plain | {name: factor * plain[name]}
    assert losses_with(built, **{name: {"schedule": schedule}}) == pytest.approx(expected)


def test_a_seed_reaches_the_teacher_of_ones_own_loss_and_a_translator_is_none():
    def plan(teacher):
        Path("mine.py").write_text(AS_PBD)
        own = {"mine": {"kind": "python", "file": "mine.py", "teacher": teacher}}
        row = {"like": "Transformer", "with": {"objectives": own}, "seeds": [2]}
        return tiny.project(rows={"Mine": row}).plan

    assert f"{tiny.LM}.seed2" in plan(tiny.LM).named["mine-en-qaa.seed2"].inputs
    with pytest.raises(PbdmtError, match="is not a language model"):
        plan(tiny.TRANSFORMER)
