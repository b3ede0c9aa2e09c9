"""Vocabularies, the segmenters behind them, and text as their ids."""
