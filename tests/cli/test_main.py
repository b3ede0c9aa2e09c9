"""What all commands share."""

from pathlib import Path

import pytest
import tiny
from cli.helpers import pbdmt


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
    model = built.store[tiny.TRANSFORMER]
    done = pbdmt(
        *(model if word == "MODEL" else word for word in arguments), stdin=b"ok\ncaf\xe9\n"
    )
    (line,) = done.stderr.decode().splitlines()
    assert done.returncode == 1
    assert line.startswith(f"Error: {message}")
