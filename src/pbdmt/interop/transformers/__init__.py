"""Models in the format of transformers: importing them, exporting ours, and public teachers."""
