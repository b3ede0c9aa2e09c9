"""Languages as people write them."""

import pytest
from corpus.helpers import pairs, tmx

from pbdmt import PbdmtError
from pbdmt.corpus.languages import parse_pair
from pbdmt.evaluation.metrics import Metric


def test_language_codes():
    for written in (
        "en-de",
        "EN-DE",
        "eng-ger",
        "English-German",
        "eng_Latn-deu_Latn",
    ):
        assert parse_pair(written) == ("en", "de")
    assert parse_pair("en-US-de-DE") == ("en_US", "de_DE")
    assert parse_pair("en-zh-Hant-HK") == ("en", "zh_Hant_HK")
    assert parse_pair("es-419-sr_Latn") == ("es_419", "sr_Latn")
    assert parse_pair("pt-BR-pt-PT") == ("pt_BR", "pt_PT")
    assert pairs("pt-PT\tpt-BR\ncomboio\ttrem\n", pair="pt_BR-pt_PT") == [("trem", "comboio")]
    for written in ("en", "en-eng", "en-Elvish"):
        with pytest.raises(PbdmtError, match=r"not a pair|two different|not a language"):
            parse_pair(written)


def test_a_stated_script_or_region_is_honoured():
    two = (
        tmx([("Dragon", "龙")], ("en", "zh-CN"))[:-13]
        + tmx([("Horse", "馬")], ("en", "zh-TW")).partition("<body>")[2]
    )
    assert pairs(two, pair="en-zh-TW") == pairs(two, pair="eng_Latn-zho_Hant") == [("Horse", "馬")]
    assert pairs(two, pair="en-zh_Hans") == [("Dragon", "龙")]
    with pytest.raises(PbdmtError, match="several scripts: zh-CN, zh-TW"):
        pairs(two, pair="en-zh")
    named = "English\tChinese (Simplified)\tChinese (Traditional)\nHorse\t马\t馬\n"
    assert pairs(named, pair="en-zh-TW") == [("Horse", "馬")]
    assert pairs("en\tpt\tpt-BR\ntrain\tcomboio\ttrem\n", pair="en-pt-BR") == [("train", "trem")]
    with pytest.raises(PbdmtError, match="does not name en and pt_PT"):
        pairs("en\tpt-BR\ntrain\ttrem\n", pair="en-pt-PT")
    assert Metric("tokenized_bleu", "pt-BR", [["a b c d"]]).score(["a b c d"]) == pytest.approx(100)
