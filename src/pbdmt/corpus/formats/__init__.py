"""Corpora as people really save them. What a file leaves open is an error that names an option."""
