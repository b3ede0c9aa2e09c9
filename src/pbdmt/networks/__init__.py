"""Layers, the two kinds of network, and the stored model."""
