"""Pretrained Bidirectional Distillation for machine translation.

`Translator` and `PbdmtError` are the public Python interface. Every submodule is private.
"""

from typing import TYPE_CHECKING, Any

from pbdmt.errors import PbdmtError

if TYPE_CHECKING:
    from pbdmt.decoding.translator import Translator

__all__ = ["PbdmtError", "Translator"]
__version__ = "0.3.0"


def __getattr__(name: str) -> Any:
    # Importing torch takes seconds, which planning and scoring should not pay.
    if name == "Translator":
        from pbdmt.decoding.translator import Translator

        return Translator
    raise AttributeError(f"module 'pbdmt' has no attribute {name!r}")
