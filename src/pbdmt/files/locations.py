"""Where the workflow, the user's study and a job's inputs are."""

from collections.abc import Mapping
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_IN_WHEEL = _PACKAGE / "_workflow"
_CHECKOUT = _PACKAGE.parents[1]

WORKFLOW = _IN_WHEEL if _IN_WHEEL.is_dir() else _CHECKOUT
"""The folder that holds the Snakefile and config/."""
CONFIG = WORKFLOW / "config"
OWN_STUDY = Path("study.yaml")
"""The file that `pbdmt init` writes, and that the other commands look for."""
LEARNED = "learned.hashes"
"""A file of a cleaned text, and of a published model: 8 bytes for each sentence."""
DECODING = "decoding.json"
"""A file of a published model, with the direction and the search that it was scored with."""
MEMBERS = "members"
"""A folder within a model that is an ensemble, with a folder for each further model."""
PROGRESS = "progress.json"
"""A file in a model's resume folder, which `pbdmt status` and the progress bars read."""

Inputs = Mapping[str, Path]
"""The store folder of each spec that a job may read, by the spec's name."""
