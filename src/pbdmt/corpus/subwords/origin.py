"""Where a public model came from, and under which licence."""

from typing import NamedTuple

_NON_COMMERCIAL = "-nc"
"""Creative Commons' mark for it, as in cc-by-nc-4.0."""


class Origin(NamedTuple):
    """It is kept with a public vocabulary, and so passes to every model that is built on one."""

    name: str | None = None
    """Its name on the hub. A folder has none."""
    revision: str | None = None
    licence: str | None = None

    def notice(self) -> str:
        """Return the sentence that tells a user of the licence."""
        model = self.name or "The model"
        if self.licence is None:
            return f"{model} states no licence. Ask its authors before you build on it."
        if _NON_COMMERCIAL in self.licence.lower():
            return (
                f"{model} is licensed under {self.licence}, which forbids commercial use, "
                "also of models that are made from it."
            )
        return f"{model} is licensed under {self.licence}."
