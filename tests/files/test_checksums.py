"""The checksums of files."""

from pathlib import Path

from pbdmt.files.checksums import remembered_sha256, sha256


def test_a_large_files_hash_is_remembered_until_it_changes(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").absolute()))
    for first in (b"a", b"b"):
        Path("large").write_bytes(first + bytes(2**24))
        assert (
            remembered_sha256(Path("large"))
            == remembered_sha256(Path("large"))
            == sha256(Path("large"))
        )
    assert len(list(Path("cache/pbdmt/sha256").iterdir())) == 2
