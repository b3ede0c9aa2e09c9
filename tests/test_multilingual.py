"""Tables 1 to 6 as plans, the models' inputs and decoders, and what is reported of them."""

import csv
import itertools
import re
import shutil
from pathlib import Path

import ctranslate2
import numpy as np
import pytest
import sacrebleu
import tiny
import torch
from equations import load
from sacremoses import MosesTokenizer

from pbdmt import PbdmtError, Translator
from pbdmt.batching.examples import Examples
from pbdmt.batching.order import Cursor, shuffled
from pbdmt.cli.convert import Format, Quantization, export
from pbdmt.corpus.demo.generate import generate
from pbdmt.corpus.text import read_lines
from pbdmt.corpus.vocabulary import EOS, MASK, Vocabulary
from pbdmt.decoding import parallel
from pbdmt.evaluation.metrics import COMPOUND_SPLIT, NO_DIACRITICS, Metric
from pbdmt.evaluation.off_target import Identifier, OffTarget
from pbdmt.evaluation.published import Published
from pbdmt.files import read_json
from pbdmt.networks.packing import Packed
from pbdmt.networks.stored import Model
from pbdmt.reporting.scripts import fonts_for, runs_right_to_left
from pbdmt.study.recipes import Decoding
from pbdmt.study.specs import Generated
from pbdmt.study.tables import Column
from pbdmt.training.transfer import copy_parts
from pbdmt.workflow.assemble import assemble
from pbdmt.workflow.record import record

PUBLISHED = Published(tiny.ROOT / "config/published.csv")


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
        theirs = {row["system"] for row in published if row["table"] == name} - {"mBART", "CeMAT"}
        assert theirs <= {row.system for row in whole.plan.tables[name].rows}


def pairs_seen(project, name):
    spec = project.plan.specs[name]
    store = tiny.build(project, name)
    examples = Examples(spec.data, store, Model.load(store[name]))
    steps = read_json(store[name] / "metrics.json")["steps"]
    batches = shuffled(examples, spec.training.batch_tokens, spec.seed, Cursor(), spec.sampling)
    numbers = np.concatenate([numbers for numbers, _ in itertools.islice(batches, steps)])
    return (numbers < examples.starts[sum(data.parallel for data in spec.data)]).sum()


@pytest.mark.parametrize("share", [0.3, None])
def test_monolingual_text_displaces_no_pair(share):
    changes = {"sampling": {"monolingual_share": share}, "translator": {"training": {"steps": 50}}}
    project = tiny.whole(multilingual=changes)
    plain, with_text = (pairs_seen(project, name) for name in ("m-transformer", "mrasp2"))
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
    pairs = zip(
        *(lines("distilled-en-qaa.en-qaa.clean", code) for code in ("en", "qaa")), strict=True
    )
    assert sorted(pairs) == sorted(set(zip(sources, outputs, strict=True)))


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
        own = [data.model_dump(mode="json") for data in tiny.whole().plan.specs["lm"].data]
        changes = {**changes, "models": {"lm": {"data": [*own, LEAKY]}}}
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


@pytest.mark.parametrize("asked", ["xx", "qad", "deu", None])
def test_an_unknown_language_is_an_error_that_lists_the_known(whole, asked):
    with pytest.raises(PbdmtError, match="en, qaa, qab, qac"):
        Translator.load(whole.store["mrasp2"]).translate(["A dog."], source="en", target=asked)


@torch.no_grad()
def test_decoding_builds_trainings_inputs_and_forces_and_strips_the_tag(whole):
    model, examples = load(whole, "m-transformer")
    network, batch = model.network, examples.batch(np.array([0]))
    assert [model.source.tokens[side.tokens[0]] for side in (batch.source, batch.target)] == [
        "<lang:en>",
        "<lang:qaa>",
    ]
    line = next(read_lines(whole.store["train.en-qaa.clean"] / "en.txt"))
    for language in ("qaa", "qab"):
        ids = [model.target.tag(language)]
        while ids[-1] != EOS and len(ids) < min(39, 2 * len(batch.source.tokens) + 11):
            states = network.decode(Packed.of([[*ids, EOS]]), network.encode(batch.source)).output
            logits = network.embedding("output") @ states[-1]
            logits[[*model.target.reserved, *[EOS] * (len(ids) == 1)]] = -torch.inf
            ids.append(int(logits.argmax()))
        (found,) = Translator(model).translate([line], source="en", target=language, beam=1)
        assert found == model.target.decode(ids[1:], language)


@pytest.mark.parametrize("name", ["mrasp2", "mask-predict-en-qaa", "pbd-nat-en-qaa"])
def test_every_decoder_keeps_lines_whatever_their_length_and_batch(whole, name):
    lines = ["The dog waits.", "", "A cat. " * 60, "x" * 37, "x" * 38, "x" * 39, "?"]
    translator = Translator(load(whole, name)[0])
    together = translator.translate(lines, source="en", target="qaa")
    assert together == [
        translator.translate([line], source="en", target="qaa")[0] for line in lines
    ]
    assert together[1] == ""
    assert "<" not in "".join(together)


def test_finetuning_refuses_a_vocabulary_of_the_same_size_in_another_order(whole):
    parent = Model.load(whole.store["mrasp"])
    tokens = parent.source.tokens
    other = Vocabulary([*tokens[:-2], tokens[-1], tokens[-2]], parent.source.segmenter)
    with pytest.raises(PbdmtError, match="ids mean different tokens"):
        copy_parts(Model.new(parent.config, other, other), parent, ["*"])


@torch.no_grad()
def test_mask_predict_is_the_algorithm_written_plainly(whole):
    model, examples = load(whole, "mask-predict-en-qaa")
    network, batch, mask = model.network, examples.batch(np.arange(3)), model.target.ids[MASK]
    tag, expected = model.target.tag("qaa"), []
    for n in range(3):
        encoded, candidates = network.encode(batch.source.part(n, n + 1)), []
        logits, lengths = (x[0].tolist() for x in network.lengths(encoded))
        ranked = [
            length - 2
            for _, length in sorted(zip(logits, lengths, strict=True), reverse=True)
            if 2 < length <= 40
        ]
        for size in ranked[:3]:
            words, scores = [mask] * size, [-np.inf] * size
            for t in range(4):
                redone = sorted(range(size), key=scores.__getitem__)[
                    : max(1, int(size * (1 - t / 4)))
                ]
                partial = [tag, *(mask if i in redone else w for i, w in enumerate(words)), EOS]
                h = network.fill(Packed.of([partial]), encoded).output[1:]
                log_p = (h @ network.embedding("output").T).log_softmax(1)
                log_p[:, [EOS, *model.target.reserved]] = -torch.inf
                for i in redone:
                    scores[i], words[i] = (x.item() for x in log_p[i].max(0))
            candidates.append((np.mean(scores), words))
        expected.append(max(candidates)[1])
    assert (
        parallel.mask_predict(model, batch.source, tag, Decoding(beam=3, iterations=4)) == expected
    )
    assert [int(parallel.masks_at(torch.tensor(7), t, 10)) for t in range(10)] == [
        7,
        6,
        5,
        4,
        4,
        3,
        2,
        2,
        1,
        1,
    ]


def test_ctc_merges_repeats_and_then_drops_blanks(whole, monkeypatch):
    model, examples = load(whole, "fully-nat-en-qaa")
    source, blank = examples.batch(np.array([0])).source, model.target.ids["<blank>"]
    path = [blank, 20, 20, blank, 20, 21, 21] + [blank] * (3 * len(source.tokens) - 7)
    monkeypatch.setattr(parallel, "_likeliest", lambda *_, **__: (None, torch.tensor(path)))
    assert parallel.ctc_best_path(model, source) == [[20, 20, 21]]


def test_exports_take_tags_drop_a_second_decoder_and_refuse_parallel_decoders(whole):
    export(whole.store["mrasp2"], Path("served"), Format.ctranslate2, Quantization.float32)
    model = Model.load(whole.store["mrasp2"])
    source = ["<lang:en>", *model.source.segmenter.split("The dog waits.", "en")]
    banned = [
        [model.target.tokens[i]] for i in model.target.reserved if i != model.target.tag("qab")
    ]
    (found,) = ctranslate2.Translator("served", intra_threads=1).translate_batch(
        [source],
        [["<lang:qab>"]],
        beam_size=1,
        min_decoding_length=2,
        max_decoding_length=5,
        suppress_sequences=banned,
    )
    (ours,) = Translator(model).translate(["The dog waits."], source="en", target="qab", beam=1)
    assert ours.startswith(model.target.segmenter.join(found.hypotheses[0][1:], "qab"))
    export(whole.store["multi-300k-en-qaa"], Path("plain"), Format.fairseq)
    assert not [
        n for n in torch.load("plain/model.pt", weights_only=False)["model"] if "masked" in n
    ]
    with pytest.raises(PbdmtError, match="non-autoregressive"):
        export(whole.store["pbd-nat-en-qaa"], Path("no"), Format.fairseq)


def test_the_papers_variants_of_bleu():
    def plain(hypothesis, reference):
        return sacrebleu.corpus_bleu([hypothesis], [[reference]], tokenize="none", force=True).score

    said, meant = (
        "Şi ţara în care stăm este mare, nu mică.",
        "Și țara in care stăm este mare, nu rece.",
    )
    assert Metric(NO_DIACRITICS, "ro", [[meant]]).score([said]) == pytest.approx(
        plain(
            "Si tara in care stam este mare , nu mica .",
            "Si tara in care stam este mare , nu rece .",
        )
    )
    assert Metric("tokenized_bleu", "ro", [[meant]]).score([said]) < 60
    assert (
        Metric(NO_DIACRITICS, "fr", [["Un âne mange là-bas du foin."]]).score(
            ["Un ane mange là-bas du foin."]
        )
        < 100
    )
    said, meant = "the well-known man isn't old.", "the well-known man isn't here."
    split = (
        MosesTokenizer("en")
        .tokenize(s, escape=False, return_str=True)
        .replace("-", " ##AT##-##AT## ")
        for s in (said, meant)
    )
    assert Metric(COMPOUND_SPLIT, "en", [[meant]]).score([said]) == pytest.approx(plain(*split))


def test_published_gains_are_like_for_like():
    assert PUBLISHED.gain("zero_shot", "PBD-MT", "mRASP2") == pytest.approx(1.08, abs=0.005)
    into, out_of = (2.2 + 0.5 + 0.4 + 1.4 + 0.9) / 5, (0.4 - 0.7 + 0.6 + 0.8 + 1.1) / 5
    assert PUBLISHED.gain("supervised", "PBD-MT", "mRASP2", "en") == pytest.approx(into - out_of)
    cell = "supervised", "PBD-MT", Column("wmt16", "en-ro")
    assert [PUBLISHED.score(*cell, m) for m in ("tokenized_bleu", NO_DIACRITICS)] == [None, 38.8]


def test_off_target_counts_other_languages_and_empty_lines():
    def text(code, seed):
        return list(generate(Generated(lines=50, seed=seed), code))

    metric = OffTarget(Identifier({code: text(code, 1) for code in ("en", "qaa", "qad")}), "qaa")
    outputs = text("qaa", 2) + text("qad", 2)[:20] + text("en", 2)[:20] + ["", "..."] * 5
    assert metric.from_counts(metric.statistics(outputs).sum(0)) == 0.5


@tiny.needs_shared
def test_the_identifier_knows_real_sentences():
    (folder,) = (tiny.SHARED / "mirror").glob("*/multi30k/*/*/data/task1/raw")
    codes = ("en", "de", "fr", "cs")
    identify = Identifier({code: read_lines(folder / f"val.{code}.gz") for code in codes})
    for code in codes:
        found = [identify(line) for line in read_lines(folder / f"test_2018_flickr.{code}.gz")]
        assert found.count(code) > 0.995 * len(found)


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


def test_fonts_and_direction_follow_the_script(caplog):
    assert fonts_for("Žluťoučký кот") == ("DejaVu Sans",)
    assert len(fonts_for("𝒜")) > 1  # not in DejaVu Sans, but in fonts that come with matplotlib
    fonts_for("\U000f0000")
    assert "no installed font has" in caplog.text
    assert [runs_right_to_left(text) for text in ("3 كلب", "3 dogs", "3")] == [True, False, False]


def test_scores_figures_and_the_record_of_every_table(whole):
    shutil.copytree(whole.folder / "results", "results")
    project = tiny.whole()
    for system, column, text in [("pbd-mt", "qaa-en", "en"), ("mrasp2", "en-qaa", "qaa")]:
        shutil.copy(
            whole.store["test.en-qaa"] / f"{text}.txt",
            project.store[f"supervised.{system}.all.seed1"] / column / "test.txt",
        )
    shutil.copy(
        whole.store["test.qaa-qab"] / "qab.txt",
        project.store["zero_shot.pbd-mt.all.seed1"] / "qaa-qab/test.txt",
    )
    shutil.copy(
        whole.store["test.en-qaa"] / "en.txt",
        project.store["zero_shot.pbd-mt.all.seed1"] / "qab-qaa/test.txt",
    )
    assemble(project)
    rows = csv.DictReader((project.results / "scores.csv").read_text().splitlines())
    value = {
        (r["table"], r["system"], r["direction"], r["metric"]): float(r["value"]) for r in rows
    }
    assert [
        value["zero_shot", "PBD-MT", d, "off_target"] for d in ("qaa-qab", "qab-qaa", "average")
    ] == [0, 1, 0.5]
    assert {key[3] for key in value if key[0] == "nat"} >= {"latency_ms", "batched_latency_ms"}
    assert {key[0] for key in value if key[3] == COMPOUND_SPLIT} == {"ablation"}
    claims = list(csv.DictReader((project.results / "claims.csv").read_text().splitlines()))
    assert len(claims) == sum(len(table.claims) for table in project.plan.tables.values())
    (into,) = [claim for claim in claims if "into English" in claim["claim"]]
    assert float(into["measured_delta"]) == pytest.approx(200, abs=5)

    matrix = read_json(whole.store["mask_matrix.probe"] / "probe.json")
    parts = matrix["parts"]
    assert parts.count("mask") == parts.count("target") > 0
    assert matrix["visible"] == [
        [int(q == k or part == "context") for k, part in enumerate(parts)]
        for q in range(len(parts))
    ]
    assert (project.results / "report.html").read_text().count("<figure>") == 5
    record(project)
    drawn = {path.stem for path in project.recorded.glob("figures/*.svg")}
    assert drawn == {"gains", "learning_curves", "global_distillation", "token_probabilities"}
