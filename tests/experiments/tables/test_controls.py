"""The tables `controls`, `gain_by_size` and `gain_by_teacher`, their losses, and tuning."""

import contextlib
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import tiny
import torch
import torch.nn.functional as F
import yaml
from equations import assert_same, load

from pbdmt import PbdmtError
from pbdmt.evaluation.runs import finished_runs
from pbdmt.files.versioned import read_json, write_json
from pbdmt.networks.stored import Model
from pbdmt.objectives.assemble import loss_functions
from pbdmt.objectives.base import Forward
from pbdmt.reporting.figures.gain_curves import GAIN_BY_SIZE, GAIN_BY_TEACHER
from pbdmt.reporting.tables import markdown
from pbdmt.study.base import merged
from pbdmt.study.specs import costs
from pbdmt.study.tables import Claim
from pbdmt.workflow.results.record import record
from pbdmt.workflow.results.report import update_report
from pbdmt.workflow.results.tables import score

TUNED = yaml.safe_load(tiny.example("studies.md", "tune:"))["tables"]["ablation"]
CONTROLS = yaml.safe_load(tiny.example("methods.md", "controls:"))["tables"]["controls"]
CHANGES = {
    "corpora": {"half": {"part_of": "train", "lines": [1, 100]}},
    "cleaning": {"max_tokens": 40},
    "translator": {"network": {"max_positions": 40}},
    "tables": {
        "ablation": None,
        "controls": {
            **CONTROLS,
            "direction": "en-qaa",
            "tune": {},
            "rows": {"Transformer": TUNED["rows"]["Transformer"]},
        },
        "gain_by_size": {
            "direction": "en-qaa",
            "dev": "dev",
            "test": "test",
            "monolingual": {"en": "train"},
            "sizes": {100: {"train": "half"}, 200: {"train": "train"}},
        },
        "gain_by_teacher": {
            "direction": "en-qaa",
            **tiny.SPLITS,
            "teachers": {"long": {"training": {"steps": 12}}, "brief": {"training": {"steps": 3}}},
        },
    },
}


def load_study(**changes):
    return tiny.project(**merged(CHANGES, changes))


def model_of(plan, system, table="controls"):
    (row,) = (row for row in plan.tables[table].rows if row.system == system)
    return next(iter(row.chains.values()))[-1].model


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("controls")
    with contextlib.chdir(folder):
        project = load_study()
        return SimpleNamespace(folder=folder, plan=project.plan, store=tiny.build(project))


def losses(trained, system, training=False):
    name = model_of(trained.plan, system)
    model, examples = load(trained, name)
    model.network.train(training)
    forward = Forward(model, examples.batch(np.arange(6)))
    return forward, loss_functions(trained.plan.specs[name].objectives, trained.store, model)


def test_real_token_losses_are_pbds_with_a_one_hot_target(trained):
    forward, functions = losses(trained, "Real-token losses")
    e = forward.translator.embedding("source")
    for stack, side in (("encoder", forward.batch.source), ("decoder", forward.batch.target)):
        plain = F.cross_entropy(
            getattr(forward, stack).layers[0] @ e.T, side.tokens, reduction="sum"
        )
        assert_same(
            functions[f"{stack}_tokens"](forward).total, plain, forward.translator.parameters()
        )


def test_r_drop_is_its_equation(trained):
    forward, functions = losses(trained, "R-Drop", training=True)
    network = forward.translator
    batch = forward.batch
    torch.manual_seed(1)
    ours = functions["translation"](forward).total
    torch.manual_seed(1)

    def log_probabilities():
        states = network.decode(batch.target, network.encode(batch.source)).output
        return (states @ network.embedding("output").T).log_softmax(1)

    p = log_probabilities()
    q = log_probabilities()  # with other dropout masks
    assert not torch.allclose(p, q)
    nll = sum(
        F.cross_entropy(z, batch.target.tokens, reduction="sum", label_smoothing=0.1)
        for z in (p, q)
    )
    both = sum(F.kl_div(a, b, reduction="sum", log_target=True) for a, b in ((p, q), (q, p)))
    assert_same(ours, (nll + 5 / 2 * both) / 2, network.parameters())


def test_the_ordinary_teacher_reads_the_unmasked_pair(trained):
    forward, functions = losses(trained, "Ordinary MLM teacher")
    bert = Model.load(trained.store["ordinary-lm-controls-en-qaa"])
    text = forward.batch.as_text(bert.config.languages)
    q = (bert.network.states(text) @ bert.network.embedding.T).softmax(1)[~text.in_source]
    logits = forward.decoder.layers[0] @ forward.translator.embedding("target").T
    plain = F.cross_entropy(logits, q.double(), reduction="sum")
    assert functions["decoder_pbd"](forward).total.item() == pytest.approx(plain.item(), rel=1e-5)
    assert (
        trained.plan.specs["ordinary-lm-controls-en-qaa"].training
        == trained.plan.specs["lm-controls-en-qaa"].training
    )


def test_equal_compute_counts_the_teacher():
    steps = {"training": {"steps": 100}}
    plan = load_study(translator=steps, language_model=steps).plan

    def flops(system):
        return sum(
            costs.cost(plan.specs[name]).flops for name in plan.ancestry([model_of(plan, system)])
        )

    assert flops("Transformer, equal compute") == pytest.approx(flops("PBD-MT"), rel=0.03)


def test_a_loss_that_replaces_the_translation_loss_keeps_its_smoothing():
    smoother = {"translator": {"objectives": {"translation": {"label_smoothing": 0.25}}}}
    plan = load_study(tables={"controls": {**smoother, "rows": None}}).plan
    models = [plan.specs[model_of(plan, row.system)] for row in plan.tables["controls"].rows]
    assert [model.objectives["translation"].label_smoothing for model in models] == [0.25] * 8


def test_every_control_has_as_many_trials_by_default():
    plan = load_study(tables={"controls": {"tune": None, "rows": None}}).plan
    rows = plan.tables["controls"].rows
    assert [len(plan.specs[model_of(plan, row.system)].trials) for row in rows] == [4] * 8


def rig_trials(plan, store, scores):
    """Give the Transformer's trials these scores, as if they had run on another machine."""
    trials = plan.specs[model_of(plan, "Transformer")].trials
    for trial, bleu in zip(trials, scores, strict=True):
        path = store[trial.model] / "metrics.json"
        write_json(path, merged(read_json(path), {"dev": {"bleu": bleu}}))


def test_the_best_trial_is_the_model_and_gives_further_seeds_their_settings(trained):
    shutil.copytree(trained.folder, ".", dirs_exist_ok=True)
    project = load_study(seeds=[1, 2])
    name = model_of(project.plan, "Transformer")
    trials = project.plan.specs[name].trials
    shutil.rmtree(project.store[name])
    rig_trials(project.plan, project.store, (1, 2, 9, 3))
    store = tiny.build(project, name, f"{name}.seed2")
    winner, first, second = (
        store[n] / "model.safetensors" for n in (trials[2].model, name, f"{name}.seed2")
    )
    assert winner.read_bytes() == first.read_bytes() != second.read_bytes()
    settings = read_json(store[f"{name}.seed2"] / "provenance.json")["settings"]
    assert settings["network"]["dropout"] == 0.3
    assert settings["training"]["learning_rate"] == 0.002
    assert settings["seed"] == 2
    tuning = read_json(store[f"{name}.seed2"] / "tuning.json")
    assert [trial["chosen"] for trial in tuning["trials"]] == [False, False, True, False]


def test_a_recorded_row_takes_no_seed_from_another_winner(trained):
    shutil.copytree(trained.folder, ".", dirs_exist_ok=True)
    shutil.rmtree(load_study().store[model_of(trained.plan, "Transformer")])

    def record_seed(seed, scores):
        others = {row.system: None for row in trained.plan.tables["controls"].rows[1:]}
        project = load_study(
            seeds=[seed],
            tables={"gain_by_size": None, "gain_by_teacher": None, "controls": {"rows": others}},
        )
        rig_trials(trained.plan, project.store, scores)
        tiny.build(project)
        record(project)
        return sorted(path.stem for path in project.recorded.glob("runs/controls/*"))

    record_seed(1, (1, 2, 9, 3))
    with pytest.raises(PbdmtError, match=r"seed 1 of Transformer .* another winning trial"):
        record_seed(2, (9, 1, 8, 3))
    assert record_seed(3, (2, 1, 8, 3)) == ["transformer.seed1", "transformer.seed3"]


def test_joined_keys_move_together_and_a_budget_reaches_the_trials():
    plan = tiny.project({"budget": 0.5}, rows=TUNED["rows"]).plan
    trials = [t.settings for t in plan.specs[model_of(plan, "PBD-MT", "ablation")].trials]
    for loss in ("encoder_pbd", "decoder_pbd"):
        assert [trial.objectives[loss].weight for trial in trials] == [0.5, 1, 0.5, 1]
    assert {t.training.steps for t in trials} == {3}
    assert tiny.PBD in plan.specs  # the trial with its settings


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"network.dropuot": [0.1]}, "tune: network: unknown key 'dropuot'"),
        ({"seed": [1, 2]}, "share their seed"),
        ({"network.dropout": []}, "at least 1"),
    ],
)
def test_bad_candidates_are_refused(values, message):
    with pytest.raises(PbdmtError, match=message):
        tiny.project(rows={"Transformer": {"tune": values}})


def test_a_size_knows_only_its_own_pairs(trained):
    assert not any(
        name.startswith("train.") for name in trained.plan.ancestry(["pbd-mt-100-en-qaa"])
    )
    assert "train.en.clean" in trained.plan.ancestry(["pbd-mt-more-data-100-en-qaa"])


def test_the_report_shows_all_trials_and_a_claim_for_each_control(trained):
    shutil.copytree(trained.folder, ".", dirs_exist_ok=True)
    project = load_study()
    controls, by_size, _ = update_report(project)
    assert (len(controls.results.findings), len(by_size.results.findings)) == (7, 4)
    text = markdown(controls)
    page = (project.results / "report.html").read_text()
    assert text.count("learning_rate 0.00") == 4
    assert page.count("learning_rate 0.00") == 2 * 4  # in the list of trials, and in their figure
    assert (text.count("not tuned"), text.count(" yes |")) == (7, 1)
    seconds = read_json(project.store[model_of(project.plan, "Transformer")] / "provenance.json")[
        "seconds"
    ]
    assert controls.minutes("Transformer") == {"cpu": seconds / 60}
    assert "figure-gain_by_size" in page
    assert "figure-gain_by_teacher" in page


def test_a_users_claim_over_all_sizes_stays_out_of_the_figure(trained):
    shutil.copytree(trained.folder, ".", dirs_exist_ok=True)
    project = load_study()
    table = project.plan.tables["gain_by_size"]
    overall = Claim(text="Overall", better="PBD-MT", worse="Transformer", stated_by_user=True)
    table = table.with_changes(claims=(*table.claims, overall))
    scored = score(project, table, finished_runs(project.plan, project.store, table))
    assert "Overall" in set(scored.results.findings["claim"])
    first_line, *_ = GAIN_BY_SIZE.draw(scored).axes[0].lines
    assert len(first_line.get_xdata()) == len(table.columns)


def test_students_of_several_teachers_differ_in_nothing_else(trained):
    long, brief = (
        model_of(trained.plan, f"PBD-MT, {label} teacher", "gain_by_teacher").spec
        for label in ("long", "brief")
    )
    assert long.with_changes(objectives=brief.objectives) == brief
    for student, steps in [(long, 12), (brief, 3)]:
        for loss in ("encoder_pbd", "decoder_pbd"):
            folder = trained.store[student.objectives[loss].teacher]
            assert read_json(folder / "metrics.json")["steps"] == steps


def test_each_gain_is_drawn_at_its_teachers_compute(trained):
    shutil.copytree(trained.folder, ".", dirs_exist_ok=True)
    project = load_study()
    table = project.plan.tables["gain_by_teacher"]
    scored = score(project, table, finished_runs(project.plan, project.store, table))
    scored.results.findings["measured_delta"] = [2.0, 1.0]  # the long teacher's row comes first
    curve, *_ = GAIN_BY_TEACHER.draw(scored).axes[0].lines
    specs = project.plan.specs
    baseline = costs.cost(specs[model_of(project.plan, "Transformer", table.name)]).flops
    brief = costs.cost(specs["lm-brief-by-teacher-en-qaa"]).flops / baseline
    assert curve.get_xydata().ravel() == pytest.approx([brief, 1.0, 4 * brief, 2.0])
