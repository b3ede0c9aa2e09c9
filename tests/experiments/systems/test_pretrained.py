"""CeMAT and the methods before it as models: their losses, children and tables."""

import contextlib
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tiny
import torch
import torch.nn.functional as F
from equations import assert_same, load

from pbdmt import PbdmtError, Translator
from pbdmt.batching.examples import pack
from pbdmt.cli.convert import Format, export
from pbdmt.corpus.subwords.vocabulary import EOS, MASK
from pbdmt.decoding.incremental import IncrementalDecoder
from pbdmt.files.versioned import read_json
from pbdmt.networks.masked_lm import Text
from pbdmt.networks.packing import Packed
from pbdmt.networks.stored import Model
from pbdmt.objectives.base import Forward
from pbdmt.objectives.reconstruction import reconstruction_loss
from pbdmt.study.base import merged
from pbdmt.study.specs.parts import parameter_shapes
from pbdmt.training.trainer import initial_model
from pbdmt.workflow.results.record import record
from pbdmt.workflow.results.report import update_report

pytestmark = pytest.mark.slow

CHILD = {"directions": {"en-qac": tiny.SPLITS}}
BACKWARDS = {"like": "CeMAT", "with": {"network": {"right_to_left": True}}}
SHIFTED = {"recipes": {"CeMAT": {"pretraining": {"network": {"decoder_input": "shifted"}}}}}
CAUSAL = {"like": "CeMAT", "study": {"multilingual": SHIFTED}}
TABLES = {
    **dict.fromkeys([*tiny.EVERY_TABLE["tables"].keys() - {"nat", "finetune"}, "ablation"]),
    "cemat_ablation": CHILD,
    "cemat_bt": {**CHILD, "back_translated": {"en-qac": "text"}, "amount": 10},
    "cemat_nat": {
        "tasks": {
            "same": {"direction": "en-qaa", **tiny.SPLITS, "distilled": True},
            "other": {"direction": "en-qaa", "train": "more", "dev": "dev", "test": "dev"},
        },
        "shards": 2,
    },
    "pretraining": {**CHILD, "rows": {"Backwards": BACKWARDS, "Causal": CAUSAL}},
}
CHANGES = {"tables": TABLES, "figures": None, "multilingual": {"pretraining": {"adapter_width": 4}}}


def load_study(**changes):
    return tiny.whole(**merged(CHANGES, changes))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pretraining")
    with contextlib.chdir(folder):
        project = load_study()
        names = [
            n for n in project.plan.specs if re.match(r"(cemat_bt|cemat_nat|pretraining)\.", n)
        ]
        return SimpleNamespace(folder=folder, plan=project.plan, store=tiny.build(project, *names))


def test_a_batch_marks_its_gaps_past_the_tags(trained):
    model, examples = load(trained, "cemat")
    batch = examples.batch(np.arange(0, len(examples), 40))
    gaps = batch.gaps
    mask = model.source.special(MASK)
    for shown, real, scored in (
        (batch.source, gaps.source_tokens, gaps.source_scored),
        (gaps.target_shown, batch.target.tokens, gaps.target_scored),
    ):
        assert (shown.tokens == mask).any()
        assert (shown.tokens == real)[~scored].all()
        assert model.words(shown)[scored].all()
        assert mask not in real


@pytest.mark.parametrize(
    ("name", "weight", "smoothing"),
    [
        ("cemat", 0.3, 0.1),
        ("cemat.for-causal", 0.3, 0.1),
        ("mass", 0, 0),
        ("csp", 0, 0),
        ("mbart", 0, 0),
    ],
)
def test_reconstruction_is_its_equation(trained, name, weight, smoothing):
    model, examples = load(trained, name)
    network = model.network
    batch = examples.batch(np.arange(0, len(examples), 90))
    network.training = True  # for the smoothing, and without dropout in the layers
    ours = reconstruction_loss(
        trained.plan.specs[name].objectives["reconstruction"], Forward(model, batch)
    )
    gaps = batch.gaps
    source = network.encode(batch.source)

    def total(h, table, real, scored):
        logits = h @ network.embeddings[table].T
        return F.cross_entropy(
            logits[scored], real[scored], reduction="sum", label_smoothing=smoothing
        )

    h = (network.fill if name == "cemat" else network.decode)(gaps.target_shown, source).output
    plain = (1 - weight) * total(h, "shared", batch.target.tokens, gaps.target_scored)
    scored_tokens = gaps.target_scored.sum()
    if weight:
        scored_tokens += gaps.source_scored.sum()
        plain += weight * total(
            source.output, "masked_source", gaps.source_tokens, gaps.source_scored
        )
    assert_same(ours.total, plain, network.parameters())
    assert ours.tokens == scored_tokens


def test_each_ablation_differs_from_cemat_in_what_it_names():
    specs = load_study().plan.specs

    def leaves(value, key=""):
        """Collect the innermost keys of nested settings, with their values."""
        if isinstance(value, tuple):
            value = dict(enumerate(value))
        if not isinstance(value, dict):
            return {(key, value)}
        return set().union(*(leaves(inner, inner_key) for inner_key, inner in value.items()))

    def changes(name):
        ablated = leaves(specs[f"cemat-{name}"].model_dump())
        return dict(ablated - leaves(specs["cemat"].model_dump()))

    assert changes("w-o-acm") == {"aligned": False, "lexicon": None}
    assert changes("w-o-dm") == {"dynamic": False}
    assert changes("w-o-encoder-mask") == {"encoder_mask": False}
    assert changes("w-o-encoder-loss") == {"encoder_weight": 0}
    for name, parallel in (("bilingual", True), ("monolingual", False)):
        data = tuple(d for d in specs["cemat"].data if d.parallel == parallel)
        assert specs[f"cemat-{name}"] == specs["cemat"].with_changes(data=data)


def test_parents_have_one_budget_and_the_same_sentences(trained):
    def text(name):
        return {(d.tokens, code) for d in trained.plan.specs[name].data for code in d.languages}

    for name in ("xlm", "mass", "csp", "mbart", "cemat"):
        assert trained.plan.specs[name].training == trained.plan.specs["pbd-mt"].training
        assert text(name) == text("pbd-mt")
    assert not any(
        d.parallel for name in ("mass", "csp", "mbart") for d in trained.plan.specs[name].data
    )


@pytest.mark.parametrize(
    ("child", "parent", "fresh"),
    [
        ("cemat-finetuned-en-qac", "cemat", "^$"),
        ("backwards-en-qac", "cemat", "^$"),
        ("cemat-mask-predict-en-qaa", "cemat", "length"),
        ("mbart-finetuned-en-qac", "mbart", "^$"),
        ("xlm-finetuned-en-qac", "xlm", "cross_attention"),
        ("adapters-finetuned-en-qac", "mbart", "adapter"),
    ],
)
def test_a_child_starts_as_its_parent(trained, child, parent, fresh):
    pretrained = Model.load(trained.store[parent]).network.state_dict()
    assert set(pretrained) == set(parameter_shapes(trained.plan.specs[parent]))
    start = initial_model(trained.plan.specs[child], trained.store).network.state_dict()
    assert set(start) == set(parameter_shapes(trained.plan.specs[child]))
    for name, weight in start.items():
        if not re.search(fresh, name):
            name_in_parent = name.replace("decoder", "encoder") if parent == "xlm" else name
            assert weight.equal(pretrained[name_in_parent])


def test_adapters_start_as_nothing_and_are_all_that_learns(trained):
    name = "adapters-finetuned-en-qac"
    source = Packed.of(tiny.sentences([5, 3]))
    parent, child = (Model.load(trained.store[n]).network for n in ("mbart", name))
    start = initial_model(trained.plan.specs[name], trained.store).network.eval()
    assert start.encode(source).output.equal(parent.encode(source).output)
    for key, weight in child.state_dict().items():
        assert weight.equal(start.state_dict()[key]) == ("adapter" not in key)
    adapter = child.decoder.layers[0].adapter
    h = torch.randn(3, 16)
    inner = F.linear(F.layer_norm(h, (16,), *adapter.norm.parameters()), *adapter.down.parameters())
    torch.testing.assert_close(adapter(h), h + F.linear(inner.relu(), *adapter.up.parameters()))
    whole = child.decode(Packed.of([[EOS], [EOS]]), child.encode(source)).output
    with torch.inference_mode():
        step = IncrementalDecoder(child, source).step(torch.tensor([EOS, EOS]))
    expected = (whole @ child.embedding("output").T).log_softmax(1)
    torch.testing.assert_close(step[:, : expected.shape[1]], expected)  # the rest is padding


def test_xlm_tells_the_halves_of_a_pair_apart(trained):
    model = Model.load(trained.store["xlm"])
    half = Packed.of([[model.source.special(MASK)]])
    x, y = model.network.states(Text.of(half, half, torch.tensor([[0, 1]])))
    assert not torch.allclose(x, y)


def test_right_to_left_reverses_the_target_alone_and_turns_it_back(trained, monkeypatch):
    model = Model.load(trained.store["backwards-en-qac"])
    tokens = np.array([20, 21, 22, EOS, EOS, 23, EOS])
    lengths = np.array([4, 1, 2])
    tag = model.target.tag("en")
    source, target = (
        pack(model, side, tokens, lengths, ["en"] * 3).tokens.tolist() for side in (0, 1)
    )
    assert source == [tag, 20, 21, 22, EOS, tag, EOS, tag, 23, EOS]
    assert target == [tag, 22, 21, 20, EOS, tag, EOS, tag, 23, EOS]
    written = model.target.encode("A dog sees.", "en")[-2::-1]
    monkeypatch.setattr("pbdmt.decoding.search.beam_search", lambda *_: [[(written, 0.0)]])
    assert Translator(model).translate(["a"]) == ["A dog sees."]


def test_what_cannot_translate_or_be_exported_says_so(trained):
    for name in ("cemat", "mbart"):
        with pytest.raises(PbdmtError, match="only pretrained"):
            Translator.load(trained.store[name])
    for name in ("mbart", "backwards-en-qac", "adapters-finetuned-en-qac"):
        with pytest.raises(PbdmtError, match=r"only pretrained|adapters or writes right"):
            export(trained.store[name], Path("out"), Format.fairseq)


def test_tables_share_equal_models_and_keep_unequal_ones_apart(trained):
    def models(table, system, plan=trained.plan):
        (row,) = (row for row in plan.tables[table].rows if row.system == system)
        return [hop.model for (hop,) in row.chains.values()]

    assert models("cemat_ablation", "Bi- & Monolingual") == models("finetune", "CeMAT")
    assert models("cemat_nat", "CeMAT") == [*models("nat", "CeMAT"), "cemat-mask-predict-on-other"]
    plain, more = (trained.plan.specs[name].data for name in models("cemat_bt", "XLM"))
    assert more[:-1] == plain
    assert "direct-qac-en" in trained.plan.ancestry([more[-1].tokens])
    longer = load_study(tables={"pretraining": {"finetuning": {"training": {"steps": 9}}}}).plan
    assert models("pretraining", "CeMAT", longer) == ["pretraining-cemat-finetuned-en-qac"]


def test_a_recorded_row_lends_each_of_its_directions(trained):
    shutil.copytree(trained.folder / "results", "results")
    both = {"directions": {"en-qac": tiny.SPLITS, "qac-en": tiny.SPLITS}}
    project = load_study(tables={"cemat_ablation": both, "pretraining": both})
    for name, spec in project.plan.specs.items():
        if spec.stage == "translate":
            shutil.rmtree(project.store[name], ignore_errors=True)
    tiny.build(project, *(n for n in project.plan.specs if n.startswith("pretraining.direct.")))
    record(project)

    def recorded(table):
        folder = project.recorded / "translations" / table / "direct"
        facts = read_json(project.recorded / "runs" / table / "direct.seed1.json")["made_from"]
        models = {name for name, fact in facts.items() if fact["stage"] == "train_model"}
        return {path.name: path.read_bytes() for path in folder.iterdir()}, models

    files, models = recorded("pretraining")
    assert len(set(files.values())) == len(models) == 2
    assert recorded("cemat_ablation") == (files, models)
    one = "test.en-qac.seed1.txt.gz"
    assert recorded("finetune") == ({one: files[one]}, {"direct-en-qac"})


def test_a_timed_row_is_lent_to_a_table_that_is_not_timed(trained):
    shutil.copytree(trained.folder / "results", "results")
    project = load_study(tables={"cemat_nat": {"tasks": {"other": None}}})
    for name, spec in project.plan.specs.items():
        if spec.stage == "translate":
            shutil.rmtree(project.store[name], ignore_errors=True)
    tiny.build(project, *(n for n in project.plan.specs if n.startswith("nat.cemat.")))
    record(project)
    timed, untimed = (
        (project.recorded / "translations" / table / "cemat/test.en-qaa.seed1.txt.gz").read_bytes()
        for table in ("nat", "cemat_nat")
    )
    assert timed == untimed
    assert "ms alone" not in (project.recorded / "tables/cemat_nat.md").read_text()


def test_the_tables_are_scored_and_drawn(trained):
    shutil.copytree(trained.folder, ".", dirs_exist_ok=True)
    project = load_study()
    tables = {scored.table.name: scored for scored in update_report(project)}
    for name, rows in (("cemat_bt", 5), ("cemat_nat", 4), ("pretraining", 12)):
        assert len(tables[name].runs) == rows
        assert len(tables[name].results.findings) == len(tables[name].table.claims)
    assert list(tables["cemat_nat"].results.findings["published_delta"]) == pytest.approx(
        [2.5, 1.5], abs=0.06
    )
    assert list(tables["cemat_bt"].results.findings["published_delta"]) == pytest.approx(
        [2.2, 0.2, 0.1, 0.5]
    )
    assert "BLEU against compute" in (project.results / "report.html").read_text()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"multilingual": {"pretraining": {"cemat": {"target": [0.5, 0.2]}}}}, "lower end first"),
        ({"models": {"mbart": {"network": {"decoder_input": "masked"}}}}, "decoder_input: shifted"),
        ({"models": {"cemat": {"network": {"encoder_head": False}}}}, "needs network.encoder_head"),
        ({"models": {"pbd-mt-finetuned-en-qac": BACKWARDS["with"]}}, "writes right_to_left"),
        ({"tables": {"cemat_bt": {"back_translated": {"qac-en": "text"}}}}, "not under directions"),
        ({"tables": {"cemat_nat": {"tasks": {"other": {"test": "test"}}}}}, "another task has"),
    ],
)
def test_planning_refuses(changes, message):
    with pytest.raises(PbdmtError, match=message):
        load_study(**changes)


def test_the_released_mbart_stands_in_for_ours(public):
    project = tiny.whole(
        multilingual={"pretraining": {"released_mbart": f"hf:{public('mbart')}"}},
        tables={"pretraining": {"directions": {"en-qac": tiny.SPLITS}}},
    )
    assert "mbart" not in project.plan.specs
    names = ["mbart-finetuned-en-qac", "adapters-finetuned-en-qac"]
    store = tiny.build(project, *names)
    released, finetuned, adapted = (
        Model.load(store[name]).network.encoder.layers[0].feed_forward.up.weight
        for name in ["mbart-released", *names]
    )
    assert adapted.equal(released)
    assert 0 < (finetuned - released).abs().max() < 0.1
