import subprocess
import sys
from pathlib import Path

import pytest
import tiny

from pbdmt import Translator

PBDMT = Path(sys.executable).with_name("pbdmt")


def test_translate_answers_each_line_as_it_comes_and_keeps_the_count(demo):
    first, last = Translator.load(demo.model).translate(demo.source[:2])
    command, pipe = [PBDMT, "translate", demo.model, "--from", "en", "--to", "qaa"], subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, env=tiny.environment(LC_ALL="C")
    ) as process:
        process.stdin.write(f"\ufeff{demo.source[0]}\r\n".encode())
        process.stdin.flush()
        assert process.stdout.readline().decode() == f"{first}\n"
        rest, _ = process.communicate(f"\n   \n\u200b\n{demo.source[1]}".encode())
    assert (rest.decode(), process.returncode) == (f"\n\n\n{last}\n", 0)


def test_windows_text_is_translated_and_a_piped_corpus_is_read(demo):
    def pbdmt(*arguments, text, end="\r\n"):
        data = text.replace("\n", end).encode("utf-16")
        done = subprocess.run(
            [PBDMT, *arguments], input=data, capture_output=True, env=tiny.environment(LC_ALL="C")
        )
        return done.stdout.decode(), done.stderr.decode()

    wanted = Translator.load(demo.model).translate(demo.source[:2])
    assert pbdmt("translate", demo.model, text="\n".join(demo.source[:2]))[0].splitlines() == wanted
    old_mac = pbdmt("translate", demo.model, text="\n".join([*demo.source[:2], ""]), end="\r")
    assert old_mac[0].splitlines() == wanted
    shown, said = pbdmt(
        "corpus", "/dev/stdin", "--pair", "EN-deu", "--columns", "2,1", text="Bär;bear\n;\n"
    )
    assert shown == "bear\tBär\n"
    assert said.endswith("skipped 1: empty row\nread 1 pairs\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["translate", "MODEL"], "standard input, line 2: byte 0xe9 is not valid UTF-8"),
        (["score", "two", "--ref", "one", "--to", "en"], "two has 2 lines, but one has 1 lines"),
        (["score", "two", "--ref", "gone", "--to", "en"], "gone: No such file"),
        (["score", "two", "--ref", "two", "--to", "Elvish"], "'Elvish' is not a language"),
        (["translate", "MODEL", "--length-penalty", "1000"], "length_penalty: Input should be"),
        (["translate", "MODEL", "--beam", "10000000"], "beam: Input should be less"),
        (["run"], "there is no study here"),
    ],
)
def test_bad_input_is_one_line(built, arguments, message):
    Path("one").write_text("a\n")
    Path("two").write_text("a\nb\n")
    command = [PBDMT, *(built.store[tiny.TRANSFORMER] if a == "MODEL" else a for a in arguments)]
    done = subprocess.run(
        command, input=b"ok\ncaf\xe9\n", capture_output=True, env=tiny.environment()
    )
    (line,) = done.stderr.decode().splitlines()
    assert (done.returncode, line.startswith(f"Error: {message}")) == (1, True)
