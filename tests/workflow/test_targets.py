"""What the named targets ask for."""

import pytest

from pbdmt import PbdmtError
from pbdmt.workflow.project import Project


def test_only_limits_fetching_and_data_to_one_table_and_changes_no_key():
    whole = Project.load({"study": "multi30k"})
    one = Project.load({"study": "multi30k", "only": "ablation"})
    assert one.plan.keys == whole.plan.keys
    for dictionaries in (whole.downloads(), whole.data()):
        assert any("dictionary" in folder.name for folder in dictionaries)
    needed = [*one.downloads(), *one.data(one.run.only)]
    assert any("multi30k_train.de" in folder.name for folder in needed)
    assert not any("dictionary" in folder.name for folder in needed)
    with pytest.raises(PbdmtError, match="only: unknown table or figure 'ablaton'"):
        Project.load({"study": "multi30k", "only": "ablaton"})
