"""Finding a user's language among a public model's own codes."""

from types import SimpleNamespace

import pytest
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

from pbdmt.interop.transformers import public_languages
from pbdmt.interop.transformers.public_languages import PublicLanguages


@pytest.fixture(autouse=True)
def _tokenizers_list_their_tags(monkeypatch):
    monkeypatch.setattr(public_languages, "special_tokens", lambda tokenizer: tokenizer.tags)


@pytest.mark.parametrize(
    ("language", "tag"),
    [
        ("fa", "pes_Arab"),
        ("no", "nob_Latn"),
        ("ps", "pbt_Arab"),
        ("qu", "quy_Latn"),
        ("ff", "fuv_Latn"),
        ("zh", "zho_Hans"),
        ("zh_TW", "zho_Hant"),
        ("ar", "arb_Arab"),
        ("pt_BR", "por_Latn"),
    ],
)
def test_nllb_has_the_usual_variety_of_a_language(language, tag):
    languages = PublicLanguages(SimpleNamespace(tags=FAIRSEQ_LANGUAGE_CODES))
    assert languages.our_tags([language])[tag] == f"<lang:{language}>"


@pytest.mark.parametrize(
    ("language", "codes", "request_"),
    [
        ("zh", "cmn cmn_Hans cmn_Hant gan lzh lzh_Hans nan wuu yue yue_Hans yue_Hant", "cmn_Hans"),
        ("zh_TW", "cmn cmn_Hans cmn_Hant yue yue_Hant", "cmn_Hant"),
        ("pt_BR", "pob por", "pob"),
        ("pt", "pob por", "por"),
    ],
)
def test_opus_mt_is_asked_for_the_right_variety(language, codes, request_):
    requests = [f">>{code}<<" for code in codes.split()]
    languages = PublicLanguages(SimpleNamespace(tags=(), supported_language_codes=requests))
    assert languages.request_for(language) == f">>{request_}<<"
