"""The demo corpus: English and five invented languages, generated from shared meanings."""
