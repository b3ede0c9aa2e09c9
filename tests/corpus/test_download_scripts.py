"""Scripts that list downloads."""

import pytest

from pbdmt import PbdmtError
from pbdmt.corpus.fetch.download_scripts import listed_files


def test_a_script_is_read_as_a_list_or_refused():
    script = """# http://old.example/x
        P='http://sf3-ttcdn-tos.pstatp.com/d'
        wget -c "${P}/a.bin" && wget $P/a.idx;"""
    host = "http://lf3-nlp-opensource.bytetos.com/d"
    assert listed_files(script, "s") == {"a.bin": f"{host}/a.bin", "a.idx": f"{host}/a.idx"}
    for clever in (
        "for i in 1 2; do wget http://h.example/$i; done",
        "wget http://h.example/a/..",
        '{"Success":-1}',
    ):
        with pytest.raises(PbdmtError, match=r"more than a list|lists no address"):
            listed_files(clever, "s")
