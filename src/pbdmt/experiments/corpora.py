"""From a study's names for corpora and files to the specs that fetch and read them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from pbdmt.corpus.demo.languages import LANGUAGES
from pbdmt.corpus.formats.names import any_backwards
from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.files import remembered_sha256
from pbdmt.study.base import Ref, Source
from pbdmt.study.keys import fingerprint
from pbdmt.study.reading import Hints
from pbdmt.study.settings import Study
from pbdmt.study.sources import Corpus, File, Release
from pbdmt.study.specs import (
    AnyText,
    Binarised,
    CorpusSpec,
    DownloadSpec,
    Extract,
    Released,
    ReleaseSpec,
    Saved,
    Spec,
)


def _named_by_address(url: str) -> str:
    """For a file that several corpora or sides share."""
    tail = "-".join(urlsplit(url).path.split("/")[-2:])
    return f"{re.sub(r'[^A-Za-z0-9.]+', '-', tail).strip('-.')[-60:]}.{fingerprint(url)[:4]}"


class Corpora:
    def __init__(self, study: Study, folder: Path) -> None:
        """`folder` is where the study's relative paths start."""
        self.study, self.folder = study, folder
        self.named: dict[str, Spec] = {}
        self.sentences: dict[str, int] = {}
        """About how many lines each corpus's spec has, where that is known."""

    def add(self, name: str, spec: Spec) -> Ref:
        if self.named.setdefault(name, spec) != spec:
            raise PbdmtError(f"two tables define {name} differently. Give them the same corpora.")
        return Ref(name)

    def shared(self, name: str, spec: Spec) -> Ref:
        """Like `add`, but an equal spec of another table is used as it is, not made twice."""
        same = (Ref(other) for other, known in self.named.items() if known == spec)
        return next(same, None) or self.add(name, spec)

    def _whole(self, name: str) -> tuple[str, Corpus]:
        """The corpus that has this one's text, and its name."""
        if name not in self.study.corpora:
            raise unknown("corpus", name, self.study.corpora)
        if self.study.corpora[name].translated:
            raise PbdmtError(f"{name} is a model's output, which serves only as training pairs.")
        if (whole := self.study.corpora[name].part_of or name) not in self.study.corpora:
            raise unknown("corpus", whole, self.study.corpora)
        corpus = self.study.corpora[whole]
        if whole != name and (corpus.part_of or corpus.lines):
            raise PbdmtError(f"{name} is part of {whole}, itself a part. Name the whole corpus.")
        return whole, corpus

    def local(self, written: str | Path, expected: str | None = None) -> Source:
        path = self.folder / Path(written).expanduser()
        if not path.is_file():
            raise PbdmtError(f"there is no file {path}. Paths are relative to the study file.")
        found = remembered_sha256(path)
        if expected not in (None, found):
            raise PbdmtError(
                f"the sha256 of {path} is {found}. Replace the file, or correct sha256."
            )
        return Source(location=str(path), sha256=found)

    def whole_file(self, file: File, name: str | None = None) -> Source | Ref:
        if file.path is not None:
            return self.local(file.path, file.sha256)
        assert file.url is not None
        source = Source(location=file.url, sha256=file.sha256)
        spec = DownloadSpec(source=source, md5=file.md5, manual=file.manual)
        return self.add(f"{name or _named_by_address(file.url)}.download", spec)

    def file(self, name: str, file: File) -> Source | Binarised | Ref | Extract:
        if file.member or file.format != "text":
            if file.format == "tsv" and not file.column:
                raise PbdmtError("a tsv file needs the `column` of each language.")
            inside = file.model_dump(include={"member", "format", "column"})
            return Extract(file=self.whole_file(file), **inside)
        data = self.whole_file(file, name)
        if file.dictionary is None or not isinstance(data, Source):
            return data
        index = self.local(Path(data.location).with_suffix(".idx"))
        return Binarised(data=data, index=index, dictionary=self.local(file.dictionary))

    def _released(self, release: Release, entry: str) -> Released:
        parts, dictionary = [], self.whole_file(release.dictionary)
        for url in release.lists:
            name, listed = (
                _named_by_address(url),
                DownloadSpec(source=Source(location=url), listing=True),
            )
            files = self.add(f"{name}.download", listed)
            spec = ReleaseSpec(files=files, dictionary=dictionary, monolingual="-" not in entry)
            parts.append(self.add(f"{name}.release", spec))
        return Released(releases=tuple(parts), folder="-".join(sorted(entry.split("-"))))

    def _entry(self, name: str, languages: Sequence[str]) -> str | None:
        """Which of a corpus's pairs or languages is meant, if it has such."""
        if not (entries := self._whole(name)[1].entries):
            return None
        for entry in ("-".join(languages), "-".join(reversed(languages))):
            if entry in entries:
                return entry
        if len(languages) == 1 and (pairs := [e for e in entries if languages[0] in e.split("-")]):
            return pairs[0]
        raise unknown(f"part of the corpus {name}:", "-".join(languages), entries)

    def _side(self, whole: str, corpus: Corpus, entry: str | None, code: str) -> AnyText:
        if entry and corpus.release:
            return self._released(corpus.release, entry)
        if entry:
            files = next(files for files in corpus.sets if entry in files.covers)
            return self.file(f"{whole}.{entry}.{code}", files.file(entry, code))
        if code not in (known := corpus.languages or LANGUAGES):
            raise unknown("language", code, known)
        if read := corpus.read:
            names = tuple(Path(f.path or urlsplit(str(f.url)).path).name for f in read.files)
            return Saved(
                files=tuple(self.whole_file(file) for file in read.files),
                names=names,
                backwards=any_backwards(names, read.languages),
                languages=read.languages,
                hints=Hints(**read.model_dump(exclude={"files", "languages"})),
            )
        return corpus.generated or self.file(f"{whole}.{code}", corpus.files[code])

    def size(self, name: str, languages: Sequence[str]) -> int:
        """The lines that the study says it has, or else 0."""
        own = self.study.corpora.get(name)
        stated = own and own.sentences
        return (
            stated.get(self._entry(name, languages) or "", 0)
            if isinstance(stated, dict)
            else stated or 0
        )

    def is_released(self, name: str) -> bool:
        own = self.study.corpora.get(name)
        return not (own and own.translated) and self._whole(name)[1].release is not None

    def corpus(self, name: str, languages: Sequence[str], partitions: int = 1) -> Ref:
        """A corpus in just these languages, so that using another elsewhere changes no key."""
        (whole, corpus), entry = self._whole(name), self._entry(name, languages)
        codes, lines = sorted(languages), self.study.corpora[name].lines
        label = "-".join(codes) if entry is None or len(codes) == 1 else entry
        full_name = f"{name}.{label}" + f"_in_{partitions}" * (partitions > 1)
        if full_name not in self.named:
            with at(f"corpus {name}"):
                files = {code: self._side(whole, corpus, entry, code) for code in codes}
            spec = CorpusSpec(
                files=files,
                lines=lines,
                partitions=partitions,
                trusted=corpus.trust or self.study.corpora[name].trust,
                evaluated=name in self._evaluated,
            )
            self.add(full_name, spec)
            known = (
                len(range(lines[0], lines[1] + 1, *lines[2:]))
                if lines
                else corpus.generated and corpus.generated.lines
            )
            self.sentences[full_name] = known or self.size(name, languages)
        return Ref(full_name)

    def _sharing(self, name: str, languages: Iterable[str]) -> Iterator[Ref]:
        """A corpus's texts that have any of these languages."""
        corpus, wanted = self._whole(name)[1], set(languages)
        for codes in (entry.split("-") for entry in corpus.entries):
            if not wanted.isdisjoint(codes):
                yield self.corpus(name, codes)
        if not corpus.entries and (shared := wanted & set(corpus.languages or LANGUAGES)):
            yield self.corpus(name, sorted(shared))

    @cached_property
    def _evaluated(self) -> set[str]:
        """The names of all development and test corpora."""
        study = self.study
        names = {name for _, table in study.tables if table for name in table.evaluated_on}
        names |= set(study.multilingual.dev.values() if study.multilingual else ())
        return names | {p.dev for p in study.transfer.parents.values()} if study.transfer else names

    def held_out(self, languages: Sequence[str], training: Iterable[str]) -> tuple[Ref, ...]:
        """A corpus that lends a part to `training` is held out only where tables evaluate on it."""
        study, evaluated = self.study, self._evaluated
        names = evaluated if study.held_out is None else set(study.held_out)
        if lending := (names - evaluated) & {study.corpora[name].part_of for name in training}:
            parts = {
                n for n in evaluated if n in study.corpora and study.corpora[n].part_of in lending
            }
            names = (names - lending) | parts
        with at("held_out"):
            return tuple(text for name in sorted(names) for text in self._sharing(name, languages))
