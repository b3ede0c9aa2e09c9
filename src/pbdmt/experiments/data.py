"""The specs that turn a study's corpora into training data. Experiments share them by name."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pbdmt.corpus.demo.languages import LANGUAGES
from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.files import sha256
from pbdmt.study.base import Ref, sides
from pbdmt.study.settings import Corpus, File, Study
from pbdmt.study.specs import (
    Binarised,
    CleanSpec,
    CorpusSpec,
    Dataset,
    DownloadSpec,
    Generated,
    Hop,
    OverlapSpec,
    Source,
    Spec,
    TokensSpec,
    TranslatedCorpusSpec,
    VocabularySpec,
)
from pbdmt.study.table_settings import BilingualTable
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


def two_languages(direction: str) -> tuple[str, str]:
    pair = sides(direction)
    if pair[0] == pair[1]:
        raise PbdmtError(f"the direction {direction} needs two different languages.")
    return pair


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

    def shared(self, name: str, spec: Spec) -> Ref:
        """Like `add`, but an equal spec of another table is used as it is, not made twice."""
        same = (Ref(other) for other, known in self.named.items() if known == spec)
        return next(same, None) or self.add(name, spec)

    def _whole(self, name: str) -> tuple[str, Corpus]:
        """The corpus that has this one's text, and its name."""
        if name not in self.study.corpora:
            raise unknown("corpus", name, self.study.corpora)
        if (whole := self.study.corpora[name].part_of or name) not in self.study.corpora:
            raise unknown("corpus", whole, self.study.corpora)
        corpus = self.study.corpora[whole]
        if whole != name and (corpus.part_of or corpus.lines):
            raise PbdmtError(f"{name} is part of {whole}, itself a part. Name the whole corpus.")
        return whole, corpus

    def languages(self, name: str) -> set[str]:
        return set(self._whole(name)[1].files or LANGUAGES)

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

    def file(self, name: str, file: File) -> Source | Binarised | Ref:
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
        (whole, corpus), known = self._whole(name), self.languages(name)
        codes = sorted(languages)
        if (full_name := f"{name}.{'-'.join(codes)}") in self.named:
            return Ref(full_name)
        files: dict[str, Source | Binarised | Ref | Generated] = {}
        for code in codes:
            with at(f"corpus {name}"):
                if code not in known:
                    raise unknown("language", code, known)
                files[code] = corpus.generated or self.file(f"{whole}.{code}", corpus.files[code])
        return self.add(full_name, CorpusSpec(files=files, lines=self.study.corpora[name].lines))

    def _held_out(self, languages: Sequence[str]) -> tuple[Ref, ...]:
        names = self.study.held_out
        if names is None:
            tables = [table for _, table in self.study.tables if table]
            names = tuple(name for table in tables for name in table.evaluated_on)
            names += tuple(self.study.multilingual.dev.values()) if self.study.multilingual else ()
        with at("held_out"):
            shared = {name: set(languages) & self.languages(name) for name in sorted(names)}
            return tuple(self.corpus(name, codes) for name, codes in shared.items() if codes)

    def clean(self, corpora: Sequence[str], languages: Sequence[str]) -> Ref:
        label = corpora[0] + (f"_and_{len(corpora) - 1}_more" if corpora[1:] else "")
        return self._cleaned(label, [self.corpus(name, languages) for name in corpora], languages)

    def _cleaned(
        self, label: str, texts: Sequence[Ref], languages: Sequence[str], *, filtered: bool = True
    ) -> Ref:
        codes, cleaning = tuple(sorted(languages)), self.study.cleaning
        spec = CleanSpec(
            corpora=tuple(texts),
            languages=codes,
            held_out=self._held_out(codes) if filtered else (),
            filtered=filtered,
            max_characters=cleaning.max_characters,
            max_ratio=cleaning.max_ratio,
        )
        return self.add(f"{label}.{'-'.join(codes)}.clean", spec)

    def translated(self, label: str, hop: Hop, text: Ref, shards: int) -> Ref:
        """A text's sentences beside a model's translations of them, made in shards and joined."""
        shard = partial(
            TranslatedCorpusSpec, hop=hop, text=text, shards=shards, decoding=self.study.decoding
        )
        parts = [self.add(f"{label}.shard{n}", shard(shard=n)) for n in range(shards)]
        return self._cleaned(label, parts, sides(hop.direction), filtered=False)

    def tokens(
        self, text: Ref, languages: Sequence[str], vocabulary: Ref, *, tagged: bool = False
    ) -> Ref:
        """A tag is added when a batch is built, and counts towards `cleaning.max_tokens`."""
        vocabularies = dict.fromkeys(sorted(languages), vocabulary)
        spec = TokensSpec(
            text=text, vocabularies=vocabularies, max_tokens=self.study.cleaning.max_tokens - tagged
        )
        # Text may be encoded with the vocabularies of several training sets.
        owner = vocabulary.removesuffix(".vocabulary")
        return self.add(f"{text}.tokens" if owner == text else f"{text}.as.{owner}.tokens", spec)

    def bitext(self, table: str, settings: BilingualTable) -> Bitext:
        """A joint vocabulary, learnt from the cleaned training pairs alone."""
        pair = two_languages(settings.direction)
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
