"""The addresses in a download script, found without running it."""

import fnmatch
import re
from collections.abc import Iterator, Mapping
from itertools import product
from string import Template
from urllib.parse import urlsplit

from pbdmt.errors import PbdmtError

TARGET_FILES = "train*.trg.bin"
"""The target sides of a release's training text."""
MOVED_HOSTS = {"sf3-ttcdn-tos.pstatp.com": "lf3-nlp-opensource.bytetos.com"}
"""mRASP's scripts name a host that is gone, and its README gives the new one."""


def _urls_in(script: str) -> Iterator[str]:
    """Yield the addresses on all lines but comments, with plain variables filled in."""
    variables: dict[str, str] = {}
    for written in script.splitlines():
        unquoted = re.sub("[\"']", "", written.strip())
        line = Template(unquoted).safe_substitute(variables)
        assignment = re.fullmatch(r"(?:export +)?(?P<name>\w+)=(?P<value>\S*)", line)
        if assignment:
            variables[assignment["name"]] = assignment["value"]
        elif not line.startswith("#"):
            yield from re.findall(r"https?://[^\s;&|]+", line)


def listed_files(script: str, origin: str) -> dict[str, str]:
    """Return each file's address by its name. A script that computes addresses is refused."""
    urls: dict[str, str] = {}
    for url in _urls_in(script):
        for old_host, new_host in MOVED_HOSTS.items():
            url = url.replace(f"//{old_host}/", f"//{new_host}/")
        name = urlsplit(url).path.rpartition("/")[2]
        needs_a_shell = re.search(r"[$`{*]", url)
        is_plain_name = re.fullmatch(r"\w[\w.-]*", name)
        is_name_taken = name in urls and urls[name] != url
        if needs_a_shell or not is_plain_name or is_name_taken:
            raise PbdmtError(
                f"{origin} is more than a list: it is unclear what {url} means. Put a "
                "file with one whole address a line in its place in the mirror."
            )
        urls[name] = url
    if not urls:
        raise PbdmtError(f"{origin} lists no address. It starts: {script[:120]!r}")
    return urls


def release_files(listed: Mapping[str, str], origin: str, monolingual: bool) -> dict[str, str]:
    """Keep the files of a binarised release that will be read, and refuse a list that lacks any.

    A monolingual source is only a code-switched copy of its target, and is never read.
    """
    stems = [name.removesuffix(".trg.bin") for name in fnmatch.filter(listed, TARGET_FILES)]
    if not stems:
        raise PbdmtError(f"{origin} lists no {TARGET_FILES}, but {', '.join(sorted(listed))}.")
    sides = ["trg"] if monolingual else ["src", "trg"]
    needed = [".".join(parts) for parts in product(stems, sides, ["bin", "idx"])]
    for name in needed:
        if name not in listed:
            raise PbdmtError(f"{origin} lists no {name}, without which its text cannot be read.")
    return {name: listed[name] for name in needed}
