"""Layers, the translation network, the two language models, and the stored model."""
