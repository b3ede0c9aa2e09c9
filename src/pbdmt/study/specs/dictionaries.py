"""The jobs that make bilingual dictionaries, and join them for code-switching."""

from pbdmt.study.base import Direction, Ref, Source, sides
from pbdmt.study.specs.base import JobKind, Spec
from pbdmt.study.specs.text import Extract


class DictionarySpec(Spec):
    """Word pairs from a file in MUSE's format, or else from the demo grammar."""

    stage = "read_dictionary"
    runs = JobKind(
        rule="read_dictionary",
        about="Check a dictionary, and bring it into MUSE's format.",
        function="pbdmt.corpus.dictionaries.dictionary:read_dictionary",
    )

    pair: Direction
    file: Source | Ref | Extract | None


class InducedDictionarySpec(Spec):
    stage = "induce_dictionary"
    runs = JobKind(
        rule="induce_dictionary",
        about="Find word translations in the training pairs.",
        function="pbdmt.corpus.dictionaries.dictionary:induce_dictionary",
    )

    pair: Direction
    text: Ref

    def learns_from_pairs(self) -> list[set[str]]:
        return [set(sides(self.pair))]


class LexiconSpec(Spec):
    """Dictionaries as one graph over the words of the training text, in subword ids."""

    stage = "build_lexicon"
    runs = JobKind(
        rule="build_lexicon",
        about="Join the dictionaries into one graph over subword ids.",
        function="pbdmt.corpus.dictionaries.lexicon:build_lexicon",
        hours=8,
        megabytes=24_000,
    )

    dictionaries: dict[Direction, Ref]
    texts: tuple[Ref, ...]
    vocabulary: Ref
