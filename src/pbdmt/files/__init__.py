"""Files as every stage needs them: written whole or not at all, locked, versioned and hashed."""

from pbdmt.files.locations import Inputs

__all__ = ["Inputs"]
