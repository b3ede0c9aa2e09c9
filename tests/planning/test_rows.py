"""What a study adds to a table: outside systems, rows on other corpora, claims and metrics."""

from pathlib import Path

import pytest
import sacrebleu
import tiny
import yaml
from reporting.finished_run import ONLY_BASELINE, RECORDED, RESULTS, rows
from reporting.finished_run import _a_finished_run as _a_finished_run

from pbdmt import PbdmtError
from pbdmt.corpus.text import read_lines, write_lines
from pbdmt.reporting.tables import Number
from pbdmt.study.base import merged
from pbdmt.workflow.project import Project
from pbdmt.workflow.results.record import record
from pbdmt.workflow.results.report import update_report
from pbdmt.workflow.results.tables import make_table

MORE = {"more": {"generated": {"lines": 100, "seed": 4}}}


def reference(project, corpus="test.en-qaa"):
    return list(read_lines(project.store[corpus] / "qaa.txt"))


def with_claims(*claims, **changes):
    return tiny.project(tables={"ablation": {"claims": list(claims)}}, **changes)


def test_an_outside_system_is_scored_judged_and_recorded_like_any_row():
    right = reference(tiny.project())
    seeds = [right, ["x", *right[1:]]]
    write_lines(Path("one"), seeds[0])
    Path("two").write_bytes("\r\n".join(seeds[1]).encode("utf-8-sig"))
    Path("mine.py").write_text("def wrong(line, references, _): return line not in references")
    project = with_claims(
        {"better": "Online", "worse": "Transformer"},
        {"better": "Transformer", "worse": "Online", "metric": "ter", "text": "Ours needs less"},
        {"better": "Online", "worse": "Transformer", "metric": "wrong"},
        rows={**ONLY_BASELINE, "Online": {"files": ["one", "two"]}},
        metrics=["TER", "mine.py:wrong:lower"],
    )
    tiny.build(project)
    make_table(project, "ablation")
    update_report(project)

    scores = [row for row in rows(RESULTS / "scores.csv") if row["system"] == "Online"]
    for metric, expected in [
        ("bleu", [sacrebleu.corpus_bleu(lines, [right]).score for lines in seeds]),
        ("ter", [sacrebleu.corpus_ter(lines, [right]).score for lines in seeds]),
        ("wrong", [0, 1 / 12]),
    ]:
        values = [float(row["value"]) for row in scores if row["metric"] == metric]
        assert values == pytest.approx(expected)
    claims = [(row["claim"], row["verdict"], row["source"]) for row in rows(RESULTS / "claims.csv")]
    assert claims == [
        ("Online beats Transformer", "holds", "ours"),
        ("Ours needs less (ter)", "fails", "ours"),
        ("Online beats Transformer (wrong)", "holds", "ours"),
    ]
    table = (RESULTS / "tables/ablation.md").read_text()
    assert "not known |" in table
    assert "0.042 ± 0.059" in table

    record(project)
    assert (RECORDED / "tables/ablation.md").read_text() == table
    source = next(read_lines(project.store["test.en-qaa"] / "en.txt"))
    assert source in (RESULTS / "report.html").read_text()
    assert source not in (RECORDED / "report.html").read_text()


def test_an_outside_system_may_have_only_some_columns():
    write_lines(Path("out"), reference(tiny.project()))
    table = {"test": ["test", "dev"]}
    changes = {"rows": {**ONLY_BASELINE, "Online": {"files": {"test": "out"}}}}
    claim = {"better": "Online", "worse": "Transformer"}
    with pytest.raises(PbdmtError, match=r"Online has no output for dev\.en-qaa"):
        tiny.project(tables={"ablation": {**table, "claims": [claim]}}, **changes)
    claims = [{**claim, "test": "test"}]
    project = tiny.project(tables={"ablation": {**table, "claims": claims}}, **changes)
    tiny.build(project)
    (scored,) = update_report(project)
    assert scored.grid("bleu").rows[1][:4] == [
        "Online",
        Number(pytest.approx(100)),
        "missing",
        "missing",
    ]
    assert list(scored.results.findings["verdict"]) == ["holds"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a\n" * 11, r"out has 11 lines, but the test set test\.en-qaa has 12"),
        (b"", "out is empty"),
        (b"caf\xe9\n" * 12, "not valid UTF-8"),
    ],
)
def test_a_bad_outside_file_is_refused_with_its_cause(content, message):
    Path("out").write_bytes(content)
    with pytest.raises(PbdmtError, match=message):
        tiny.build(tiny.project(rows={"Online": {"files": "out"}}))


def keys_of_row(plan, table, system):
    (row,) = [row for row in plan.tables[table].rows if row.system == system]
    return [plan.keys[hop.model] for hop in row.hops]


def test_a_row_on_another_corpus_is_the_model_of_a_study_with_that_corpus():
    common = {"corpora": MORE, "models": {tiny.LM: {"training": {"steps": 4}}}}
    new_rows = {
        "More": {"like": "PBD-MT", "train": ["train", "more"]},
        "More, plain": {"like": "Transformer", "train": ["train", "more"]},
    }
    plan = tiny.project(rows=new_rows, **common).plan
    before = tiny.project(**common).plan
    elsewhere = tiny.project(tables={"ablation": {"train": ["train", "more"]}}, **common).plan
    for system, settings in new_rows.items():
        like = settings["like"]
        assert keys_of_row(plan, "ablation", system) == keys_of_row(elsewhere, "ablation", like)
        assert keys_of_row(plan, "ablation", like) == keys_of_row(before, "ablation", like)
    assert "More is trained on train, more." in plan.tables["ablation"].caption


@pytest.mark.parametrize(
    ("table", "like", "train", "elsewhere"),
    [
        (
            "supervised",
            "PBD-MT",
            {"qaa-en": "text"},
            {"multilingual": {"parallel": {"en-qaa": "text"}}},
        ),
        (
            "finetune",
            "mRASP",
            "more",
            {"tables": {"finetune": {"directions": {"en-qac": {"train": "more"}}}}},
        ),
    ],
)
def test_so_it_is_in_tables_of_several_directions(table, like, train, elsewhere):
    plan = tiny.whole(tables={table: {"rows": {"New": {"like": like, "train": train}}}}).plan
    expected = keys_of_row(tiny.whole(**elsewhere).plan, table, like)
    assert keys_of_row(plan, table, "New") == expected != keys_of_row(plan, table, like)


@pytest.mark.parametrize(
    ("table", "like", "changes"),
    [
        ("ablation", "PBD-MT", {"language_model": {"training": {"steps": 9}}}),
        ("ablation", "PBD-MT", {"vocabulary": {"size": 120}, "distillation": {"layer": 2}}),
        ("finetune", "CeMAT", {"multilingual": {"pretraining": {"cemat": {"target": [0.5, 0.9]}}}}),
        ("finetune", "mRASP", {"multilingual": {"dictionaries": {"en-qac": None}}}),
        ("finetune", "mRASP", {"translator": {"network": {"width": 32}}}),
    ],
)
def test_a_row_with_its_own_study_is_the_model_of_that_study(table, like, changes):
    new_rows = {"New": {"like": like, "study": changes}, "Copy": {"like": "New"}}
    plan = tiny.whole(tables={table: {"rows": new_rows}}).plan
    before = keys_of_row(tiny.whole().plan, table, like)
    elsewhere = keys_of_row(tiny.project(**merged(tiny.EVERY_TABLE, changes)).plan, table, like)
    assert keys_of_row(plan, table, "New") == elsewhere != before
    assert keys_of_row(plan, table, like) == before
    assert "depart from the study's settings: New; Copy." in plan.tables[table].caption


def test_a_row_takes_study_train_and_with_together():
    teacher = {"language_model": {"training": {"steps": 9}}}
    longer = {"training": {"steps": 7}}
    row = {"like": "PBD-MT", "study": teacher, "train": "more", "with": longer}
    plan = tiny.project(corpora=MORE, rows={"New": row}).plan
    elsewhere = tiny.project(
        corpora=MORE, tables={"ablation": {"train": "more"}}, models={tiny.PBD: longer}, **teacher
    ).plan
    assert keys_of_row(plan, "ablation", "New") == keys_of_row(elsewhere, "ablation", "PBD-MT")


def test_a_row_can_learn_from_another_rows_translations():
    made = {"translated": {"model": tiny.TRANSFORMER, "direction": "en-qaa", "text": "more"}}
    row = {"like": "Transformer", "train": ["train", "made"]}
    plan = tiny.project(corpora={**MORE, "made": made}, rows={"Self-taught": row}).plan
    assert tiny.TRANSFORMER in plan.ancestry(["self-taught-en-qaa"])


def test_test_lines_in_a_new_rows_corpus_count_for_no_row():
    corpora = {"later": {"generated": {"lines": 20, "seed": 5}}}
    corpora["leaky"] = {"part_of": "later", "lines": [1, 7]}
    project = tiny.project(
        corpora=corpora,
        tables={"ablation": {"test": "later"}},
        rows={**ONLY_BASELINE, "Leaky": {"like": "Transformer", "train": ["train", "leaky"]}},
    )
    tiny.build(project)
    (scored,) = update_report(project)
    assert {run.system for run in scored.runs} == {"Transformer", "Leaky"}
    assert "7 lines of later en-qaa are in the training text" in scored.caption


@pytest.mark.parametrize(
    "patch",
    [
        {"with": {"training": {"learning_rate": 0.123}}},
        {"train": ["train", "more"]},
        {"study": {"language_model": {"mask_ratio": 0.3}}},
    ],
)
def test_a_tables_own_row_takes_a_patch_as_a_copy_of_it_does(patch):
    def planned(new_rows):
        table = tiny.project(rows=new_rows, corpora=MORE).plan.tables["ablation"]
        return table, {row.system: [model.key for model in row.models] for row in table.rows}

    copied, of_copy = planned({"New": {"like": "PBD-MT", **patch}})
    changed, keys = planned({"PBD-MT": patch, "New": {"like": "PBD-MT"}})
    assert of_copy["New"] != of_copy["PBD-MT"]
    assert keys == of_copy | {"PBD-MT": of_copy["New"], "New": of_copy["PBD-MT"]}
    assert list(keys) == list(of_copy)
    assert changed.claims == copied.claims
    assert changed.caption.endswith(("settings: PBD-MT.", "PBD-MT is trained on train, more."))


def test_a_rows_corpus_cannot_bring_in_the_pair_that_its_table_withholds():
    row = {"like": "mRASP2", "train": {"qaa-qab": "more"}}
    with pytest.raises(PbdmtError, match="parallel text of that pair was seen"):
        tiny.whole(tables={"zero_shot": {"rows": {"New": row}}})


@pytest.mark.parametrize(
    ("new_rows", "message"),
    [
        ({"New": {"files": "gone"}}, "rows.New: files: there is no file"),
        ({"New": {"files": "out", "like": "PBD-MT"}}, "takes no other key"),
        ({"New": {"files": {"tset": "out"}}}, "unknown column 'tset'"),
        ({"PBD-MT": {"files": "out"}}, "another row has this name"),
        ({"A": {"files": "out"}, "B": {"like": "A"}}, "no model to copy"),
        ({"PBD": {"train": "dev"}}, "unknown row 'PBD'.*A new row needs"),
        ({"New": {"like": "PBD-MT", "train": "trian"}}, "New: train: .*unknown corpus 'trian'"),
        ({"New": {"like": "PBD-MT", "study": {"decoding": {"beam": 1}}}}, "key 'decoding'"),
        ({"New": {"like": "PBD-MT", "study": {"transfer": {"positions": True}}}}, "no `transfer`"),
        (
            {"New": {"like": "PBD-MT", "study": {"distillation": {"lyer": 2}}}},
            "study: .*key 'lyer'",
        ),
        (
            {"New": {"like": "Transformer", "study": {"distillation": {"layer": 2}}}},
            "changes nothing that Transformer is made from",
        ),
    ],
)
def test_a_bad_row_is_refused(new_rows, message):
    Path("out").touch()
    with pytest.raises(PbdmtError, match=message):
        tiny.project(rows=new_rows)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"worse": "Transformr"}, "claims.0: unknown row 'Transformr'"),
        ({"worse": "PBD-MT"}, "two different rows"),
        ({"metric": "ter"}, "unknown metric 'ter'.* Others go under `metrics`"),
        ({"text": "Dropping the encoder loss hurts"}, "another claim reads"),
    ],
)
def test_a_bad_claim_is_refused(changes, message):
    with pytest.raises(PbdmtError, match=message):
        with_claims({"better": "PBD-MT", "worse": "Transformer", **changes})


def test_null_leaves_out_a_row_that_the_extended_study_tunes_or_adds():
    dropped = {"triangular": "Baseline", "controls": "R-Drop, twice the steps"}
    tables = {table: {"rows": {system: None}} for table, system in dropped.items()}
    content = {"extends": "multi30k", "tables": tables}
    Path("mine.yaml").write_text(yaml.safe_dump(content))
    planned = Project.load({"study": "mine.yaml"}).plan.tables
    for table, system in dropped.items():
        assert system not in [row.system for row in planned[table].rows]
    assert len(planned["triangular"].rows) == 5


def ensemble_plan(row, **study):
    rows = {"Wide": {"like": "Transformer", "study": {"vocabulary": {"size": 170}}}, "Both": row}
    return tiny.project(rows=rows, **study).plan


@pytest.mark.parametrize("shared_teachers", [False, True])
def test_an_ensemble_joins_its_rows_models_at_each_seed(shared_teachers):
    row = {"ensemble": ["Transformer", "PBD-MT"], "decoding": {"mbr": 4}, "seeds": [1, 2]}
    plan = ensemble_plan(row, shared_teachers=shared_teachers)
    spec = plan.specs["ablation.both.en-qaa.seed2"]
    assert spec.chains["en-qaa"][0].models == ("transformer-en-qaa.seed2", "pbd-mt-en-qaa.seed2")
    assert spec.decoding.mbr == 4


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"ensemble": ["Transformer", "Wide"]}, "their vocabularies differ"),
        ({"ensemble": ["Transformer", "Both"]}, "unknown row"),
        ({"ensemble": ["Transformer", "PBD-MT"], "with": {"seed": 2}}, "takes only"),
    ],
)
def test_an_ensemble_that_cannot_be_is_refused_before_any_training(row, cause):
    with pytest.raises(PbdmtError, match=cause):
        ensemble_plan(row)
