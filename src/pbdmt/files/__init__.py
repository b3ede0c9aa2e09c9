"""Files as every stage needs them: written whole or not at all, locked, versioned and hashed."""

from pbdmt.files.checksums import remembered_sha256, sha256
from pbdmt.files.locations import OWN_STUDY, WORKFLOW, Inputs
from pbdmt.files.locks import claim, try_lock
from pbdmt.files.versioned import check_version, model_config, read_json, write_json
from pbdmt.files.writing import atomic, link_or_copy, remove, write_text

__all__ = [
    "OWN_STUDY",
    "WORKFLOW",
    "Inputs",
    "atomic",
    "check_version",
    "claim",
    "link_or_copy",
    "model_config",
    "read_json",
    "remembered_sha256",
    "remove",
    "sha256",
    "try_lock",
    "write_json",
    "write_text",
]
