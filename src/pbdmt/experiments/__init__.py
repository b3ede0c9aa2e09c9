"""From a study to the specs and tables that it asks for. Imports no torch.

`tables` has one file for each table. Those files build their rows from `systems`, which has the
models that several tables share, and from `data`, which prepares the corpora.
"""
