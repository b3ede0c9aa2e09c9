"""Token stores on a node's own disk."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import tiny

from pbdmt import PbdmtError
from pbdmt.training.scratch import staged

ANOTHER_TRAINER = """
from pathlib import Path
import pbdmt.training.scratch as scratch
with scratch.staged({"text": Path("text-key")}, Path("disk")):
    pass
"""


@pytest.fixture
def inputs():
    Path("text-key").mkdir()
    Path("text-key/tokens.json").write_text("{}")
    return {"text": Path("text-key"), "vocabulary": Path("vocabulary-key")}


def test_copies_are_private_and_last_until_the_last_trainer_leaves(inputs, monkeypatch):
    monkeypatch.setenv("LOCAL_DISK", "disk")
    with staged(inputs, Path("$LOCAL_DISK")) as local:
        own = Path("disk", f"pbdmt-{os.getuid()}")
        assert local == {**inputs, "text": own / "copies/text-key"}
        assert own.stat().st_mode & 0o077 == 0
        subprocess.run([sys.executable, "-c", ANOTHER_TRAINER], env=tiny.environment(), check=True)
        assert (local["text"] / "tokens.json").exists()
    assert not local["text"].exists()


def test_a_variable_that_the_node_lacks_is_refused(inputs):
    with pytest.raises(PbdmtError, match="no such variable"), staged(inputs, Path("$NOWHERE/x")):
        pass
