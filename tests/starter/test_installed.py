"""`pbdmt init` and `pbdmt run` from an installed package."""

import os
import shlex
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
from starter.helpers import AWKWARD, demo_tsv


def call(*command, **options):
    done = subprocess.run(
        command, env=tiny.environment(), capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("origin", "place"), [("wheel", "plain"), ("git", "mon dossier à part")])
def test_an_installed_package_completes_a_study_with_no_checkout(origin, place, tmp_path):
    """The new environment borrows this one's dependencies, but not its pbdmt."""
    source = tmp_path / "source"
    venv = tmp_path / place / "venv"
    for name in call("git", "ls-files", "-co", "--exclude-standard", cwd=tiny.ROOT).splitlines():
        if not name.startswith(("results/", "tests/")) and (tiny.ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(tiny.ROOT / name, source / name)
    call(sys.executable, "-m", "venv", "--without-pip", venv)
    (packages,) = venv.glob("lib/*/site-packages")
    pip = sys.executable, "-m", "pip", "--quiet"
    if origin == "wheel":
        call(*pip, "wheel", "--no-deps", "--wheel-dir", "dist", source)
        (wanted,) = Path("dist").glob("*.whl")
    else:
        call(
            "git init -q && git add . && git -c user.name=t -c user.email=t@t commit -qm t",
            shell=True,
            cwd=source,
        )
        wanted = f"git+{source.as_uri()}"
    call(*pip, "--python", venv / "bin/python", "install", "--no-deps", wanted)
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    shutil.rmtree(source)
    os.chdir(venv.parent)
    pbdmt = venv / "bin/pbdmt"
    study = Path(f"{place} study")
    assert str(venv) in call(
        venv / "bin/python", "-c", "from pbdmt.files import locations; print(locations.WORKFLOW)"
    )
    call(
        pbdmt,
        "init",
        study,
        "--pair",
        "en-qaa",
        "--train",
        demo_tsv(AWKWARD, "en", "qaa", lines=100),
    )
    output = call(pbdmt, "run", "--cores", "1", "--config", "budget=0.01", cwd=study)
    assert "| PBD-MT" in output
    assert ">missing<" not in (study / "results" / study / "report.html").read_text()
    (command,) = (line for line in output.splitlines() if "pbdmt translate" in line)
    assert "models/best" in command
    assert " is best on the development set, with " in output
    output = call(pbdmt, *shlex.split(command)[1:-2], input="A dog.\n\n", cwd=study)
    assert output.partition("Check 1 of 2 lines")[0].count("\n") == 2  # any flags come last
    assert "| PBD-MT" in call(pbdmt, "run", "--config", "budget=0.01", cwd=study)
    assert not list(tmp_path.rglob("oops"))
