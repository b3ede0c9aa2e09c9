"""Downloading corpora and public models."""
