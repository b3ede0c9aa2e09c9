"""An exported subword model's own normalisation."""

import unicodedata
from pathlib import Path

import sentencepiece

from pbdmt.corpus.subwords.vocabulary import train_sentencepiece
from pbdmt.corpus.text import normalise
from pbdmt.interop.normaliser import save_for_export


def test_an_exported_subword_model_normalises_as_we_do():
    text = "Việt café 한글 ọ̀rọ̀ क़लम the farmer"
    segmenter = train_sentencepiece(iter([normalise(text)] * 5), 100)
    save_for_export(segmenter, Path())
    exported = sentencepiece.SentencePieceProcessor(model_file="sentencepiece.model")
    odd = [
        unicodedata.normalize("NFD", text),
        "\ufeff the\u00a0far\u00admer\u200b\t\u3000café ",
        "Viê\u0323t Vie\u0302\u0323t \u0958लम",
    ]
    for line in (text, *odd):
        assert exported.encode(line, out_type=str) == segmenter.split(normalise(line), "en")
