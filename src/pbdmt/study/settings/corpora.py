"""What a study, or the catalogue, says about where text is."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from pbdmt.study.base import Checksum, Direction, Language, Name, Settings, one_or_many
from pbdmt.study.reading import Hints


class File(Settings):
    """One side of a corpus: a sentence a line, in UTF-8 or marked UTF-16, plain or compressed.

    A bare string is a path or an address.
    """

    path: str | None = None
    """A file, relative to the study file."""
    url: str | None = Field(default=None, pattern="^https?://")
    """An address to download."""
    second_url: str | None = Field(default=None, pattern="^https?://")
    """An address of the same file, for when the first fails."""
    repacked_url: str | None = Field(default=None, pattern="^https?://")
    """An address of another archive with the same members, for when the others fail. The given
    checksums cannot hold for it."""
    sha256: Checksum | None = None
    """The file's checksum. Without one, that of the first download is kept and enforced."""
    md5: str | None = Field(default=None, pattern="^[0-9a-f]{32}$")
    """A download's checksum, where only this kind is published."""
    manual: str | None = None
    """How a person gets the file, if a program cannot. It must then be in the mirror."""
    member: str | None = None
    """The file within a tar or zip archive. With wildcards, all that match, in order of name."""
    format: Literal["text", "tsv", "tmx", "sgml", "ted"] = "text"
    """`sgml` is WMT's and IWSLT's `<seg>` lines; `ted` is IWSLT's training text among its tags."""
    column: PositiveInt | None = None
    """The column of a `tsv`, from 1. In a set of files it follows the order of `covers`."""
    dictionary: str | None = None
    """fairseq's `dict.txt`, if `path` is a binarised `.bin` file with its `.idx` beside it."""

    @model_validator(mode="after")
    def _check_keys_go_together(self) -> Self:
        if (self.path is None) == (self.url is None):
            raise ValueError("give either path or url.")
        if self.dictionary and (self.url or self.member or self.format != "text"):
            raise ValueError("a binarised corpus needs a path, not a url, member or format.")
        if self.path and (self.md5 or self.manual):
            raise ValueError("md5 and manual go with a url. For a path, give sha256.")
        if self.path and (self.second_url or self.repacked_url):
            raise ValueError("second_url and repacked_url go with a url.")
        if self.repacked_url and not self.member:
            raise ValueError("repacked_url is for an archive, and needs a member.")
        return self


def as_file(value: Any) -> Any:
    """Let a bare string stand for a file's address or path."""
    if not isinstance(value, str):
        return value
    return {"url": value} if "://" in value else {"path": value}


AnyFile = Annotated[File, BeforeValidator(as_file)]


class FileSet(File):
    """The files of many pairs or languages.

    In addresses, `path` and `member`, `{language}` is a side's language, `{first}` and `{second}`
    are the pair's, and `{role}` is `src` for the first and `ref` for the second.
    """

    covers: tuple[Direction | Language, ...] = Field(min_length=1)
    """The pairs or languages. A pair serves its reverse too, unless that is listed."""
    held_out_of_all: bool = True
    """If not, `held_out` removes its sentences only from text of its own pair, so that no other
    text waits for its download. Test lines that other text has are left out of the scores."""

    def file(self, entry: str, language: str) -> File:
        """Fill in the patterns for one language of an entry of `covers`."""
        languages = entry.split("-")
        placeholders = {
            "{language}": language,
            "{first}": languages[0],
            "{second}": languages[-1],
            "{role}": "src" if language == languages[0] else "ref",
        }
        fields = self.model_dump(exclude={"covers", "held_out_of_all"})
        for key in ("url", "second_url", "repacked_url", "path", "member"):
            if fields[key]:
                for placeholder, value in placeholders.items():
                    fields[key] = fields[key].replace(placeholder, value)
        if self.format == "tsv":
            fields["column"] = 1 + languages.index(language)
        return File.parse(fields)


class Generated(Settings):
    """Text from the demo grammar."""

    lines: PositiveInt
    """Sentences in each language."""
    seed: NonNegativeInt
    """Corpora with different seeds are independent samples."""
    domain: Literal["village", "harbour"] = "village"
    """The domains share grammar and common words, and differ in most nouns."""


class Release(Settings):
    """Text as mRASP2 released it: binarised subwords of many languages, each line with a tag."""

    lists: tuple[str, ...] = Field(min_length=1)
    """The addresses of its `download.sh` files, which are read as lists and never run."""
    dictionary: AnyFile
    """The vocabulary behind its ids."""
    covers: tuple[Direction | Language, ...] = Field(min_length=1)
    """Its pairs or languages."""


class Translated(Settings):
    """A text beside a model's translations of it. The pairs serve either direction."""

    text: Name
    """The corpus to translate."""
    model: Name
    """The name of one of the study's models."""
    direction: Direction
    """The direction to translate in, from the text's language."""
    shards: PositiveInt = 1
    """The number of jobs that share the work."""


class Read(Hints):
    """Text as it was saved, in any format that `pbdmt corpus` reads."""

    files: Annotated[tuple[AnyFile, ...], one_or_many] = Field(min_length=1)
    """One file with both languages, or several such shards; or one for each language."""
    languages: Annotated[tuple[Language, ...], one_or_many] = Field(min_length=1, max_length=2)
    """In the order of the files, or of the columns if they have no header."""

    @model_validator(mode="after")
    def _check_files_are_whole(self) -> Self:
        for file in self.files:
            if file.member or file.column or file.dictionary or file.format != "text":
                raise ValueError("members, columns and format go beside files, not inside them.")
        return self

    @property
    def hints(self) -> Hints:
        """What is said about the layout, apart from where the files are."""
        return Hints(**self.model_dump(exclude={"files", "languages"}))


class Corpus(Settings):
    """Line-aligned text in one or more languages."""

    files: dict[Language, AnyFile] = {}
    """The file of each language."""
    read: Read | None = None
    """Instead of files, a table, an archive or markup whose layout is to be found out."""
    sets: tuple[FileSet, ...] = ()
    """Instead of files, patterns for the files of many pairs."""
    release: Release | None = None
    """Instead of files, a binarised release."""
    generated: Generated | None = None
    """Instead of files, text from the demo grammar."""
    part_of: Name | None = None
    """Instead of files, another corpus, to take `lines` from."""
    translated: Translated | None = None
    """Instead of files, pairs that a model makes: back-translation, or distillation."""
    lines: tuple[PositiveInt, ...] | None = Field(default=None, min_length=2, max_length=3)
    """The first and the last line to use, counted from 1. A third number n takes every n-th."""
    sentences: PositiveInt | dict[str, PositiveInt] | None = None
    """About how many lines it has, or each of its pairs has. It sets the number of shards, and
    serves `pbdmt plan`."""
    trust: bool = False
    """Check neither its languages nor that its sides stay aligned."""
    credit: str = ""
    """Who made the corpus, and its terms. The report repeats it."""

    @model_validator(mode="after")
    def _check_origin_and_lines(self) -> Self:
        origins = ("files", "read", "sets", "release", "generated", "part_of", "translated")
        given = [key for key in origins if getattr(self, key)]
        if len(given) != 1:
            raise ValueError(
                "give either files or generated, or one of the keys that replace them."
            )
        if self.lines and self.lines[0] > self.lines[1]:
            raise ValueError("lines are the first and the last to use, in that order.")
        return self

    @property
    def languages(self) -> tuple[str, ...]:
        """The languages of multi-way text that is read from files. Other corpora list none."""
        return self.read.languages if self.read else tuple(self.files)

    @property
    def entries(self) -> tuple[str, ...]:
        """The pairs or languages that are texts of their own. Multi-way text has none."""
        if self.release:
            return self.release.covers
        return tuple(entry for file_set in self.sets for entry in file_set.covers)
