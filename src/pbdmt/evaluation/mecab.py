"""BLEU for Japanese and Korean needs MeCab, which is installed only on request."""

from pbdmt.errors import PbdmtError

MECAB_LANGUAGES = {"ja": "ja", "jpn": "ja", "ko": "ko", "kor": "ko"}
"""sacreBLEU's code for each of their codes."""


def check_scorable(language: str) -> None:
    """Fail now, and not after training, if this language's tokenizer is not installed."""
    code = MECAB_LANGUAGES.get(language.partition("_")[0])
    if code is None:
        return
    from sacrebleu.metrics.bleu import BLEU  # every job plans, and few need this import

    try:
        BLEU(tokenize=f"{code}-mecab")
    except RuntimeError:
        raise PbdmtError(
            f"BLEU for {code} needs MeCab. Install it: pip install 'sacrebleu[{code}]'"
        ) from None
