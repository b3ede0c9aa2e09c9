"""WMT's SGML."""

from pathlib import Path

import pytest
from corpus.helpers import read

from pbdmt import PbdmtError


def test_sgml_sides_must_have_their_documents_in_one_order():
    first, second = '<doc docid="1"><seg>a & b\nc</seg></doc>', '<doc docid="2"><seg id="1"/></doc>'
    for name, text in (("s", first + second), ("r", second + first), ("cut", first[:-12])):
        Path(name).write_text(text)
    assert read("s", "s")[0] == [("a & b c", "a & b c")]
    with pytest.raises(PbdmtError, match="another order"):
        read("s", "r")
    with pytest.raises(PbdmtError, match="line 1: <seg> and </seg> do not pair up"):
        read("s", "cut")
