"""A further round of data for a study that `pbdmt init` wrote."""

import re
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from pbdmt.errors import PbdmtError
from pbdmt.files.locations import OWN_STUDY
from pbdmt.files.yaml_files import load_yaml
from pbdmt.planning.study_files import read_study
from pbdmt.starter.held_out import StudyCorpus, corpora_in_study
from pbdmt.study.base import merged
from pbdmt.study.settings.public_names import PREFIX, is_public, locate

_NAME_BY_INIT = re.compile(r"(train|dev|test|dictionary|more|monolingual)(_\d+)?")
_SIZED = ("markers", "vocabulary", "translator", "language_model", "distillation", "decoding")
"""The keys that `pbdmt init` writes anew."""


@dataclass(frozen=True)
class EarlierRound:
    folder: Path
    written: dict[str, Any]
    """The study's file, as it stands."""
    direction: str
    corpora: dict[str, StudyCorpus]

    @classmethod
    def read(cls, folder: Path) -> "EarlierRound":
        path = folder / OWN_STUDY
        if not path.is_file():
            raise PbdmtError(f"there is no {path} to add to. Leave out --add.")
        study = read_study(path)
        written = load_yaml(path.read_bytes())
        directions = list((written.get("tables", {}).get("methods") or {}).get("directions", ()))
        names = [name for name, corpus in study.corpora.items() if corpus.read]
        corpora = corpora_in_study(study, folder, filter(_NAME_BY_INIT.fullmatch, names))
        if len(directions) != 1 or not corpora or "train" not in corpora:
            raise PbdmtError(
                f"{path} lacks the table `methods` or the corpora that `pbdmt init` writes, or one "
                "of their files is gone. Add the data to it by hand."
            )
        return cls(folder, written, directions[0], corpora)

    @property
    def _task(self) -> dict[str, Any]:
        return dict(self.written["tables"]["methods"]["directions"][self.direction])

    def _from_here(self, model: str | None) -> str | None:
        """Name a model of the study's as the command line would."""
        if model is None:
            return None
        if not is_public(model):
            return str(self.folder / Path(model).expanduser())
        place = locate(model, self.folder)
        return f"{PREFIX}{place.absolute()}" if isinstance(place, Path) else model

    @property
    def parent(self) -> str | None:
        return self._from_here((self._task.get("finetune") or {}).get("model"))

    @property
    def teacher(self) -> str | None:
        return self._from_here(self._task.get("teacher"))

    def updated_by(self, text: str) -> str:
        """Return the study with the corpora and sizes of this new text, and all else as it was."""
        new = load_yaml(text.encode())
        study = self.written | {key: new[key] for key in (*_SIZED, "cleaning") if key in new}
        if "cleaning" in new:
            study["cleaning"] = self.written.get("cleaning", {}) | new["cleaning"]
        # A development or test set stays what it is.
        sets = {
            role: study["corpora"][role] for role in ("dev", "test") if role in study["corpora"]
        }
        study["corpora"] = merged(study["corpora"], new["corpora"]) | sets

        methods = dict(study["tables"]["methods"])
        task = new["tables"]["methods"]["directions"][self.direction]
        own_corpora = [name for name in _as_list(self._task["train"]) if name not in self.corpora]
        task["train"] += own_corpora
        task |= {role: self._task[role] for role in ("dev", "test")}
        own_rows = {system: row for system, row in methods.get("rows", {}).items() if row}
        rows = new["tables"]["methods"].get("rows", {}) | own_rows
        methods.setdefault("searches", new["tables"]["methods"]["searches"])
        methods |= {"directions": {self.direction: task}, "rows": rows}
        study["tables"] = study["tables"] | {"methods": methods}
        return yaml.safe_dump(
            study, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120
        )

    def keep(self) -> Path:
        """Copy the study's file to a name of its own, under which it still runs."""
        names = (self.folder / f"round-{number}.yaml" for number in count(1))
        copy = next(path for path in names if not path.exists())
        copy.write_bytes((self.folder / OWN_STUDY).read_bytes())
        return copy


def _as_list(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else names
