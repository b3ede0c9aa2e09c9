"""The table `methods`: its rows, the row that combines them, and its best model."""

import contextlib
import filecmp
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import sacrebleu
import tiny

from pbdmt import Translator
from pbdmt.cli.convert import Format, export
from pbdmt.corpus.subwords.token_store import Sentences
from pbdmt.corpus.subwords.vocabulary import UNK
from pbdmt.corpus.text import read_lines, write_lines
from pbdmt.errors import PbdmtError
from pbdmt.evaluation.runs import finished_runs
from pbdmt.files.versioned import read_json, write_json
from pbdmt.jobs.winner import choose_model
from pbdmt.networks.stored import Model
from pbdmt.reporting.asides import trials_grid
from pbdmt.study.choosing import Choice
from pbdmt.study.model_settings import Decoding
from pbdmt.study.scheduling import urgencies
from pbdmt.training.loop import train

ON_PAIRS_ALONE = ["Transformer", "R-Drop", "PBD-MT", "Both directions"]
MORE = {"qab-en": {"train": "more", "dev": "dev"}, "qaa-qab": {"train": "third", "dev": "dev"}}
EVERYTHING = {"more": MORE, "monolingual": {"qaa": "text"}, "back_translated": 40}


def project(task=(), directions=("en-qaa",), own_corpora=(), models=(), **table):
    corpora = {
        name: {"generated": {"lines": 100, "seed": seed}}
        for seed, name in enumerate(["more", "third", "text"], 4)
    }
    tasks = {direction: tiny.SPLITS | dict(task) for direction in directions}
    return tiny.project(
        corpora=corpora | dict(own_corpora),
        vocabulary={"size": 200},
        decoding={"length_penalty": 3},
        models=dict(models),
        translator={"training": {"subword_dropout": 0.1, "validations": 1}},
        tables={"ablation": None, "methods": {"directions": tasks, **table}},
    )


def systems(project):
    return [row.system for row in project.plan.tables["methods"].rows]


def row_of(plan, system):
    return next(row for row in plan.tables["methods"].rows if row.system == system)


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("methods")):
        whole = project(EVERYTHING)
        return SimpleNamespace(plan=whole.plan, store=tiny.build(whole))


@pytest.mark.parametrize(
    ("task", "further_rows"),
    [
        ({}, []),
        ({"monolingual": {"en": "text"}}, []),
        ({"monolingual": {"qaa": "text"}}, ["Back-translation"]),
        ({"more": {"qab-en": MORE["qab-en"]}}, ["Multilingual parent", "Dual transfer"]),
        ({"more": MORE}, ["Multilingual parent", "Dual transfer", "Pivoting"]),
    ],
)
def test_the_rows_are_those_that_the_data_allows(task, further_rows):
    assert systems(project(task)) == [*ON_PAIRS_ALONE, *further_rows, "Combined", "Ensemble"]


def test_a_row_that_is_left_out_is_not_trained_for_the_combination():
    specs = project(rows={"PBD-MT": None}).plan.specs
    assert "combined-en-qaa" in specs
    assert "lm-en-qaa" not in specs
    only_one = project(rows={"PBD-MT": None, "Both directions": None})
    assert systems(only_one) == ["Transformer", "R-Drop", "Ensemble"]


def test_the_parent_learns_each_pair_in_the_direction_that_helps(everything):
    assert everything.plan.specs["all-pairs-en-qaa"].directions == ("en-qaa", "en-qab", "qab-qaa")


def test_back_translations_have_the_real_text_as_their_targets(everything):
    synthetic = everything.plan.specs["back-translation-en-qaa"].data[1]
    folder = everything.store[everything.plan.specs[synthetic.tokens].text]
    real = list(read_lines(everything.store["text.qaa.clean"] / "qaa.txt"))
    assert synthetic.languages == ("en", "qaa")
    assert list(read_lines(folder / "qaa.txt")) == real[:40]


def own_corpus(name, **lines):
    for language, text in lines.items():
        Path(f"{name}.{language}").write_text("\n".join(text) + "\n")
    return {"generated": None, "files": {language: f"{name}.{language}" for language in lines}}


def training_sentences(project, model, language):
    """The ids of this language in the model's last dataset."""
    tokens = project.plan.specs[model].data[-1].tokens
    sentences = Sentences.open(tiny.build(project, tokens)[tokens], language)
    return [sentences[line] for line in range(len(sentences))]


def test_dual_transfer_knows_the_characters_that_only_the_child_has(everything):
    pairs = everything.store["train.en-qaa.clean"]
    english = [f"{line} ©" for line in read_lines(pairs / "en.txt")]
    train = own_corpus("train", en=english, qaa=read_lines(pairs / "qaa.txt"))
    with_symbol = project({"more": MORE}, own_corpora={"train": train})
    sentences = training_sentences(with_symbol, "dual-transfer-en-qaa", "en")
    assert len(sentences) == len(english)
    assert not any(UNK in ids for ids in sentences)


def test_back_translation_has_no_target_that_the_model_cannot_write(everything):
    lines = list(read_lines(everything.store["train.en-qaa.clean"] / "qaa.txt"))
    with_symbol = [f"{line} ©" for line in lines[10:15]]
    task = {"monolingual": {"qaa": "text"}}
    mixed = project(task, own_corpora={"text": own_corpus("text", qaa=lines[:10] + with_symbol)})
    sentences = training_sentences(mixed, "back-translation-en-qaa", "qaa")
    assert len(sentences) == 10
    assert not any(UNK in ids for ids in sentences)

    foreign = project(task, own_corpora={"text": own_corpus("text", qaa=with_symbol)})
    with pytest.raises(PbdmtError, match="has a character that the training pairs lack"):
        training_sentences(foreign, "back-translation-en-qaa", "qaa")


def test_directions_with_the_same_pairs_share_one_parent():
    pairs = {"en-qaa": "train", "en-qab": "more"}
    tasks = {
        direction: tiny.SPLITS
        | {"train": pairs[direction], "more": {other: {"train": pairs[other], "dev": "dev"}}}
        for direction, other in zip(pairs, reversed(pairs), strict=True)
    }
    plan = tiny.project(
        corpora={"more": {"generated": {"lines": 100, "seed": 4}}},
        tables={"ablation": None, "methods": {"directions": tasks}},
    ).plan
    parents = {plan.specs[f"multilingual-parent-{each}"].initialise[0].model for each in pairs}
    assert len(parents) == 1
    assert {"best-en-qaa", "best-en-qab"} <= set(plan.specs)


def with_scores(everything, tmp_path, bleu=(), chrf=()):
    """The store, in which the rows have these development scores, and the others have 10."""
    store = dict(everything.store)
    for row in everything.plan.tables["methods"].rows:
        (*_, hop) = row.chains["en-qaa"]
        if row.system not in ("Pivoting", "Ensemble"):
            store[hop.model] = tmp_path / hop.model
            scores = {"bleu": dict(bleu).get(row.system, 1), "chrf": dict(chrf).get(row.system, 10)}
            write_json(store[hop.model] / "metrics.json", {"dev": {"loss": 1, **scores}})
    return store


def combined_run(everything, tmp_path, **scores):
    """The run of Combined, as it would be noted after these development scores."""
    plan = everything.plan
    combined = shutil.copytree(everything.store["combined-en-qaa"], tmp_path / "combined")
    choice = Choice(plan.specs["combined-en-qaa"], with_scores(everything, tmp_path, **scores))
    write_json(combined / "tuning.json", choice.notes)
    store = everything.store | {"combined-en-qaa": combined}
    runs = finished_runs(plan, store, plan.tables["methods"])
    return next(run for run in runs if run.system == "Combined")


def test_the_combination_takes_the_best_start_and_what_beat_the_transformer(everything, tmp_path):
    spec = everything.plan.specs["combined-en-qaa"]

    def choice(**scores):
        return Choice(spec, with_scores(everything, tmp_path, **scores))

    nothing = choice(bleu={"Transformer": 20})
    assert nothing.equal_model == "transformer-en-qaa"
    assert choice(bleu={"Transformer": 20, "PBD-MT": 21}).equal_model == "pbd-mt-en-qaa"

    bleu = {"Transformer": 20, "Dual transfer": 25, "R-Drop": 21, "Back-translation": 19}
    mixed = choice(bleu=bleu)
    assert mixed.equal_model is None
    assert mixed.settings.initialise == everything.plan.specs["dual-transfer-en-qaa"].initialise
    assert [each.kind for each in mixed.settings.objectives.values()] == ["r_drop"]
    assert len(mixed.settings.data) == 1

    near_zero = choice(bleu={"R-Drop": 2}, chrf={"Both directions": 15})
    assert near_zero.equal_model == "both-directions-en-qaa"


@pytest.mark.parametrize(
    "changes",
    [
        {"rows": {"Longer": {"like": "Combined", "with": {"training": {"steps": 99}}}}},
        {"rows": {"Combined": {"tune": {"training.steps": [98, 99]}}}},
        {"models": {"combined-en-qaa": {"training": {"steps": 99}}}},
    ],
)
def test_a_change_that_the_combination_would_ignore_is_refused(changes):
    with pytest.raises(PbdmtError, match=r"best of other rows \(Transformer, Both directions\)"):
        project(**changes)


def test_the_combination_adds_each_method_with_the_studys_changes_to_it():
    models = {
        "r-drop-en-qaa": {"objectives": {"translation": {"alpha": 1}}},
        "pbd-mt-en-qaa": {"objectives": {"decoder_pbd": {"weight": 0.25}}},
        "back-translation-en-qaa": {"training": {"steps": 99}},
    }
    specs = project({"monolingual": {"qaa": "text"}}, models=models).plan.specs
    plain, both_directions = specs["combined-en-qaa"].trials
    model = plain.settings
    for addition in plain.additions:
        model = addition.applied_to(model)
    assert model.objectives["translation"].alpha == 1
    assert model.objectives["decoder_pbd"].weight == 0.25
    assert model.training.steps == 99
    assert both_directions.additions[0].objectives["translation"].alpha == 1


@pytest.mark.parametrize(
    "start", ["Transformer", "Both directions", "Multilingual parent", "Dual transfer"]
)
def test_every_start_trains_with_all_its_additions(everything, tmp_path, start):
    helped = dict.fromkeys(["R-Drop", "PBD-MT", "Back-translation"], 30)
    store = with_scores(everything, tmp_path, bleu={start: 20, **helped})
    out = tmp_path / "out"
    choice = Choice(everything.plan.specs["combined-en-qaa"], store)
    folders = out, out.with_name("r"), out.with_name("c")
    train(choice.settings, store, *folders, notes={"tuning.json": choice.notes})
    chosen = [
        trial["label"] for trial in read_json(out / "tuning.json")["trials"] if trial["chosen"]
    ]
    taught = ["PBD-MT"] if start == "Transformer" else []
    assert chosen == [start, "R-Drop", "Back-translation", *taught]
    settings = read_json(out / "provenance.json")["settings"]
    assert ("decoder_pbd" in settings["objectives"]) == bool(taught)
    assert settings["data"][-1]["tokens"].startswith("back-translated")


@pytest.mark.parametrize(
    ("chosen", "needed"),
    [
        (["Transformer"], []),
        (["Transformer", "PBD-MT"], ["lm-en-qaa"]),
        (["Multilingual parent", "R-Drop"], ["all-pairs-en-qaa"]),
        (["Transformer", "Back-translation"], ["both-directions-en-qaa"]),
    ],
)
def test_the_combination_costs_only_the_models_that_it_is_made_from(
    everything, tmp_path, chosen, needed
):
    start, *helped = chosen
    run = combined_run(everything, tmp_path, bleu={start: 20, **dict.fromkeys(helped, 30)})
    assert run.model_keys == {everything.plan.keys[name] for name in ["combined-en-qaa", *needed]}


def test_the_list_of_trials_shows_chrf_where_it_decided(everything, tmp_path):
    run = combined_run(everything, tmp_path, bleu={"R-Drop": 2}, chrf={"Both directions": 15})
    grid = trials_grid(everything.plan.tables["methods"], [run])
    assert ["Combined", "Both directions", "1.0", "15.0", "1.000", "yes"] in grid.rows


def test_the_best_model_is_the_winners_and_needs_no_languages_named(everything):
    best = everything.store["best"]
    choice = read_json(best / "choice.json")
    assert choice["scores"][choice["winner"]] == max(choice["scores"].values())
    assert "Pivoting" not in choice["scores"]
    (hop,) = row_of(everything.plan, choice["winner"]).hops
    assert Model.load(best).as_scored.direction == "en-qaa"
    lines = list(read_lines(everything.store["dev.en-qaa"] / "en.txt"))
    as_chosen = Translator.load(*(everything.store[model] for model in hop.models)).translate(
        lines, source="en", target="qaa", length_penalty=3, beam=2
    )
    assert Translator.load(best).translate(lines) == as_chosen


def test_the_ensemble_joins_the_rows_of_one_vocabulary_and_trains_nothing(everything):
    row = row_of(everything.plan, "Ensemble")
    assert row.ensemble == (*ON_PAIRS_ALONE, "Back-translation")
    assert row.models == [row_of(everything.plan, system).models[0] for system in row.ensemble]
    assert "Ensemble" not in systems(project(rows=dict.fromkeys(ON_PAIRS_ALONE[1:])))


def test_an_ensemble_that_wins_is_one_folder_whose_best_model_exports(everything, tmp_path, capsys):
    spec, store = everything.plan.specs["best"], dict(everything.store)
    for label, share in {"Ensemble": 1, "R-Drop": 0.5}.items():
        search = spec.searches[spec.labels.index(label)]
        store[search] = Path(shutil.copytree(store[search], tmp_path / label))
        reference = list(read_lines(store[search] / "reference.txt"))
        right = reference[: int(share * len(reference))]
        write_lines(
            store[search] / "translation.txt", right + ["x"] * (len(reference) - len(right))
        )
    choose_model(spec, store, best := tmp_path / "best")
    members = [store[model] for model in row_of(everything.plan, "Ensemble").models]
    lines = ["The dog waits."], ["A cat."]
    assert Translator.load(best).score(*lines) == pytest.approx(
        Translator.load(*members).score(*lines)
    )
    weights = (folder / "model.safetensors" for folder in (best, store["r-drop-en-qaa"]))
    assert filecmp.cmp(*weights, shallow=False)
    export(best, Path("out"), Format.fairseq)
    assert "Only the model at its top is exported" in capsys.readouterr().err


@pytest.mark.slow
def test_each_model_is_scored_and_published_with_the_search_that_won_on_dev():
    table = {
        "directions": {"en-qaa": tiny.SPLITS},
        "searches": [{"length_penalty": 3}, {"mbr": 4}],
        "rows": {"PBD-MT": None, "Both directions": None, "R-Drop": {"decoding": {"beam": 1}}},
    }
    tiny.write_study(Path.cwd(), tables={"ablation": None, "methods": table})
    tiny.snakemake()
    public = Path("results/tiny")
    (folder,) = public.glob("store/methods.transformer.en-qaa.seed1.search-*")
    dev, reference = (list(read_lines(folder / f"{x}.txt")) for x in ("source", "reference"))
    translator = Translator.load(public / "models/transformer-en-qaa")
    chrf = [
        sacrebleu.corpus_chrf(translator.translate(dev, as_is=True, **search), [reference]).score
        for search in [{"length_penalty": 1}, *table["searches"], {}]
    ]
    tried = read_json(folder / "searches.json")["tried"]
    assert [each["chrf"] for each in tried] == pytest.approx(chrf[:3])
    assert chrf[3] == max(chrf[:3]) > chrf[0] + 0.2
    test = list(read_lines(next(public.glob("store/test.*/en.txt"))))
    scored = read_lines(public / "translations/methods/transformer/test.en-qaa.seed1.txt")
    assert list(scored) == translator.translate(test, as_is=True)
    assert Model.load(public / "models/r-drop-en-qaa").decoding == Decoding(beam=1)
    shown = (public / "tables/methods.md").read_text()
    assert "| length ratio" in shown
    assert next(each["label"] for each in tried if each["chosen"]) in shown
    assert "Nothing to be done" in tiny.snakemake("-n")


def test_the_cheapest_row_runs_first(everything):
    urgency = urgencies(everything.plan)
    order = [everything.plan.keys[f"{row}-en-qaa"] for row in ("transformer", "r-drop", "combined")]
    assert urgency[order[0]] == max(urgency.values()) > urgency[order[1]] > urgency[order[2]] > 0
