"""The tutorials' commands run, and every other command of the docs parses or has a dry run."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
import typer
from starter.helpers import demo_tsv

from pbdmt.cli.main import app

PAGES = [tiny.ROOT / "README.md", *sorted(tiny.ROOT.glob("docs/*.md"))]
# These are not ours to check. Installing has tests/starter/test_installed.py.
OTHER_PROGRAMS = {"pip", "source", "cd", "cat", "cp", "echo", "head", "tensorboard"}


def commands_of(program=None):
    """Each command in a shell block, and each `make` or benchmark that a sentence names."""
    lines = []
    for page in PAGES:
        text = page.read_text().replace("\\\n", "")
        lines += "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).splitlines()
        lines += re.findall(r"`((?:make|python -m) [^`]+)`", text)
    parts = {part.strip() for line in lines for part in re.split(r"[<>#]", line)[0].split("|")}
    found = [shlex.split(part) for part in sorted(parts)]
    return [words for words in found if program in (None, words[0])]


def run(command, **options):
    path = f"{Path(sys.executable).parent}:{tiny.environment()['PATH']}"
    done = subprocess.run(
        command, env=tiny.environment(PATH=path), capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_no_program_goes_unchecked():
    assert {words[0] for words in commands_of()} - OTHER_PROGRAMS == {
        *("pbdmt", "make", "python", "snakemake")
    }


@pytest.mark.parametrize("words", commands_of("pbdmt"), ids=" ".join)
def test_pbdmt_takes_the_command(words):
    command = typer.main.get_command(app).commands[words[1]]
    command.make_context(words[1], words[2:])


def test_make_and_the_benchmarks_have_the_targets():
    targets = {target for words in commands_of("make") for target in words[1:]}
    run(["make", "--dry-run", *targets], cwd=tiny.ROOT)
    for _, _, module, key in commands_of("python"):
        source = tiny.ROOT / module.replace(".", "/")
        source = source / "__main__.py" if source.is_dir() else source.with_suffix(".py")
        assert re.search(rf"\b{key}\b", source.read_text())


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [words for words in commands_of("snakemake") if "study=idea.yaml" not in words],
    ids=" ".join,
)
def test_each_long_run_has_a_dry_run(words):
    shutil.copytree(tiny.ROOT / "profiles/slurm", "slurm")
    Path("slurm/site.yaml").write_text(
        "cluster: {account: lab, cpu_partition: a, gpu_partition: b}"
    )
    Path(".fairseq/bin").mkdir(parents=True)
    Path(".fairseq/bin/fairseq-train").touch()
    assert "Job stats" in run([words[0], "-n", "-s", tiny.ROOT / "Snakefile", *words[1:]])


def follow(page, smaller):
    """Do as a tutorial says, in one shell, with these replacements for its data and its sizes."""
    text = (tiny.ROOT / "docs" / page).read_text()
    for old, new in smaller.items():
        assert old in text
        text = text.replace(old, new)
    script = ["set -e"]
    for block in re.finditer(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if block[1] == "sh":
            script.append(block[2])
        else:  # the paragraph before names the file
            name = re.findall(r"`(\w+\.(?:py|yaml))`", text[: block.start()])[-1]
            script.append(f"cat > {name} <<'END'\n{block[2]}END")
    return run(["bash", "-c", "\n".join(script)])


@pytest.mark.slow
def test_the_researchers_tutorial_ends_with_verdicts_and_a_table_for_a_paper():
    rows = dict.fromkeys(["PBD-MT w/o encoder loss", "PBD-MT w/o decoder loss"])
    tiny.write_study(".", rows=rows)
    output = follow(
        "tutorial.md",
        {
            "make install\nsource .venv/bin/activate\n": "",
            "snakemake ": f"snakemake -s {shlex.quote(str(tiny.ROOT))}/Snakefile ",
            "results/multi30k_sizes": "results/tiny",
            "multi30k_sizes": "tiny.yaml",
            "en-de": "en-qaa",
            "6000": "18",
            "[1, 2, 3]": "[1, 2]",
        },
    )
    assert "Fading beats Longer" in output
    assert r"\caption{PBD with a fading weight" in output
    assert Path("results/idea/models/fading-en-qaa.seed2").is_dir()
    assert not list(Path("results/idea/store").glob("transformer-en-qaa-*"))  # it was shared


@pytest.mark.slow
def test_the_corpus_owners_tutorial_ends_with_a_model_to_hand_over():
    demo_tsv("corpus.tsv", "en", "qaa", lines=100)
    Path("input.txt").write_text("A dog.\nThe farmer paints.\n")
    follow(
        "tutorial-corpus.md",
        {
            "pip install git+REPOSITORY\n": "",
            "en-ro": "en-qaa",
            "--train": "--hours 0.01 --train",
            "--cores all": "--cores 2 --config budget=0.01",
        },
    )
    assert Path("my-study/output.txt").read_text().count("\n") == 2
    assert Path("my-study/for-the-hub/model.safetensors").exists()
