"""The specs that turn a study's corpora into training data. Experiments share them by name."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pbdmt.corpus.demo.languages import LANGUAGES
from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.files import sha256
from pbdmt.study.base import sides
from pbdmt.study.settings import BilingualTable, Corpus, File, Study
from pbdmt.study.specs import (
    Binarised,
    CleanSpec,
    CorpusSpec,
    Dataset,
    DownloadSpec,
    Generated,
    OverlapSpec,
    Ref,
    Source,
    Spec,
    TokensSpec,
    VocabularySpec,
)
from pbdmt.study.tables import Column


@dataclass(frozen=True)
class Bitext:
    """One direction's data, ready to train and test on."""

    direction: str
    vocabulary: Ref
    train: Dataset
    dev: Dataset
    columns: dict[Column, Ref]
    overlap: Ref


class Specs:
    """The specs that experiments have asked for so far."""

    def __init__(self, study: Study, folder: Path) -> None:
        """`folder` is where the study's relative paths start."""
        self.study, self.folder = study, folder
        self.named: dict[str, Spec] = {}

    def add(self, name: str, spec: Spec) -> Ref:
        if self.named.setdefault(name, spec) != spec:
            raise PbdmtError(f"two tables define {name} differently. Give them the same corpora.")
        return Ref(name)

    def _entry(self, name: str) -> tuple[Corpus, Iterable[str]]:
        if name not in self.study.corpora:
            raise unknown("corpus", name, self.study.corpora)
        corpus = self.study.corpora[name]
        return corpus, corpus.files or LANGUAGES

    def _local(self, written: str | Path, expected: str | None = None) -> Source:
        path = self.folder / Path(written).expanduser()
        if not path.is_file():
            raise PbdmtError(f"there is no file {path}. Paths are relative to the study file.")
        found = sha256(path)
        if expected not in (None, found):
            raise PbdmtError(
                f"the sha256 of {path} is {found}. Replace the file, or correct sha256."
            )
        return Source(location=str(path), sha256=found)

    def _file(self, name: str, file: File) -> Source | Binarised | Ref:
        if file.path is None:
            assert file.url is not None
            source = Source(location=file.url, sha256=file.sha256)
            return self.add(f"{name}.download", DownloadSpec(source=source))
        data = self._local(file.path, file.sha256)
        if file.dictionary is None:
            return data
        index = self._local(Path(file.path).with_suffix(".idx"))
        return Binarised(data=data, index=index, dictionary=self._local(file.dictionary))

    def corpus(self, name: str, languages: Iterable[str]) -> Ref:
        """A corpus in just these languages, so that using another elsewhere changes no key."""
        corpus, known = self._entry(name)
        codes = sorted(languages)
        if (full_name := f"{name}.{'-'.join(codes)}") in self.named:
            return Ref(full_name)
        files: dict[str, Source | Binarised | Ref | Generated] = {}
        for code in codes:
            with at(f"corpus {name}"):
                if code not in known:
                    raise unknown("language", code, known)
                files[code] = corpus.generated or self._file(f"{name}.{code}", corpus.files[code])
        return self.add(full_name, CorpusSpec(files=files))

    def _held_out(self, languages: Sequence[str]) -> tuple[Ref, ...]:
        names = self.study.held_out
        if names is None:
            tables = [table for _, table in self.study.tables if table]
            names = tuple(name for table in tables for name in (table.dev, *table.test))
        with at("held_out"):
            shared = {name: set(languages) & set(self._entry(name)[1]) for name in sorted(names)}
            return tuple(self.corpus(name, codes) for name, codes in shared.items() if codes)

    def clean(self, corpora: Sequence[str], languages: Sequence[str]) -> Ref:
        codes, cleaning = tuple(sorted(languages)), self.study.cleaning
        spec = CleanSpec(
            corpora=tuple(self.corpus(name, codes) for name in corpora),
            languages=codes,
            held_out=self._held_out(codes),
            max_characters=cleaning.max_characters,
            max_ratio=cleaning.max_ratio,
        )
        label = corpora[0] + (f"_and_{len(corpora) - 1}_more" if corpora[1:] else "")
        return self.add(f"{label}.{'-'.join(codes)}.clean", spec)

    def tokens(self, text: Ref, languages: Sequence[str], vocabulary: Ref) -> Ref:
        vocabularies = dict.fromkeys(sorted(languages), vocabulary)
        spec = TokensSpec(
            text=text, vocabularies=vocabularies, max_tokens=self.study.cleaning.max_tokens
        )
        # Text may be encoded with the vocabularies of several training sets.
        owner = vocabulary.removesuffix(".vocabulary")
        return self.add(f"{text}.tokens" if owner == text else f"{text}.as.{owner}.tokens", spec)

    def bitext(self, table: str, settings: BilingualTable) -> Bitext:
        """A joint vocabulary, learnt from the cleaned training pairs alone."""
        pair = sides(settings.direction)
        if pair[0] == pair[1]:
            raise PbdmtError("direction needs two different languages.")
        text, dev = self.clean(settings.train, pair), self.corpus(settings.dev, pair)
        subwords = VocabularySpec(
            texts=(text,), languages=tuple(sorted(pair)), **dict(self.study.vocabulary)
        )
        vocabulary = self.add(f"{text}.vocabulary", subwords)
        tests = {name: self.corpus(name, pair) for name in settings.test}
        return Bitext(
            direction=settings.direction,
            vocabulary=vocabulary,
            train=Dataset(tokens=self.tokens(text, pair, vocabulary), languages=pair),
            dev=Dataset(tokens=self.tokens(dev, pair, vocabulary), languages=pair, text=dev),
            columns={Column(name, settings.direction): corpus for name, corpus in tests.items()},
            overlap=self.add(
                f"{table}.overlap",
                OverlapSpec(texts=(text,), test_sets={settings.dev: dev, **tests}),
            ),
        )
