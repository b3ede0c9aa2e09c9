"""What a store folder holds, and what it was made from, as checksums.

A key names settings, and making it again may give another output: a model trained on another
machine, or text cleaned by changed code. So a folder is out of date if one of the checksums that
it noted has changed. Dates say nothing, since copying a study changes them all.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from pbdmt.files.checksums import sha256
from pbdmt.files.locations import LEARNED
from pbdmt.files.versioned import read_json, write_json
from pbdmt.study.base import Ref
from pbdmt.study.keys import fingerprint

FILE = ".lineage.json"
"""It has the checksums by key, the folder's own among them."""
SIZES = ".sizes.json"
"""It has the size of each file that the folder cannot do without."""
_NOT_CONTENT = ("provenance.json", "download.json", "latency.json", "counts.json", LEARNED)
_OF_A_MODEL = ("model.safetensors", "config.json", "vocabulary-*/*")


def notes_in(folder: Path) -> dict[str, str]:
    path = folder / FILE
    return read_json(path) if path.exists() else {}


def note_sizes(ref: Ref, folder: Path) -> None:
    patterns = _OF_A_MODEL if ref.spec.is_model else ["**/[!.]*"]
    files = [path for pattern in patterns for path in folder.glob(pattern) if path.is_file()]
    sizes = {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}
    write_json(folder / SIZES, {"files": sizes})


def damaged_file(folder: Path) -> Path | None:
    """Find a file of a store folder that is gone, or that has lost the size it was written with."""
    if not (folder / SIZES).exists():
        return None
    for name, size in read_json(folder / SIZES)["files"].items():
        path = Path(folder, name)
        if not path.is_file() or path.stat().st_size != size:
            return path
    return None


def _sources(ref: Ref) -> Iterator[Ref]:
    """Yield its inputs. A model's outputs differ by device, so their own inputs stand for them."""
    for source in ref.inputs:
        is_output_of_model = source.spec.job_kind.device != "none" and not source.spec.is_model
        yield from _sources(source) if is_output_of_model else [source]


class Lineage:
    """It reads each folder's notes once."""

    def __init__(self, named: Mapping[str, Ref], store: Mapping[str, Path]) -> None:
        self._store = store
        self._by_key = {ref.key: ref for ref in named.values()}
        self._noted = cache(self._read)

    def _read(self, key: str) -> dict[str, str]:
        return notes_in(self._store[self._by_key[key]])

    def checksum(self, ref: Ref) -> str | None:
        """Return that of a finished folder, if it has noted one."""
        return self._noted(ref.key).get(ref.key)

    def of_content(self, ref: Ref) -> str:
        """Compute the checksum of a finished folder."""
        folder = self._store[ref]
        if ref.spec.is_model:
            return sha256(folder / "model.safetensors")
        files = sorted(path for path in folder.rglob("[!.]*") if path.is_file())
        return fingerprint([sha256(path) for path in files if path.name not in _NOT_CONTENT])

    def note(self, ref: Ref) -> None:
        """Write the notes of a finished folder. An input that has none is read for its checksum."""
        checksums = {ref.key: self.of_content(ref)}
        for source in _sources(ref):
            if self._store[source].exists():
                checksums[source.key] = self.checksum(source) or self.of_content(source)
        write_json(self._store[ref] / FILE, checksums)

    def is_outdated(self, ref: Ref) -> bool:
        for key, noted in self._noted(ref.key).items():
            source = self._by_key.get(key)
            if source and self.checksum(source) not in (noted, None):
                # Two studies that ran side by side each have the input, and each knows its own.
                beside_it = list(self._store[ref].parent.glob(f"*-{key}"))
                if not beside_it or self._store[source] in beside_it:
                    return True
        return False
