"""Metrics, significance and claims. Imports no torch."""
