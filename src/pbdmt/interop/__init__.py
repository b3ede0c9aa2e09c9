"""fairseq and CTranslate2."""
