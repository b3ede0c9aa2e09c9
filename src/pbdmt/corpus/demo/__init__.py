"""The demo corpus: English and four invented languages, generated from shared meanings."""
