"""The jobs that fetch, read and clean text."""

from typing import Literal

from pydantic import PositiveInt

from pbdmt.study.base import Language, Name, Ref, Settings, Source
from pbdmt.study.reading import Hints
from pbdmt.study.settings.corpora import Generated
from pbdmt.study.specs.base import SENTENCE_BYTES, Cost, JobKind, Spec


class DownloadSpec(Spec):
    stage = "download"
    runs = JobKind(
        rule="download",
        function="pbdmt.jobs.download:fetch",
        takes_job=True,
        network=True,
    )
    # They change where the text comes from, or which unread files come with it.
    unkeyed = ("second_url", "repacked_url", "monolingual")

    source: Source
    md5: str | None = None
    manual: str | None = None
    """How a person gets the file, if a program cannot."""
    second_url: str | None = None
    repacked_url: str | None = None
    listing: bool = False
    """The source is a script that lists the files of a binarised release."""
    monolingual: bool = False
    """Only the release's target sides are needed."""


class ReleaseSpec(Spec):
    """A binarised multilingual release, sorted into a folder for each pair or language."""

    stage = "split_release"
    runs = JobKind(
        rule="split_release",
        about="Sort mRASP2's binarised text by language.",
        function="pbdmt.corpus.sources.release:split_release",
        hours=12,
    )

    files: Ref
    dictionary: Source | Ref
    monolingual: bool


class Binarised(Settings):
    """One side of a corpus in fairseq's format."""

    data: Source
    index: Source
    dictionary: Source


class Extract(Settings):
    """Text that must be taken out of an archive, a table or markup."""

    file: Source | Ref
    member: str | None = None
    format: Literal["text", "tsv", "tmx", "sgml", "ted"] = "text"
    column: int | None = None


class Released(Settings):
    """One pair's or one language's folder in each of these sorted releases."""

    releases: tuple[Ref, ...]
    folder: str


class Saved(Settings):
    """Files whose layout is found out as they are read."""

    unkeyed = ("names",)

    files: tuple[Source | Ref, ...]
    names: tuple[str, ...]
    """The files' names, without their folders. They may say which language is which."""
    backwards: tuple[int, ...] = ()
    """What the names say of the languages' order. Only this much of them is in the key, so that
    renaming a file trains nothing again."""
    languages: tuple[Language, ...]
    hints: Hints


AnyText = Source | Binarised | Ref | Generated | Extract | Released | Saved


class CorpusSpec(Spec):
    """Line-aligned text, exactly as it was published: one plain file for each language."""

    stage = "read_corpus"
    runs = JobKind(
        rule="read_corpus",
        function="pbdmt.corpus.sources.read:read_corpus",
        hours=12,
    )
    unkeyed = ("trusted", "evaluated", "corpus", "sentences")  # they change no line

    files: dict[Language, AnyText]
    lines: tuple[PositiveInt, ...] | None = None
    """The first and the last line to keep, and perhaps a step."""
    partitions: PositiveInt = 1
    """With several, each has a folder. Equal lines share one, so each can be cleaned alone."""
    trusted: bool = False
    evaluated: bool = False
    corpus: str = ""
    """The study's name for it, under which its credit stands."""
    sentences: int = 0
    """About how many lines it has, or 0 if that is not known before it is read."""

    def expected_lines(self) -> float:
        return self.sentences

    def cost(self) -> Cost:
        text_bytes = self.expected_lines() * len(self.files) * SENTENCE_BYTES
        return Cost(disk_bytes=2 * text_bytes)  # its download is kept too


class CleanSpec(Spec):
    """Training text without empty, repeated, lopsided and held-out lines."""

    stage = "clean"
    runs = JobKind(
        rule="clean",
        function="pbdmt.corpus.clean:clean",
    )

    corpora: tuple[Ref, ...]
    languages: tuple[Language, ...]
    held_out: tuple[Ref, ...]
    max_characters: int
    max_ratio: float
    filtered: bool = True
    """If not, the corpora are only joined, without repeats."""
    partition: int | None = None
    """The one partition of the corpora that this job cleans."""
    revision: int = 1
    """The version for these languages. 2 measures lengths in letters, and folds more capitals.
    3 leaves a release's subwords as they are."""

    def expected_lines(self) -> float:
        total = 0.0
        for corpus in self.corpora:
            partitions = corpus.spec.partitions if isinstance(corpus.spec, CorpusSpec) else 1
            total += corpus.spec.expected_lines() / partitions
        return total

    def cost(self) -> Cost:
        return Cost(disk_bytes=self.expected_lines() * len(self.languages) * SENTENCE_BYTES)


class JoinedTextSpec(Spec):
    """Cleaned shards, linked into one text."""

    stage = "clean"
    runs = JobKind(
        rule="join_text",
        about="Link a text's cleaned shards into one.",
        function="pbdmt.corpus.clean:join_text",
    )

    shards: tuple[Ref, ...]

    def expected_lines(self) -> float:
        return sum(shard.spec.expected_lines() for shard in self.shards)


class MarkedTextSpec(Spec):
    """Cleaned pairs, and some of them again with markers that teach a model to copy."""

    stage = "mark"
    runs = JobKind(
        rule="mark_text",
        about="Add pairs in which markers stand for numbers, names and terms.",
        function="pbdmt.corpus.marking:mark_text",
    )

    text: Ref
    languages: tuple[Language, ...]

    def expected_lines(self) -> float:
        return self.text.spec.expected_lines()


class OverlapSpec(Spec):
    """Which lines of each test set are still in the training text."""

    stage = "measure_overlap"
    runs = JobKind(
        rule="measure_overlap",
        about="Count the test lines that are still in the training text.",
        function="pbdmt.corpus.clean:measure_overlap",
    )

    texts: tuple[Ref, ...]
    test_sets: dict[Name, Ref]
    learned: tuple[Source, ...] = ()
    """What parents from outside learned from, which counts as training text too."""
