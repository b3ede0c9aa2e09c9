"""Writing files so that a kill leaves the old state or the new, and reading versioned ones."""

import fcntl
import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from pbdmt.errors import PbdmtError

_PACKAGE = Path(__file__).parent
WORKFLOW = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").is_dir() else _PACKAGE.parents[1]
"""Where the Snakefile and config/ are: inside an installed wheel, or else the checkout."""
OWN_STUDY = Path("study.yaml")
"""What `pbdmt init` writes, and the other commands look for."""

Inputs = Mapping[str, Path]
"""The store folder of each spec that a job may read, by the spec's name."""


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def atomic(final: Path, *, folder: bool = False) -> Iterator[Path]:
    """Yield a temporary path, which gets the final name by rename once it is whole and on disk."""
    final.parent.mkdir(parents=True, exist_ok=True)
    partial = final.with_name(f".{final.name}.{os.getpid()}.partial")
    remove(partial)
    try:
        if folder:
            partial.mkdir()
        yield partial
        for path in [*partial.rglob("*"), partial] if folder else [partial]:
            _sync(path)
        if folder:
            remove(final)
        partial.replace(final)
    finally:
        remove(partial)


@contextmanager
def try_lock(path: Path) -> Iterator[bool]:
    """Whether we got the lock. The kernel releases it with its process, so a kill leaves none."""
    with path.open("a") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held = True
        except (BlockingIOError, PermissionError):
            held = False
        yield held


SLOTS = 16
"""The parts of a thing that processes share. Each is one byte of its lock file."""


def _take(file: IO[str], slots: int) -> bool:
    for start in range(0, SLOTS, slots):
        with suppress(BlockingIOError, PermissionError):
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, slots, start)
            return True
    return False


@contextmanager
def claim(
    folder: Path, names: Sequence[str], count: int, share: float = 1.0
) -> Iterator[list[str]]:
    """Wait for a share of `count` of these things, which processes share by locks in a folder.

    One process gathers at a time, so none starves and no two hold half of what each needs.
    """
    folder.mkdir(parents=True, exist_ok=True)
    mine: list[str] = []
    with ExitStack() as held:
        locks = {
            name: held.enter_context((folder / f"{name.replace('/', '-')}.lock").open("a"))
            for name in names
        }
        with (folder / "queue").open("a+") as queue:
            fcntl.lockf(queue, fcntl.LOCK_EX)
            # Its size counts the claims so far, so that sharers take the things in turn.
            turn = queue.tell() % len(names) if share < 1 else 0
            queue.write(".")
            while True:
                for name in [*names[turn:], *names[:turn]]:
                    wanted = len(mine) < count and name not in mine
                    if wanted and _take(locks[name], round(share * SLOTS)):
                        mine.append(name)
                if len(mine) == count:
                    break
                time.sleep(0.5)
        yield sorted(mine)


def link_or_copy(source: str | Path, target: str | Path) -> None:
    """A hard link costs no space and, unlike a symbolic link, survives being copied away."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_bytes(text.encode())


def write_json(path: Path, content: Mapping[str, Any], version: int = 1) -> None:
    stamped = {"format_version": version, **content}
    write_text(path, json.dumps(stamped, indent=1, ensure_ascii=False) + "\n")


def check_version(content: dict[str, Any], source: Path, version: int = 1) -> dict[str, Any]:
    """The content without its version stamp, provided that this release can read it."""
    found = content.pop("format_version", None)
    if found is None:
        raise PbdmtError(f"{source} has no format_version, so pbdmt did not write it.")
    if found != version:
        raise PbdmtError(
            f"{source} has format version {found}, and this pbdmt reads {version}. Upgrade pbdmt."
        )
    return content


def read_json(path: Path, version: int = 1) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise PbdmtError(f"{path} is damaged ({error}). Restore it or make it again.") from None
    return check_version(content if isinstance(content, dict) else {}, path, version)


def model_config(folder: Path) -> dict[str, Any]:
    """A stored model's `config.json`, with the keys that lead to its other files checked."""
    if not (path := folder / "config.json").is_file():
        raise PbdmtError(
            f"{folder} is not a model: it has no config.json. Trained models are the folders in "
            "results/<study>/models, and `pbdmt import` makes one of a fairseq checkpoint."
        )
    content = read_json(path)
    vocabularies = content.get("vocabularies")
    if not isinstance(vocabularies, dict) or set(vocabularies) != {"source", "target"}:
        raise PbdmtError(f"{path} is damaged (it names no vocabularies). Copy the model again.")
    if "decodes_by" not in content or not isinstance(content.get("sha256", {}), dict):
        raise PbdmtError(f"{path} is damaged (a key is missing). Copy the model again.")
    return content


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def remembered_sha256(path: Path, memory: Path = Path("results", ".sha256")) -> str:
    """Every job plans again, so a large file is read only when its size or its times change."""
    found = path.stat()
    if found.st_size < 2**24:
        return sha256(path)
    identity = f"{path.resolve()} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
    note = memory / hashlib.sha256(os.fsencode(identity)).hexdigest()[:24]
    if not note.exists():
        write_text(note, sha256(path))
    return note.read_text()
