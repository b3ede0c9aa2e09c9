"""Published scores as rows, held against the paper's tables as they are printed."""

import re
from pathlib import Path

import pandas as pd
import pytest
import yaml

from pbdmt import PbdmtError
from pbdmt.reporting.table_files import write_table
from pbdmt.workflow.project import Project
from pbdmt.workflow.results.tables import score

PAPERS_ROWS = {
    "supervised": "Transformer-6, Transformer-12, Multi-Distillation, m-Transformer, mRASP, "
    "mRASP2, PBD-MT",
    "finetune": "Direct, mBART, mRASP, CeMAT, PBD-MT",
    "zero_shot": "m-Transformer, mRASP2, PBD-MT",
    "unsupervised": "m-Transformer, mRASP, mRASP2, PBD-MT",
    "nat": "Transformer, Mask-Predict, mRASP, Fully NAT, CeMAT, PBD-NAT",
    "ablation": "Transformer, Multi-300k, CBBGCA, PBD-MT, PBD-MT w/o encoder loss, "
    "PBD-MT w/o decoder loss",
}
PAPERS_COLUMNS = {
    "supervised": "en-fr fr-en en-tr tr-en en-es es-en en-ro ro-en en-fi fi-en",
    "finetune": "en-kk kk-en en-tr tr-en en-et et-en en-fi fi-en en-lv lv-en en-cs en-de en-fr",
    "zero_shot": "x-ar ar-x x-zh zh-x x-nl nl-x x-fr fr-x x-de de-x x-ru ru-x",
    "unsupervised": "en-nl nl-en en-pt pt-en en-pl pl-en",
    "nat": "en-de de-en",
    "ablation": "en-de",
}


@pytest.fixture(scope="module")
def own():
    return Project.load({"study": "paper_own"})


def unscored(project, table):
    return score(project, project.plan.tables[table], runs=[])


def changed(**tables):
    others = dict.fromkeys([*PAPERS_ROWS, "global_distillation"])
    figures = {"mask_matrix": None, "token_probabilities": None}
    kept = {name: None for name in others if name not in tables}
    study = {"extends": "paper_own", "tables": kept | tables, "figures": figures}
    Path("changed.yaml").write_text(yaml.safe_dump(study))
    return Project.load({"study": "changed.yaml"})


@pytest.mark.parametrize("table", PAPERS_ROWS)
def test_the_first_grid_has_the_papers_rows_and_columns_in_its_order(own, table):
    grid = unscored(own, table).grids[0]
    assert ", ".join(row[0].removesuffix(" (quoted)") for row in grid.rows) == PAPERS_ROWS[table]
    assert re.findall(r" (\w+-\w+)", " ".join(grid.header[1:])) == PAPERS_COLUMNS[table].split()


def test_a_quoted_row_is_marked_everywhere_and_is_not_trained(own):
    scored = unscored(own, "supervised")
    rows = {name: " ".join(cells) for name, *cells in scored.grids[0].rows}
    assert rows["mRASP2 (quoted)"] == "43.5 39.3 21.4 25.8 34.5 35.0 38.0 39.1 23.4 30.1 33.01 +2.0"
    assert rows["Multi-Distillation (quoted)"] == "- - - - - - 31.6 35.8 22.0 21.2 - "
    assert [row[0] for row in scored.grid("chrf").rows] == ["PBD-MT"]
    assert not scored.table.claims
    assert "mrasp2" not in own.plan.specs

    write_table(scored, Path())
    lines = pd.read_csv("supervised.csv").query("system == 'mRASP2'")
    assert set(lines["seeds"]) == {0}
    assert lines["notes"].str.startswith("Quoted").all()
    assert "mRASP2 (quoted)" in Path("supervised.tex").read_text()
    assert "dagger" not in Path("supervised.tex").read_text()


def test_a_published_average_does_not_stand_beside_one_over_fewer_directions():
    dropped = dict.fromkeys(["en-nl", "nl-en", "en-pt", "pt-en"])
    grid = unscored(changed(unsupervised={"test": dropped}), "unsupervised").grids[0]
    assert grid.rows[2][:4] == ["mRASP2 (quoted)", "6.7", "17.1", "11.9"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"quoted": ["CBGCA"]}, "quoted: unknown row 'CBGCA'"),
        ({"test": "wmt13"}, "Multi-300k has no published score"),
    ],
)
def test_only_a_published_row_can_be_quoted(settings, message):
    with pytest.raises(PbdmtError, match=message):
        changed(ablation=settings)
