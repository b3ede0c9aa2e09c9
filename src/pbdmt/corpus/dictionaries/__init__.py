"""Bilingual dictionaries: reading them, inducing them, and joining them for code-switching."""
