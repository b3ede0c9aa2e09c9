"""Keys: hashes of what determines an output, and of nothing else."""

import hashlib
import json
from typing import Any

from pbdmt.study.base import Ref, Settings, Source, Versioned


def keyed_fields(settings: Settings) -> dict[str, Any]:
    """Return the fields as JSON. Defaults are left out, so that a new field changes no key."""
    fields = type(settings).model_fields
    keyed = {}
    for name, value in vars(settings).items():
        default = settings.first_defaults.get(name, fields[name].default)
        is_default = value == default and name != "kind"  # a kind is its own default
        if not is_default and name not in settings.unkeyed:
            keyed[name] = _as_json(value)
    return keyed


def _as_json(value: object) -> Any:
    """Return the value with each input's key in place of the input."""
    if isinstance(value, Ref):
        return value.key
    if isinstance(value, dict):
        return {str(name): _as_json(item) for name, item in value.items()}
    if isinstance(value, tuple):
        return [_as_json(item) for item in value]
    if not isinstance(value, Settings):
        return value
    if isinstance(value, Source):
        return value.sha256 or value.location
    if isinstance(value, Versioned) and value.version > 1:
        return keyed_fields(value) | {"version": value.version}
    return keyed_fields(value)


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]
