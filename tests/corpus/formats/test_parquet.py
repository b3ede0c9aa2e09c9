"""Parquet."""

from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from corpus.helpers import PAIRS, pairs, read

from pbdmt import PbdmtError


def test_parquet():
    records = [{"id": n, "translation": {"de": de, "en": en}} for n, (en, de) in enumerate(PAIRS)]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), "c")
    assert read("c")[0] == PAIRS
    with pytest.raises(PbdmtError, match="cannot be read as Parquet"):
        pairs(Path("c").read_bytes()[:-20])
