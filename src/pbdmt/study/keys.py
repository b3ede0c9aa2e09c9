"""A spec's key: a hash of what determines its output, and of nothing else."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pbdmt.study.base import Ref, Settings, Source, Versioned
from pbdmt.study.specs import Spec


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


def _departures(settings: Settings) -> dict[str, Any]:
    """Defaults and first versions are left out, so a release that adds either keeps every key."""
    fields = type(settings).model_fields
    found = {
        name: value
        for name, value in settings
        if name not in settings.unkeyed and (name == "kind" or value != fields[name].default)
    }
    if isinstance(settings, Versioned) and not isinstance(settings, Spec) and settings.version > 1:
        found["version"] = settings.version  # a spec's own is beside its stage
    return found


def _canonical(value: object, key_of: Callable[[str], str]) -> Any:
    if isinstance(value, Ref):
        return key_of(value)
    if isinstance(value, Source):
        return value.sha256 or value.location
    if isinstance(value, Settings):
        value = _departures(value)
    if isinstance(value, Mapping):
        return {str(name): _canonical(item, key_of) for name, item in value.items()}
    if isinstance(value, tuple):
        return [_canonical(item, key_of) for item in value]
    return value


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def key(spec: Spec, key_of: Callable[[str], str]) -> str:
    return fingerprint([spec.stage, spec.version, _canonical(spec, key_of)])
