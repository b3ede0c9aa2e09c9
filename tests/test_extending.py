"""The examples of docs/extending.md, added to a copy of the project and run as a user would."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
import yaml

PAGE = (tiny.ROOT / "docs/extending.md").read_text()
NEW_FILES = dict(re.findall(r"```python\n# (src/\S+)\n(.*?)```", PAGE, re.DOTALL))
STUDY = yaml.safe_load(re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[-1])


def stored(name):
    (folder,) = Path("results/mine/store").glob(f"{name}-{'?' * 12}")
    return folder


@pytest.mark.slow
def test_an_objective_and_a_job_take_two_new_files_each_and_a_table_one():
    assert len(NEW_FILES) == 2 + 2 + 1
    for folder in ("src", "config", "envs", "profiles", "rules", "scripts"):
        shutil.copytree(tiny.ROOT / folder, folder)
    shutil.copy(tiny.ROOT / "Snakefile", ".")
    for path, code in NEW_FILES.items():
        assert not Path(path).exists()
        Path(path).write_text(code)
    Path("mine.yaml").write_text(yaml.safe_dump(STUDY))

    command = [sys.executable, "-m", "snakemake", "--cores", "2", "short_pairs"]
    done = subprocess.run(
        [*command, "--config", "study=mine.yaml", "budget=0.02"],
        env=tiny.environment(PYTHONPATH=str(Path("src").absolute())),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr

    table = Path("results/mine/tables/short_pairs.md").read_text()
    assert all(f"| {row} " in table for row in ("All pairs", "Short pairs", "Bag of words"))
    assert "missing" not in table
    short = (stored("*.short") / "en.txt").read_text().splitlines()
    assert max(len(line.split()) for line in short) == 6
    steps = (stored("bag-of-words-en-qaa") / "steps.jsonl").read_text().splitlines()
    losses = [json.loads(step)["words"] for step in steps]
    assert losses[-1] < losses[0]
