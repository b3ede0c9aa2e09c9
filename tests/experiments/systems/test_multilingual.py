"""Tables 1 to 6 as plans, the models' inputs and decoders, and what is reported of them."""

import csv
import itertools
import re
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch

from pbdmt import PbdmtError, Translator
from pbdmt.batching.examples import Examples
from pbdmt.batching.order import Cursor, shuffled
from pbdmt.corpus.subwords.vocabulary import Vocabulary
from pbdmt.corpus.text import read_lines
from pbdmt.evaluation.runs import finished_runs
from pbdmt.files.versioned import read_json
from pbdmt.interop.fairseq.exporting import export_fairseq
from pbdmt.networks.stored import Model, ModelConfig
from pbdmt.study.tables import Column


def differences(plan, first, second):
    return {name for name, value in plan.specs[first] if value != getattr(plan.specs[second], name)}


def test_each_system_adds_what_its_paper_does(whole):
    plan = whole.plan
    assert differences(plan, "m-transformer", "multi-distillation") == {"objectives"}
    assert differences(plan, "m-transformer", "mrasp") == {"data"}
    assert differences(plan, "mrasp", "mrasp2") == {"data", "objectives", "sampling", "training"}
    assert differences(plan, "mrasp2", "pbd-mt") == {"objectives"}
    assert differences(plan, "fully-nat-en-qaa", "pbd-nat-w-o-encoder-loss-en-qaa") == {
        "initialise"
    }
    assert differences(plan, "mask-predict-en-qaa", "mrasp-mask-predict-en-qaa") == {"initialise"}
    assert [(d.languages, d.switching and d.switching.rate) for d in plan.specs["mrasp2"].data] == [
        (("en", "qaa"), 0.3), (("qaa", "en"), None), (("en", "qab"), 0.3),
        (("qab", "en"), None), (("en", "en"), 0.9), (("qac", "qac"), 0.9),
    ]  # fmt: skip
    assert list(plan.specs["pbd-mt-finetuned-en-qac"].objectives)[1:] == [
        "encoder_pbd",
        "decoder_pbd",
    ]
    assert list(plan.specs["pbd-nat-en-qaa"].objectives)[1:] == ["encoder_pbd"]


def test_the_rows_have_the_published_names(whole):
    published = list(csv.DictReader((tiny.ROOT / "config/published.csv").read_text().splitlines()))
    for name in ("supervised", "finetune", "zero_shot", "unsupervised", "nat", "ablation"):
        systems = {row["system"] for row in published if row["table"] == name}
        assert systems <= {row.system for row in whole.plan.tables[name].rows}


def pairs_seen(project, name):
    spec = project.plan.specs[name]
    store = tiny.build(project, name)
    examples = Examples(spec.data, store, Model.load(store[name]))
    steps = read_json(store[name] / "metrics.json")["steps"]
    batches = shuffled(examples, spec.training.batch_tokens, spec.seed, Cursor(), spec.sampling)
    numbers = np.concatenate([numbers for numbers, _ in itertools.islice(batches, steps)])
    parallel_datasets = [data for data in spec.data if data.parallel]  # they come first
    first_monolingual_example = examples.starts[len(parallel_datasets)]
    return (numbers < first_monolingual_example).sum()


@pytest.mark.parametrize("share", [0.3, None])
def test_monolingual_text_displaces_no_pair(share):
    changes = {"sampling": {"monolingual_share": share}, "translator": {"training": {"steps": 50}}}
    project = tiny.whole(multilingual=changes)
    plain = pairs_seen(project, "m-transformer")
    with_text = pairs_seen(project, "mrasp2")
    assert with_text == pytest.approx(plain, rel=0.1)


def test_all_parents_take_the_same_steps_and_follow_changes_to_their_model():
    plan = tiny.whole(models={"pbd-mt": {"network": {"dropout": 0.25}}}).plan
    parents = ["mrasp", "mrasp2-parent", "pbd-mt-parent", "cemat", "mbart"]
    assert {plan.specs[name].training.steps for name in parents} == {6}
    assert plan.specs["pbd-mt-parent"].network.dropout == 0.25
    alone = tiny.whole(tables=dict.fromkeys(["supervised", "zero_shot", "unsupervised"])).plan
    assert alone.keys["pbd-mt"] == tiny.whole().plan.keys["pbd-mt-parent"]


def test_a_parent_of_another_size_is_a_model_of_its_own():
    specs = tiny.whole(multilingual={"parent": {"network": {"feed_forward": 8}}}).plan.specs
    assert specs["pbd-nat-en-qaa"].initialise[0].model == "pbd-mt-parent"
    sized = ("pbd-mt", "pbd-mt-parent", "direct-en-qac", "nat-transformer-en-qaa")
    assert [specs[name].network.feed_forward for name in sized] == [24, 8, 8, 8]


def test_rows_with_a_loss_of_their_own_follow_the_sections_smoothing():
    smoother = {"objectives": {"translation": {"label_smoothing": 0.25}}}
    specs = tiny.whole(multilingual={"translator": smoother}).plan.specs
    for name in ("multi-distillation", "mask-predict-en-qaa", "cemat"):
        assert next(iter(specs[name].objectives.values())).label_smoothing == 0.25, name


def test_a_new_multilingual_row_is_one_model_for_all_directions_and_tables():
    rows = {
        "rows": {
            "Cooler": {
                "like": "mRASP2",
                "with": {"objectives": {"contrastive": {"temperature": 0.05}}},
            }
        }
    }
    plan = tiny.whole(tables={"supervised": rows, "zero_shot": rows}).plan
    assert [name for name in plan.specs if name.startswith("cooler")] == ["cooler"]


def test_cbbgcas_stages_run_one_schedule_between_them(whole):
    def rates(name):
        return re.findall(
            r'"learning_rate": ([^,]+)', (whole.store[name] / "steps.jsonl").read_text()
        )

    assert rates("cbbgca-first-stage-en-qaa") + rates("cbbgca-en-qaa") == rates("multi-300k-en-qaa")


def test_distilled_shards_hold_each_source_once_beside_the_teachers_output(whole):
    def lines(name, code):
        return list(read_lines(whole.store[name] / f"{code}.txt"))

    sources = lines("train.en-qaa.clean", "en")
    outputs = Translator.load(whole.store["transformer-12-en-qaa"]).translate(sources, beam=2)
    distilled = "distilled-en-qaa.en-qaa.clean"
    pairs = zip(lines(distilled, "en"), lines(distilled, "qaa"), strict=True)
    assert sorted(pairs) == sorted(set(zip(sources, outputs, strict=True)))


def test_a_released_checkpoint_can_be_a_row(whole):
    tags = [f"LANG_TOK_{code.upper()}" for code in ("en", "qaa", "qab", "qac")]
    Path("dict").write_text("".join(f"{token} 1\n" for token in [*"abcdefgh.", *tags]))
    Path("codes").write_text("#version: 0.2\nx y\n")
    vocabulary = Vocabulary(
        ["<s>", "<pad>", "</s>", "<unk>", *"abcdefgh.", *tags],
        Model.load(whole.store["lm"]).source.segmenter,
    )
    config = ModelConfig(
        network=tiny.network(), languages=["en"], directions=["en-qaa"], decodes_by="beam"
    )
    released = Model.new(config, vocabulary, vocabulary)
    export_fairseq(released, Path.cwd())
    files = {"checkpoint": "model.pt", "dictionary": "dict", "codes": "codes"}
    project = tiny.whole({"seeds": [1, 2]}, multilingual={"released_models": {"mRASP2": files}})
    assert "mrasp2" not in project.plan.specs
    assert [name for name in project.plan.specs if name.startswith("zero_shot.mrasp2")] == [
        "zero_shot.mrasp2.all.seed1"
    ]
    store = tiny.build(project, "zero_shot.mrasp2.all.seed1", "zero_shot.overlap")
    model = Model.load(store["mrasp2-released"])
    torch.testing.assert_close(model.network.state_dict(), released.network.state_dict())
    assert model.target.tag("qab") == vocabulary.ids["LANG_TOK_QAB"]
    assert "LANG" not in Translator(model).translate(["a b."], source="qaa", target="qab")[0]
    assert [
        run.system for run in finished_runs(project.plan, store, project.plan.tables["zero_shot"])
    ] == ["mRASP2"]


def test_the_data_target_trains_nothing():
    project = tiny.whole()
    names = {folder.name.rpartition("-")[0] for folder in project.data()}
    assert {"multilingual.lexicon", "dictionary.en-qaa"} <= names
    assert not set(project.plan.ancestry(names)) & {"lm", "transformer-12-en-qaa"}


LEAKY = {"tokens": "train.qaa-qab.clean.as.multilingual.tokens", "languages": ["qab", "qaa"]}
WITH_A_CHILD = {"finetune": {"directions": {"qab-qaa": tiny.SPLITS}}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tables": {"zero_shot": {"test": {"qab-en": "test"}}}}, "was seen by m-transformer"),
        ({"tables": WITH_A_CHILD, "models": {"lm": {"data": [LEAKY]}}}, "PBD-MT: qaa-qab does not"),
        (
            {
                "tables": WITH_A_CHILD,
                "models": {"mrasp2": {"initialise": [{"model": "direct-qab-qaa"}]}},
            },
            "was seen by direct-qab-qaa",
        ),
        ({"tables": {"unsupervised": {"test": {"qab-qaa": "test"}}}}, "Move it to zero_shot"),
        ({"tables": {"zero_shot": {"test": {"qad-en": "test"}}}}, "qad has no text under"),
        ({"tables": {"supervised": {"test": {"en-qac": "test"}}}}, "en-qac needs its pair"),
        ({"multilingual": {"dictionaries": {"en-qac": "induced"}}}, "no training pairs to induce"),
        ({"multilingual": {"dictionaries": {"en-qac": "inducd"}}}, "there is no file"),
        ({"multilingual": {"parallel": {"qaa-en": "more"}}}, "One entry serves both"),
        (
            {"multilingual": {"translator": {"training": {"stps": 1}}}},
            "multilingual.translator: training: unknown key 'stps'",
        ),
        ({"multilingual": None}, "add `multilingual`"),
        ({"models": {"mrasp": {"language_tags": False}}}, "needs language_tags"),
        ({"models": {"lm": {"language_tags": False}}}, "must agree on language_tags"),
        ({"models": {"mask-predict-en-qaa": {"objectives": {"length": None}}}}, "of kind length"),
        ({"models": {"mrasp": {"network": {"decoder_input": "upsampled"}}}}, "first must be ctc"),
        ({"figures": {"mask_matrix": {"model": "mrasp"}}}, "unknown language model 'mrasp'"),
    ],
)
def test_leaks_and_mistakes_are_refused_by_name(changes, message):
    if "data" in changes.get("models", {}).get("lm", {}):
        datasets = [data.model_dump(mode="json") for data in tiny.whole().plan.specs["lm"].data]
        changes = {**changes, "models": {"lm": {"data": [*datasets, LEAKY]}}}
    with pytest.raises(PbdmtError, match=re.escape(message)):
        tiny.whole(**changes)


def test_a_dictionary_induced_from_the_pair_is_a_leak():
    trained = tiny.whole().plan.specs["mrasp2"]
    without = {
        "data": [
            data.model_dump(mode="json") for data in trained.data if "qaa" not in data.languages
        ]
    }
    rows = {"m-Transformer": None, "PBD-MT": None}
    with pytest.raises(PbdmtError, match=r"was seen by dictionary\.en-qaa\. Remove"):
        tiny.whole(
            tables={"zero_shot": {"test": {"en-qaa": "test"}, "rows": rows}},
            models={"mrasp2": without},
        )


def test_many_zero_shot_directions_are_shown_by_language_and_averaged_directly():
    codes = ["qaa", "qab", "qac", "qad"]
    test = {f"{a}-{b}": "test" for a in codes for b in codes if a != b}
    table = tiny.whole(
        multilingual={"monolingual": {"qad": "text"}}, tables={"zero_shot": {"test": test}}
    ).plan.tables["zero_shot"]
    assert {c.direction for c in table.groups[Column("test", "x-qab")]} == {
        "qaa-qab",
        "qac-qab",
        "qad-qab",
    }
    assert (len(table.groups), len(table.means[table.summary])) == (8, 12)
