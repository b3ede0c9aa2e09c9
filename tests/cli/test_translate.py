"""pbdmt translate."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
from cli.helpers import PBDMT, pbdmt

from pbdmt import Translator


def test_translate_answers_each_line_as_it_comes_and_keeps_the_count(demo):
    first, last = Translator.load(demo.model).translate(demo.source[:2])
    command = [PBDMT, "translate", demo.model, "--from", "en", "--to", "qaa"]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, env=tiny.environment(LC_ALL="C")
    ) as process:
        process.stdin.write(f"\ufeff{demo.source[0]}\r\n".encode())
        process.stdin.flush()
        assert process.stdout.readline().decode() == f"{first}\n"
        rest, _ = process.communicate(f"\n   \n\u200b\n{demo.source[1]}".encode())
    assert (rest.decode(), process.returncode) == (f"\n\n\n{last}\n", 0)


@pytest.mark.parametrize(("line_end", "last_end"), [("\r\n", ""), ("\r", "\r")])
def test_text_from_windows_or_an_old_mac_is_translated(demo, line_end, last_end):
    text = line_end.join(demo.source[:2]) + last_end
    done = pbdmt("translate", demo.model, stdin=text.encode("utf-16"))
    expected = Translator.load(demo.model).translate(demo.source[:2])
    assert done.stdout.decode().splitlines() == expected


def test_json_has_scores_and_flags_and_standard_error_names_the_lines(demo):
    Path("terms.csv").write_text("qaa,en\nZORK,farmer\n")
    text = f"{demo.source[0]}\n\nЭто не тот язык.\nThe farmer sees a horse.\n"
    done = pbdmt("translate", demo.model, "--json", "--glossary", "terms.csv", stdin=text.encode())
    plain, blank, foreign, with_term = map(json.loads, done.stdout.splitlines())
    assert (plain["translation"], plain["flags"]) == (demo.reference[0], [])
    assert -1 < plain["score"] < 0
    assert blank == {"translation": "", "score": None, "flags": []}
    assert foreign["flags"] == ["untranslated"]
    assert with_term["translation"].count("ZORK") == 1
    assert b"untranslated: 1, on line 3" in done.stderr


def test_several_models_give_alternatives_as_the_python_interface_does(demo):
    line = demo.source[0]
    done = pbdmt("translate", demo.model, demo.model, "--nbest", "3", stdin=f"{line}\n".encode())
    (found,) = Translator.load(demo.model).translate_in_detail([line], nbest=3)
    assert json.loads(done.stdout)["alternatives"] == [
        {"translation": text, "score": pytest.approx(score, abs=1e-4), "flags": flags}
        for text, score, flags, _ in found.alternatives
    ]
    by_mbr = pbdmt("translate", demo.model, "--mbr", "8", "--top-k", "3", stdin=line.encode())
    assert by_mbr.stdout.decode() == f"{demo.reference[0]}\n"


def test_translating_needs_nothing_that_windows_lacks(demo):
    program = """
import os, sys
import subprocess, torch  # they choose by the platform themselves
sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp", "termios"]))
for name in ("getuid", "sched_getaffinity", "lockf"):
    vars(os).pop(name, None)
from pbdmt.cli.main import main
main()
"""
    command = [sys.executable, "-c", program, "translate", demo.model]
    done = subprocess.run(command, input=demo.source[0], capture_output=True, text=True)
    assert done.stdout == f"{demo.reference[0]}\n", done.stderr
