"""The installed command."""

import subprocess
import sys
from pathlib import Path

import tiny

PBDMT = Path(sys.executable).with_name("pbdmt")


def pbdmt(*arguments, stdin=b""):
    """Run the command in an ASCII locale, which must change nothing."""
    return subprocess.run(
        [PBDMT, *arguments], input=stdin, capture_output=True, env=tiny.environment(LC_ALL="C")
    )
