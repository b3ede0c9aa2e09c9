"""Which weights a store folder was made from.

A key names a model's settings, not its weights, and training it again may give others. So each
folder notes the checksums of the models before it, and is made again if one of them changes.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

from pbdmt.files import read_json, write_json
from pbdmt.study.plan import Plan
from pbdmt.study.specs import ModelSpec

FILE = ".lineage.json"


def _checksum(model: Path) -> str | None:
    if not (config := model / "config.json").exists():
        return None
    found: str | None = read_json(config).get("sha256", {}).get("model.safetensors")
    return found


def _made_at(folder: Path) -> float:
    """As Snakemake sees it."""
    stamp = folder / ".snakemake_timestamp"
    return (stamp if stamp.exists() else folder).stat().st_mtime


class Lineage:
    def __init__(self, plan: Plan, store: Mapping[str, Path]) -> None:
        self.plan, self.store = plan, store
        self._models_before: dict[str, set[str]] = {}
        for name in plan.specs:
            self._models_before[name] = self._models_in(plan.inputs(name))

    def _models_in(self, names: Iterable[str]) -> set[str]:
        """Those among these specs, and before them."""
        models = set[str]()
        for name in names:
            models |= self._models_before[name]
            if isinstance(self.plan.specs[name], ModelSpec):
                models.add(name)
        return models

    def _checksums(self, name: str) -> dict[str, str]:
        found = {self.plan.keys[m]: _checksum(self.store[m]) for m in self._models_before[name]}
        return {key: checksum for key, checksum in sorted(found.items()) if checksum}

    def note(self, name: str) -> None:
        if checksums := self._checksums(name):
            write_json(self.store[name] / FILE, checksums)

    def _is_outdated(self, name: str) -> bool:
        noted = read_json(path) if (path := self.store[name] / FILE).exists() else {}
        return any(noted.get(key, now) != now for key, now in self._checksums(name).items())

    def follows(self, name: str, source: str) -> bool:
        """Whether making the input `source` again, now or since, makes `name` again too.

        Data always comes out the same, and so may a model that was deleted and trained again.
        """
        own, theirs = self.store[name], self.store[source]
        if not self._models_in([source]) or not (own.exists() and theirs.exists()):
            return False
        return _made_at(theirs) <= _made_at(own) or self._is_outdated(name)
