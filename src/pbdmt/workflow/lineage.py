"""Which weights a store folder was made from.

A key names a model's settings, not its weights, and training it again may give others. So each
folder notes the checksums of the models before it, and is made again if one of them changes.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

from pbdmt.files.versioned import read_json, write_json
from pbdmt.study.plan import Plan
from pbdmt.study.specs.models import ModelSpec

FILE = ".lineage.json"


def _checksum(model: Path) -> str | None:
    """The checksum of a finished model's weights, if its config has one."""
    config = model / "config.json"
    if not config.exists():
        return None
    checksum: str | None = read_json(config).get("sha256", {}).get("model.safetensors")
    return checksum


def _made_at(folder: Path) -> float:
    """When Snakemake takes the folder to have been made."""
    stamp = folder / ".snakemake_timestamp"
    return (stamp if stamp.exists() else folder).stat().st_mtime


class Lineage:
    def __init__(self, plan: Plan, store: Mapping[str, Path]) -> None:
        self.plan = plan
        self.store = store
        self._models_before: dict[str, set[str]] = {}
        for name in plan.specs:
            self._models_before[name] = self._models_in(plan.inputs(name))

    def _models_in(self, names: Iterable[str]) -> set[str]:
        """The trained models among these specs and their ancestors."""
        models = set[str]()
        for name in names:
            models |= self._models_before[name]
            if isinstance(self.plan.specs[name], ModelSpec):
                models.add(name)
        return models

    def _checksums(self, name: str) -> dict[str, str]:
        """Today's checksums of the models before this spec, by their keys."""
        by_key = {}
        for model in self._models_before[name]:
            if checksum := _checksum(self.store[model]):
                by_key[self.plan.keys[model]] = checksum
        return dict(sorted(by_key.items()))

    def note(self, name: str) -> None:
        if checksums := self._checksums(name):
            write_json(self.store[name] / FILE, checksums)

    def _is_outdated(self, name: str) -> bool:
        path = self.store[name] / FILE
        noted = read_json(path) if path.exists() else {}
        today = self._checksums(name)
        return any(noted[key] != today[key] for key in noted.keys() & today.keys())

    def follows(self, name: str, source: str) -> bool:
        """Whether making the input `source` again, now or since, makes `name` again too.

        Data always comes out the same, and so may a model that was deleted and trained again.
        """
        if not self._models_in([source]):
            return False
        if not (self.store[name].exists() and self.store[source].exists()):
            return False
        # An input that is older can only be made again in this very run, to unknown weights.
        is_older = _made_at(self.store[source]) <= _made_at(self.store[name])
        return is_older or self._is_outdated(name)
