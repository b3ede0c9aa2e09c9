"""The specs that a study's tables have asked for so far, by name."""

from copy import copy
from pathlib import Path

from pbdmt.errors import PbdmtError
from pbdmt.study.base import Ref
from pbdmt.study.settings import Study
from pbdmt.study.specs.base import Spec


class Specs:
    """Tables share a spec by adding it under the same name. A spec that no row needs never runs."""

    def __init__(self, study: Study, folder: Path) -> None:
        self.study = study
        self.folder = folder
        """Where the study's relative paths start."""
        self.evaluation_corpora = study.evaluation_corpora()
        self.named: dict[str, Spec] = {}
        self.sentences: dict[str, int] = {}
        """About how many lines each corpus's spec has; 0 if that is not known."""

    def under(self, study: Study) -> "Specs":
        """Return the same specs, for a part of a table that changes the study's settings."""
        view = copy(self)
        view.study = study
        return view

    def add(self, name: str, spec: Spec) -> Ref:
        """Add a spec under a name, which must be new or already stand for an equal spec."""
        if self.named.setdefault(name, spec) != spec:
            raise PbdmtError(f"two tables define {name} differently. Give them the same corpora.")
        return Ref(name)

    def add_or_reuse(self, name: str, spec: Spec) -> Ref:
        """Add a spec, unless an equal one is there under any name. Then that one serves."""
        for earlier_name, earlier_spec in self.named.items():
            if earlier_spec == spec:
                return Ref(earlier_name)
        return self.add(name, spec)

    def add_or_prefix(self, name: str, spec: Spec, table: str) -> Ref:
        """Add a spec. If its name stands for a different one, put the table's name before it."""
        if name in self.named and self.named[name] != spec:
            name = f"{table}-{name}"
        return self.add(name, spec)
