"""What the Snakefile and its scripts call. Imports no torch."""
