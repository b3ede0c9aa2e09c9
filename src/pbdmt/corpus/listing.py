"""The addresses in a download script, found without running it."""

import re
from string import Template
from urllib.parse import urlsplit

from pbdmt.errors import PbdmtError

MOVED_HOSTS = {"sf3-ttcdn-tos.pstatp.com": "lf3-nlp-opensource.bytetos.com"}
"""mRASP's scripts name a host that is gone, and its README gives the new one."""


def listed_files(script: str, origin: str) -> dict[str, str]:
    """By file name. Plain variables are filled in. Anything cleverer is refused, not guessed."""
    variables: dict[str, str] = {}
    files: dict[str, str] = {}
    for line in script.splitlines():
        line = Template(re.sub("[\"']", "", line.strip())).safe_substitute(variables)
        if assignment := re.fullmatch(r"(?:export +)?(\w+)=(\S*)", line):
            variables[assignment[1]] = assignment[2]
        elif not line.startswith("#"):
            for url in re.findall(r"https?://[^\s;&|]+", line):
                for old, new in MOVED_HOSTS.items():
                    url = url.replace(f"//{old}/", f"//{new}/")
                name = urlsplit(url).path.rpartition("/")[2]
                if (
                    re.search(r"[$`{*]", url)
                    or not re.fullmatch(r"\w[\w.-]*", name)
                    or files.setdefault(name, url) != url
                ):
                    raise PbdmtError(
                        f"{origin} is more than a list: it is unclear what {url} means. Put a "
                        "file with one whole address a line in its place in the mirror."
                    )
    if not files:
        raise PbdmtError(f"{origin} lists no address. It starts: {script[:120]!r}")
    return files
