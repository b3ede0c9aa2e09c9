"""A spec's key: a hash of what determines its output, and of nothing else."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pbdmt.study.base import Ref, Settings, Source, Versioned
from pbdmt.study.specs.base import Spec


def references(value: object) -> Iterator[str]:
    """The names of the specs that a spec reads."""
    if isinstance(value, Ref):
        yield str(value)
    elif isinstance(value, Settings | Mapping):
        for item in dict(value).values():
            yield from references(item)
    elif isinstance(value, tuple):
        for item in value:
            yield from references(item)


def _keyed_fields(settings: Settings) -> dict[str, Any]:
    """Defaults and first versions are left out, so a release that adds either keeps every key."""
    fields = type(settings).model_fields
    keyed = {}
    for name, value in settings:
        is_default = value == fields[name].default and name != "kind"  # a kind is its own default
        if not is_default and name not in settings.unkeyed:
            keyed[name] = value
    is_spec = isinstance(settings, Spec)  # a spec's own version stands beside its stage
    if isinstance(settings, Versioned) and not is_spec and settings.version > 1:
        keyed["version"] = settings.version
    return keyed


def _canonical(value: object, key_of: Callable[[str], str]) -> Any:
    """The value as JSON, with each input's key in place of its name."""
    if isinstance(value, Ref):
        return key_of(value)
    if isinstance(value, Source):
        return value.sha256 or value.location
    if isinstance(value, Settings):
        value = _keyed_fields(value)
    if isinstance(value, Mapping):
        return {str(name): _canonical(item, key_of) for name, item in value.items()}
    if isinstance(value, tuple):
        return [_canonical(item, key_of) for item in value]
    return value


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def key(spec: Spec, key_of: Callable[[str], str]) -> str:
    return fingerprint([spec.stage, spec.version, _canonical(spec, key_of)])
