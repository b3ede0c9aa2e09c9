"""Tables are found by their files, and the study's `tables` section follows from those."""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest
import tiny

from pbdmt import PbdmtError
from pbdmt.experiments import tables
from pbdmt.experiments.discovery import DECLARATIONS

NEW_TABLE = """
from pbdmt.experiments.data.bilingual import bitext
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.systems.bilingual import bilingual_row, transformer
from pbdmt.study.table_settings import BilingualTable
from pbdmt.study.tables import Table


def build(specs, settings, name):
    data = bitext(specs, settings, name)
    row = bilingual_row(specs, data, "Alone", "alone", transformer(specs.study, data))
    return Table(name=name, title="One row", columns=data.columns, overlap=data.overlap, rows=[row])


TABLE = TableDeclaration(summary="A single row.", settings=BilingualTable, build=build)
"""
PLAN_WITH_FURTHER_TABLES = """
import runpy, sys
from pbdmt.experiments import tables

tables.__path__.append("further")
from pbdmt.store.paths import plan_run
from pbdmt.study.settings.study import Run

print(list(plan_run(Run(study="tiny.yaml")).tables))
runpy.run_path(sys.argv[1], run_name="__main__")
"""


def test_every_file_declares_a_table_and_the_papers_come_first():
    files = {path.stem for path in Path(tables.__file__).parent.glob("*.py")}
    assert set(DECLARATIONS) == files - {"__init__"}
    tables_1_to_6 = ["supervised", "finetune", "zero_shot", "unsupervised", "nat", "ablation"]
    assert list(DECLARATIONS)[:6] == tables_1_to_6


def test_one_new_file_is_planned_last_and_shown_in_the_reference():
    Path("further").mkdir()
    Path("further/a_row.py").write_text(NEW_TABLE)
    tiny.write_study(".", tables={"a_row": {"direction": "en-qaa", **tiny.SPLITS}})
    reference = tiny.ROOT / "docs/settings_reference.py"
    command = [sys.executable, "-c", PLAN_WITH_FURTHER_TABLES, reference]
    output = subprocess.check_output(command, text=True)
    assert output.startswith("['ablation', 'a_row']\n")
    assert "| `a_row` |  | A single row. See [Bilingual table]" in output


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"ablaton": {}}, "tables: unknown key 'ablaton'. Did you mean 'ablation'?"),
        ({"nat": {"shard": 2}}, "tables.nat: unknown key 'shard'. Did you mean 'shards'?"),
    ],
)
def test_a_misspelt_table_or_key_gets_a_suggestion(section, message):
    with pytest.raises(PbdmtError) as error:
        tiny.project(tables=section)
    assert message in str(error.value)


def test_a_study_can_be_sent_to_another_process():
    study = tiny.project().plan.study
    assert pickle.loads(pickle.dumps(study)) == study
