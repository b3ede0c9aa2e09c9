"""From a study file to its plan: rows, patches, seeds and checks. Imports no torch."""
