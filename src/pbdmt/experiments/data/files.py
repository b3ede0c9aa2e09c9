"""From a file that a study names to its checksum, or to the spec that downloads it."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from pbdmt.corpus.formats.names import any_backwards
from pbdmt.errors import PbdmtError
from pbdmt.experiments.named_specs import Specs
from pbdmt.study.base import Ref, Source
from pbdmt.study.keys import fingerprint
from pbdmt.study.settings.corpora import File, Read, Release
from pbdmt.study.settings.own_code import local_source
from pbdmt.study.specs.text import Binarised, DownloadSpec, Extract, Released, ReleaseSpec, Saved

LONGEST_ADDRESS_IN_A_NAME = 60


def _name_from_address(url: str) -> str:
    """Name a download that several corpora or languages may share, by the end of its address."""
    folder_and_file = "-".join(urlsplit(url).path.split("/")[-2:])
    readable = re.sub(r"[^A-Za-z0-9.]+", "-", folder_and_file).strip("-.")
    return f"{readable[-LONGEST_ADDRESS_IN_A_NAME:]}.{fingerprint(url)[:4]}"


def local_file(specs: Specs, written: str | Path, expected_sha256: str | None = None) -> Source:
    """Return a study's file, which must have any checksum that the study gives."""
    source = local_source(specs.folder, written)
    if expected_sha256 is not None and source.sha256 != expected_sha256:
        raise PbdmtError(
            f"the sha256 of {source.location} is {source.sha256}. "
            "Replace the file, or correct sha256."
        )
    return source


def whole_file(specs: Specs, file: File, name: str | None = None) -> Source | Ref:
    """Return a local file, or the name of its download, with nothing taken out of it."""
    if file.path is not None:
        return local_file(specs, file.path, file.sha256)
    assert file.url is not None
    source = Source(location=file.url, sha256=file.sha256)
    download = DownloadSpec(
        source=source,
        md5=file.md5,
        manual=file.manual,
        second_url=file.second_url,
        repacked_url=file.repacked_url,
    )
    return specs.add(f"{name or _name_from_address(file.url)}.download", download)


def text_in_file(specs: Specs, file: File, name: str) -> Source | Binarised | Ref | Extract:
    """Say how to get one text out of a file. `name` names a download that holds only that text."""
    if file.member or file.format != "text":
        if file.format == "tsv" and not file.column:
            raise PbdmtError("a tsv file needs the `column` of each language.")
        container = whole_file(specs, file)
        return Extract(file=container, member=file.member, format=file.format, column=file.column)
    if file.dictionary is None:
        return whole_file(specs, file, name)
    assert file.path is not None
    data = local_file(specs, file.path, file.sha256)
    index = local_file(specs, Path(data.location).with_suffix(".idx"))
    return Binarised(data=data, index=index, dictionary=local_file(specs, file.dictionary))


def text_in_saved_files(specs: Specs, read: Read) -> Saved:
    """Say how to get text out of files whose layout is found out as they are read."""
    names = tuple(Path(file.path or urlsplit(str(file.url)).path).name for file in read.files)
    return Saved(
        files=tuple(whole_file(specs, file) for file in read.files),
        names=names,
        backwards=any_backwards(names, read.languages),
        languages=read.languages,
        hints=read.hints,
    )


def text_in_release(specs: Specs, release: Release, entry: str) -> Released:
    """Say how to get one pair, such as `en-de`, or one language out of a binarised release."""
    languages = entry.split("-")
    dictionary = whole_file(specs, release.dictionary)
    monolingual = len(languages) == 1
    parts = []
    for url in release.lists:
        name = _name_from_address(url)
        download = DownloadSpec(source=Source(location=url), listing=True, monolingual=monolingual)
        files = specs.add(f"{name}.download", download)
        part = ReleaseSpec(files=files, dictionary=dictionary, monolingual=monolingual)
        parts.append(specs.add(f"{name}.release", part))
    return Released(releases=tuple(parts), folder="-".join(sorted(languages)))
