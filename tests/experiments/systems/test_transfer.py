"""Dual and triangular transfer: where each part comes from, what stays fixed, and what is used."""

import contextlib
import csv
import re
import shutil
from fnmatch import fnmatchcase
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tiny
import torch
import torch.nn.functional as F
from equations import assert_same, load
from safetensors.torch import load_file

from pbdmt import PbdmtError, Translator
from pbdmt.corpus.subwords.vocabulary import MASK
from pbdmt.corpus.text import read_lines, stored_rows
from pbdmt.networks.stored import Model
from pbdmt.objectives import masking
from pbdmt.objectives.base import Forward
from pbdmt.study.base import merged
from pbdmt.study.objectives.language_models import Masking
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.parts import parameter_shapes
from pbdmt.training.trainer import initial_model
from pbdmt.training.transfer import copy_parts
from pbdmt.workflow.results.report import update_report
from pbdmt.workflow.results.tables import make_table

pytestmark = pytest.mark.slow

CHILD = {"train": "small", "dev": "dev", "test": "test"}
DUAL = {"direction": "qad-en", "parent": "qaa-en", **CHILD}
STUDY = {
    "corpora": {
        name: {
            "generated": {"lines": 60, "seed": seed, "domain": "harbour" if seed > 6 else "village"}
        }
        for seed, name in enumerate(["more", "text", "small", "port", "port_text"], 4)
    },
    "cleaning": {"max_tokens": 40},
    "translator": {
        "network": {"max_positions": 40, "positions": "learned", "embedding_norm": True},
        "training": {"steps": 2, "validations": 1, "weight_decay": 0.1},
    },
    "transfer": {
        "parents": {
            "en-qaa": {"train": "train", "dev": "dev"},
            "en-qab": {"train": "more", "dev": "dev"},
        },
        "monolingual": dict.fromkeys(["en", "qaa", "qab", "qac", "qad"], "text"),
        "mapping_steps": 3,
    },
    "tables": {
        "ablation": None,
        "dual_transfer": {**DUAL, "bidirectional": True},
        "dual_transfer_size": {**DUAL, "sizes": [0, 20]},
        "dual_transfer_directions": {"directions": {"qad-qac": {"parent": "qaa-en", **CHILD}}},
        "dual_transfer_bt": {**DUAL, "amounts": [10, 30], "shards": 2},
        "dual_transfer_domain": {
            **CHILD,
            "direction": "qaa-en",
            "train": "port",
            "monolingual": dict.fromkeys(["qaa", "en"], "port_text"),
        },
        "triangular": {"direction": "qaa-qab", "pivot": "en", **CHILD},
    },
}


def load_study(**changes):
    return tiny.project(**merged(STUDY, changes))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("transfer")
    with contextlib.chdir(folder):
        project = load_study()
        return SimpleNamespace(folder=folder, plan=project.plan, store=tiny.build(project))


BODY = "encoder.*"
SOURCE = "embeddings.source"
TARGET = "embeddings.target"
SHARED = "embeddings.shared"
CROSS = "*.cross_attention.*"
LOWEST = ["*.positions", "*.input_norm.*", "*.layers.0.[sf]*"]
# For each model: which parts start from where (the first match counts), and which are frozen.
STEPS = {
    "bert-qad-from-qaa": ({BODY: "bert-qaa"}, [BODY]),
    # The general form.
    "parent-qaa-en-from-qaa-and-en": (
        {CROSS: None, BODY: "bert-qaa", SOURCE: "bert-qaa", "*": "bert-en"},
        [SOURCE, TARGET],
    ),
    "dual-transfer-qad-qac": (
        {
            SOURCE: "bert-qad-from-qaa",
            TARGET: "bert-qac-from-en",
            "*": "parent-qaa-en-from-qaa-and-en",
        },
        [],
    ),
    # Shared target, shared source, and both ways.
    "parent-qaa-en-from-qaa": ({BODY: "bert-qaa", SOURCE: "bert-qaa"}, [SOURCE]),
    "parent-qaa-en-from-qaa-frozen-encoder": (
        {BODY: "bert-qaa", SOURCE: "bert-qaa"},
        [SOURCE, BODY],
    ),
    "dual-transfer-qad-en": ({SOURCE: "bert-qad-from-qaa", "*": "parent-qaa-en-from-qaa"}, []),
    "dual-transfer-0-qad-en": ({SOURCE: "bert-qad-from-qaa", "*": "parent-qaa-en-from-qaa"}, ["*"]),
    "parent-en-qaa-from-qaa": (
        {CROSS: None, "decoder.*": "bert-qaa", TARGET: "bert-qaa"},
        [TARGET],
    ),
    "dual-transfer-en-qad": ({TARGET: "bert-qad-from-qaa", "*": "parent-en-qaa-from-qaa"}, []),
    "parent-qaa-en-from-qaa-en-tagged": (
        {CROSS: None, "*": "bert-qaa-en-tagged"},
        [SOURCE, TARGET],
    ),
    "dual-transfer-bidirectional-qad-en": (
        {"embeddings.*": "bert-qad-en-from-qaa-en-tagged", "*": "parent-qaa-en-from-qaa-en-tagged"},
        [],
    ),
    # Baselines.
    "no-transfer-qad-en": ({}, []),
    "zoph-et-al-qad-en": ({"*": "parent-qaa-en"}, [TARGET]),
    "kim-et-al-qad-en": ({SOURCE: "parent-qaa-en-with-qad", "*": "parent-qaa-en"}, []),
    "bert2rnd-qad-en": ({BODY: "bert-qad", SOURCE: "bert-qad"}, []),
    "bert2bert-qad-en": ({CROSS: None, BODY: "bert-qad", SOURCE: "bert-qad", "*": "bert-en"}, []),
    "kocmi-bojar-qad-en": ({"*": "parent-qaa-en-with-qad-en-words"}, []),
    "bbert2bbert-qad-en": ({CROSS: None, "*": "bert-qad-en"}, []),
    "parent-qaa-en-from-qaa-qad": ({BODY: "bert-qaa-qad", SOURCE: "bert-qaa-qad"}, []),
    "bbert-transfer-qad-en": ({"*": "parent-qaa-en-from-qaa-qad"}, []),
    "bert-domain-qaa-from-qaa-same-vocabulary": ({"*": "bert-qaa"}, [BODY]),
    # The triangle.
    "step-wise-en-qab": ({BODY: "step-wise-qaa-en", SOURCE: "step-wise-qaa-en"}, [BODY, SOURCE]),
    "triangular-qaa-en": (
        {CROSS: None, BODY: "bert-qaa-from-en", SOURCE: "bert-qaa-from-en", "*": "bert-en"},
        [TARGET, *(pattern.replace("*", "decoder", 1) for pattern in LOWEST)],
    ),
    "triangular-en-qab": (
        {CROSS: None, BODY: "bert-en", SOURCE: "bert-en", "*": "bert-qab-from-en"},
        [SOURCE, *(pattern.replace("*", "encoder", 1) for pattern in LOWEST)],
    ),
    "triangular-transfer-qaa-qab": (
        {BODY: "triangular-qaa-en", SOURCE: "triangular-qaa-en", "*": "triangular-en-qab"},
        [],
    ),
}


def name_in_a_bert(part):
    """A BERT has one stack and one matrix of embeddings."""
    return SHARED if part.startswith("embeddings") else part.replace("decoder", "encoder")


@pytest.mark.parametrize("name", STEPS)
def test_each_part_starts_where_the_talk_says_and_moves_unless_frozen(trained, name):
    origins, frozen = STEPS[name]
    spec = trained.plan.specs[name]
    start = initial_model(spec, trained.store).network.state_dict()
    end = load_file(trained.store[name] / "model.safetensors")
    weights_of = {
        origin: load_file(trained.store[origin] / "model.safetensors")
        for origin in origins.values()
        if origin
    }
    random = initial_model(
        spec.with_changes({"initialise": []}), trained.store
    ).network.state_dict()
    for part, weight in start.items():
        matches = (model for pattern, model in origins.items() if fnmatchcase(part, pattern))
        origin = next(matches, None)
        if origin is None:
            expected = random[part]
        elif origin.startswith("bert"):
            expected = weights_of[origin][name_in_a_bert(part)]
        else:
            expected = weights_of[origin][part]
        assert torch.equal(weight[: len(expected)], expected[: len(weight)]), part
        assert torch.equal(weight, end[part]) == any(fnmatchcase(part, f) for f in frozen), part


def test_positions_can_belong_to_the_language():
    specs = load_study(transfer={"positions": True}).plan.specs
    assert "!encoder.positions" in specs["bert-qad-from-qaa"].freeze
    assert specs["parent-qaa-en-from-qaa"].freeze == (SOURCE, "encoder.positions")
    assert specs["dual-transfer-qad-en"].initialise[1].parts == (SOURCE, "encoder.positions")


def test_planning_knows_every_parameter(trained, whole):
    for study in (trained, whole):
        for name in study.plan.of_kind(ModelSpec):
            real = load_file(study.store[name] / "model.safetensors")
            planned = parameter_shapes(study.plan.specs[name])
            assert planned.keys() == real.keys()
            assert all(
                isinstance(a, str) or a == b
                for n in real
                for a, b in zip(planned[n], real[n].shape, strict=True)
            )


def test_the_data_that_each_system_uses_is_as_in_the_talk(trained):
    def marks(name):
        table = trained.plan.tables[name]
        grid = {}
        for row in table.rows:
            cells = ["x" if kind in row.uses else "." for kind in table.kinds_of_data]
            grid[row.system] = "".join(cells)
        return grid

    assert marks("dual_transfer") == {
        "no transfer": "...x",
        "Zoph et al.": ".x.x",
        "Kim et al.": ".xxx",
        "BERT2RND": "..xx",
        "BERT2BERT": "..xx",
        "Kocmi & Bojar": ".x.x",
        "BBERT2BBERT": "..xx",
        "BBERT transfer": "xxxx",
        "dual transfer": "xxxx",
        "dual transfer, bidirectional": "xxxx",
    }
    assert marks("triangular") == {
        "Baseline": ".....x",
        "Pivot translation": "...xx.",
        "Step-wise pre-training": "...xxx",
        "Shared target dual transfer": "x.x.xx",
        "Shared source dual transfer": ".xxx.x",
        "Triangular transfer": "xxxxxx",
    }


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"transfer": {"bert": {"network": {"feed_forward": 8}}}},
            "it has no encoder.layers.0.feed_forward.up.weight of shape [24, 16]",
        ),
        ({"translator": {"network": {"layers": {"decoder": 3}}}}, "it has no encoder.layers.2."),
        (
            {"models": {"no-transfer-qad-en": {"initialise": [{"model": "parent-qaa-en"}]}}},
            "is of small.qad.vocabulary, and its embeddings.source is of train.qaa.vocabulary",
        ),
        ({"models": {"bert-en": {"freeze": ["decoder.*"]}}}, "model bert-en: freeze: the pattern"),
        ({"tables": {"triangular": {"pivot": "qac"}}}, "transfer.parents: 'qaa-qac'"),
        ({"tables": {"triangular": {"frozen_layers": 3}}}, "but the decoder has 2"),
        ({"tables": {"dual_transfer": {"direction": "qaa-en"}}}, "That is dual_transfer_domain"),
        ({"transfer": {"monolingual": {"qad": None}}}, "has no text in qad"),
    ],
)
def test_what_does_not_fit_is_refused_at_planning_by_name(changes, message):
    with pytest.raises(PbdmtError, match=re.escape(message)):
        load_study(**changes)


def test_rows_can_be_matched_by_token(trained):
    child, parent = (
        Model.load(trained.store[name]) for name in ("no-transfer-qad-en", "parent-qaa-en")
    )
    before = child.network.embedding("target").clone()
    copy_parts(child, parent, [TARGET], "token")
    assert 10 < sum(token in parent.target.ids for token in child.target.tokens) < len(child.target)
    for row, token in enumerate(child.target.tokens):
        if token in parent.target.ids:
            expected = parent.network.embedding("target")[parent.target.ids[token]]
        else:
            expected = before[row]
        assert torch.equal(child.network.embedding("target")[row], expected)


def test_berts_loss_and_its_corruption(trained, monkeypatch):
    model, examples = load(trained, "bert-qaa-en-tagged")
    batch = examples.batch(np.arange(len(examples)))
    seen = []
    states = model.network.states
    monkeypatch.setattr(model.network, "states", lambda text: seen.append(text) or states(text))
    monkeypatch.setattr(
        masking,
        "choose_targets",
        lambda *a, f=masking.choose_targets: seen.append(f(*a)) or seen[0],
    )
    ours = masking.masking_loss(Masking(), Forward(model, batch))
    chosen, text = seen
    real = batch.source.tokens
    assert int(chosen.sum()) == round(0.15 * (len(real) - 2 * len(examples)))
    assert set(real[chosen].tolist()) <= set(model.source.text_ids)
    assert torch.equal(text.tokens[~chosen], real[~chosen])
    plain = F.cross_entropy(
        (states(text) @ model.network.embedding.T)[chosen], real[chosen], reduction="sum"
    )
    assert_same(ours.total, plain, model.network.parameters())
    many = masking.corrupt(torch.full((20_000,), 20), torch.ones(20_000, dtype=bool), model.source)
    shares = [float((many == token).float().mean()) for token in (model.source.ids[MASK], 20)]
    assert shares == pytest.approx([0.8, 0.1], abs=0.01)


def test_back_translation_and_pivoting_use_the_models_that_they_name(trained):
    def translate(name, lines):
        return Translator.load(trained.store[name]).translate(lines, beam=2)

    english = list(read_lines(trained.store["text.en.clean"] / "en.txt"))[:10]
    pairs = stored_rows(trained.store["by-dual-transfer-en-qad-10.en-qad.clean"], ["en", "qad"])
    assert set(pairs) == set(zip(english, translate("dual-transfer-en-qad", english), strict=True))
    assert [
        d.tokens.partition(".")[0] for d in trained.plan.specs["dual-transfer-4m-bt-qad-en"].data
    ] == ["small", "by-dual-transfer-en-qad-10"]
    source = list(read_lines(trained.store["test.qaa-qab"] / "qaa.txt"))
    output = read_lines(trained.store["triangular.pivot-translation.qaa-qab.seed1"] / "test.txt")
    assert list(output) == translate("parent-en-qab", translate("parent-qaa-en", source))


def test_any_table_can_train_on_a_models_translations():
    corpus = {
        "translated": {"text": "text", "model": "parent-en-qab", "direction": "en-qab", "shards": 2}
    }
    table = {"direction": "qab-en", **CHILD, "train": ["more", "made"]}
    project = load_study(corpora={"made": corpus}, tables={"fairseq_check": table})
    assert {"parent-en-qab", "made.made.shard1"} <= set(
        project.plan.ancestry(["transformer-adam-qab-en"])
    )
    with pytest.raises(PbdmtError, match="parent-qaa-en does not translate en-qab"):
        load_study(
            corpora={"made": merged(corpus, {"translated": {"model": "parent-qaa-en"}})},
            tables={"fairseq_check": table},
        )


def test_the_tables_their_figure_and_their_published_gains(trained):
    shutil.copytree(trained.folder / "results", "results")
    project = load_study()
    best = project.store[
        "dual_transfer_size.dual-transfer-frozen-parent-encoder.0k-pairs.qad-en.seed1"
    ]
    shutil.copy(trained.store["test.en-qad"] / "en.txt", best / "0k-pairs.txt")
    make_table(project, "triangular")
    update_report(project)
    assert re.search(
        r"Pivot translation( +\|){4} +yes \| +yes \| +\|",
        (project.results / "tables/triangular.md").read_text(),
    )
    assert (project.results / "figures/dual_transfer_size.svg").exists()
    claims = list(csv.DictReader(Path(project.results, "claims.csv").read_text().splitlines()))
    (frozen,) = [claim for claim in claims if "no child pairs" in claim["claim"]]
    assert (float(frozen["published_delta"]), frozen["verdict"]) == (5.77, "reproduced")
    assert float(frozen["measured_delta"]) > 95
    assert all(
        claim["published_delta"] for claim in claims if claim["table"] != "dual_transfer_size"
    )
