"""The limit on how far a file may expand."""

import gzip
import lzma

import pytest
from corpus.helpers import archived, pairs

from pbdmt import PbdmtError
from pbdmt.corpus import compression


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        archived("a.zip"),
        archived("a.tgz"),
        lambda data: archived("a.tar")(lzma.compress(data)),
    ],
)
def test_the_limit_on_expansion(pack, monkeypatch):
    monkeypatch.setattr(compression, "ALWAYS_ALLOWED_BYTES", 1000)
    with pytest.raises(PbdmtError, match="over 200 times its size"):
        pairs(pack((b"cat" * 300 + b"\tKatze\n") * 5000))
