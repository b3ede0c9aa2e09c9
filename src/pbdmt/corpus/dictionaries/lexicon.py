"""A study's dictionaries as one graph, whose nodes are the words of its training text.

Everything is in subword ids, so a batch is switched without going back to text. Dictionaries are
in lower case: a word is found in any case that the text has, and written in its commonest.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from pbdmt.corpus.dictionaries.dictionary import FILE, word_pairs
from pbdmt.corpus.subwords.segmenters import WORD_START
from pbdmt.corpus.subwords.token_store import Integers, spans
from pbdmt.corpus.subwords.vocabulary import EOS, Vocabulary
from pbdmt.corpus.text import chunks, is_letter, stored_lines, text_files
from pbdmt.errors import PbdmtError
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import read_json, write_json
from pbdmt.study.base import sides
from pbdmt.study.specs.dictionaries import LexiconSpec

LINES_READ = 300_000
"""A word that is not in this many first lines of some text is neither replaced nor written."""
CHUNK_LINES = 10_000

_SPLITMIX_FACTORS = (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)


def _is_punctuation_or_number(piece: str) -> bool:
    return piece.strip(WORD_START) != "" and not any(map(is_letter, piece))


class Words:
    """Finds whole words in subword ids. Punctuation, digits and end marks stand alone."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._segmenter = vocabulary.segmenter
        self._pieces = vocabulary.tokens
        # Each of these arrays has a flag for every entry of the vocabulary.
        stands_alone = np.array([_is_punctuation_or_number(piece) for piece in self._pieces])
        stands_alone[[EOS, *vocabulary.reserved]] = True
        opens = np.array([self._segmenter.opens_word(piece) for piece in self._pieces])
        closes = np.array([self._segmenter.closes_word(piece) for piece in self._pieces])
        self._opens_word = opens | stands_alone
        self._closes_word = closes | stands_alone

    def spaced(self, left: int, right: int) -> bool:
        """Tell whether the text has a space between these two tokens."""
        space_follows = self._segmenter.closes_word(self._pieces[left])
        return space_follows or self._segmenter.opens_word(self._pieces[right])

    def find(self, tokens: Integers) -> tuple[Integers, Integers]:
        """Return the start and the length of each word."""
        is_boundary = self._closes_word[tokens[:-1]] | self._opens_word[tokens[1:]]
        starts = np.flatnonzero(np.r_[True, is_boundary])
        return starts, np.diff(starts, append=len(tokens))


def word_keys(tokens: Integers, lengths: Integers, language: Integers | int) -> NDArray[np.uint64]:
    """Return a 64-bit hash of each word and its language. The words lie end to end in `tokens`."""
    starts = lengths.cumsum() - lengths  # [words]
    position_in_word = np.arange(len(tokens)) - np.repeat(starts, lengths)  # [tokens]
    # Pack each token's three facts into one integer, scramble it, and sum over each word.
    packed = (tokens + 1) + (position_in_word << 32) + (np.asarray(language) << 48)
    hashes = packed.astype(np.uint64)
    for factor in _SPLITMIX_FACTORS:
        hashes = (hashes ^ (hashes >> np.uint64(30))) * np.uint64(factor)
    return np.add.reduceat(hashes, starts)


@dataclass(frozen=True)
class Lexicon:
    """A node is a word's number. Words are numbered by language, then by falling frequency.

    A word has one or more spellings, which differ in case. -1 stands for no word.
    """

    languages: list[str]
    keys: NDArray[np.uint64]
    """The sorted hashes of all spellings. [spellings]"""
    nodes: Integers
    """The word that each key is a spelling of. [spellings]"""
    first_node: Integers
    """Where each language's numbers start, and at the end the number of words. [languages + 1]"""
    tokens: Integers
    """The subword ids of each word's commonest spelling, end to end."""
    offsets: Integers
    """Where each word starts in `tokens`. [words + 1]"""
    edges: Integers
    """Each edge is word * number of words + translation. They are sorted, so a word's adjoin."""

    @classmethod
    def load(cls, folder: Path, vocabulary: Vocabulary) -> "Lexicon":
        header = read_json(folder / "lexicon.json")
        vocabulary.require(header["vocabulary"], folder)
        return cls(header["languages"], **load_file(folder / "lexicon.safetensors"))

    def look_up(self, tokens: Integers, lengths: Integers, language: Integers | int) -> Integers:
        """Return each word's node, or -1. `language` is one for all tokens, or one for each."""
        keys = word_keys(tokens, lengths, language)
        nearest = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[nearest] == keys, self.nodes[nearest], -1)

    def language_of(self, nodes: Integers) -> Integers:
        return self.first_node.searchsorted(nodes, side="right") - 1

    def neighbours(self, nodes: Integers) -> tuple[Integers, Integers]:
        """List all translations of these words, as indices into `nodes` and translations' nodes.

        One word's translations come by language, then by falling frequency.
        """
        word_count = self.first_node[-1]
        starts = self.edges.searchsorted(nodes * word_count)
        counts = self.edges.searchsorted((nodes + 1) * word_count) - starts
        indices = np.repeat(np.arange(len(nodes)), counts)
        return indices, self.edges[spans(starts, counts)] % word_count

    def pick(
        self,
        nodes: Integers,
        draws: NDArray[np.float64],
        first: Integers | int,
        after: Integers | int,
    ) -> Integers:
        """Choose for each word one of its translations among the nodes [first, after), or -1.

        `draws` has a uniform number in [0, 1) for each word.
        """
        word_count = self.first_node[-1]
        starts = self.edges.searchsorted(nodes * word_count + first)
        counts = self.edges.searchsorted(nodes * word_count + after) - starts
        chosen_edges = starts + (draws * counts).astype(np.int64)
        translations = self.edges[chosen_edges.clip(max=len(self.edges) - 1)] % word_count
        return np.where(counts > 0, translations, -1)

    def translate(self, nodes: Integers, random: np.random.Generator) -> Integers:
        """Choose for each word one of its translations into any language, or -1."""
        return self.pick(nodes, random.random(len(nodes)), 0, self.first_node[-1])


class _Word(NamedTuple):
    language: str
    lower_case: str


_Spelling = tuple[int, ...]
"""A word's subword ids."""
_Link = tuple[_Word, _Word]


def _count_spellings(
    paths: list[Path], vocabulary: Vocabulary, language: str
) -> Counter[_Spelling]:
    words = Words(vocabulary)
    counts = Counter[_Spelling]()
    for path in paths:
        for lines in chunks(islice(stored_lines(path), LINES_READ), CHUNK_LINES):
            ids = list(chain.from_iterable(vocabulary.encode(line, language) for line in lines))
            starts, lengths = words.find(np.array(ids))
            bounds = zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
            counts.update(tuple(ids[start:end]) for start, end in bounds)
    return counts


def _spellings_by_word(
    paths: list[Path], vocabulary: Vocabulary, language: str
) -> dict[_Word, list[_Spelling]]:
    """Return a text's words. Both the words and each word's spellings come commonest first."""
    spellings: dict[_Word, list[_Spelling]] = defaultdict(list)
    for spelling, _ in _count_spellings(paths, vocabulary, language).most_common():
        text = vocabulary.decode(spelling, language)
        if not any(map(is_letter, text)):
            continue
        # What follows a hyphen or an apostrophe is no word of its own: alone it has other ids.
        if vocabulary.encode(text, language) == [*spelling, EOS]:
            spellings[_Word(language, text.lower())].append(spelling)
    return dict(spellings)


def _usable_links(pair: str, path: Path, spellings: Mapping[_Word, list[_Spelling]]) -> set[_Link]:
    """Return the entries of a dictionary of which the training text has both words."""
    source, target = sides(pair)
    links = set()
    for source_text, target_text in word_pairs(path):
        word = _Word(source, source_text.lower())
        translation = _Word(target, target_text.lower())
        if word in spellings and translation in spellings:
            links.add((word, translation))
    if not links:
        raise PbdmtError(
            f"no entry of the dictionary {pair} has both words in the training text. "
            f"Its lines must give a word in {source}, then one in {target}."
        )
    return links


def _graph_arrays(
    languages: list[str], spellings: Mapping[_Word, list[_Spelling]], links: set[_Link]
) -> dict[str, NDArray[Any]]:
    """Return the fields of a `Lexicon`. `spellings` gives the order of the words."""
    linked = set(chain.from_iterable(links))
    words = [word for word in spellings if word in linked]
    node_of = {word: node for node, word in enumerate(words)}
    words_in_language = Counter(word.language for word in words)

    every_spelling = []
    node_of_spelling = []
    language_of_spelling = []
    for word in words:
        for spelling in spellings[word]:
            every_spelling.append(spelling)
            node_of_spelling.append(node_of[word])
            language_of_spelling.append(languages.index(word.language))
    lengths = np.array([len(spelling) for spelling in every_spelling])
    tokens = np.array(list(chain.from_iterable(every_spelling)))
    keys = word_keys(tokens, lengths, np.repeat(language_of_spelling, lengths))

    commonest = [spellings[word][0] for word in words]
    left, right = np.array([(node_of[word], node_of[other]) for word, other in links]).T
    both_ways = np.concatenate([left * len(words) + right, right * len(words) + left])
    return {
        "keys": np.sort(keys),
        "nodes": np.array(node_of_spelling)[keys.argsort()],
        "first_node": np.cumsum([0, *(words_in_language[language] for language in languages)]),
        "tokens": np.array(list(chain.from_iterable(commonest))),
        "offsets": np.cumsum([0, *map(len, commonest)]),
        "edges": np.unique(both_ways),
    }


def build_lexicon(spec: LexiconSpec, inputs: Inputs, out: Path) -> None:
    vocabulary = Vocabulary.load(inputs[spec.vocabulary])
    languages = sorted({language for pair in spec.dictionaries for language in sides(pair)})
    all_paths = [path for text in spec.texts for path in text_files(inputs[text])]
    spellings: dict[_Word, list[_Spelling]] = {}
    for language in languages:
        paths = [path for path in all_paths if path.stem == language]
        spellings |= _spellings_by_word(paths, vocabulary, language)

    links = set[_Link]()
    usable_entries = {}
    for pair, name in sorted(spec.dictionaries.items()):
        usable = _usable_links(pair, inputs[name] / FILE, spellings)
        usable_entries[pair] = len(usable)
        links |= usable

    (out / "lexicon.safetensors").write_bytes(save(_graph_arrays(languages, spellings, links)))
    write_json(out / "lexicon.json", {"languages": languages, "vocabulary": vocabulary.hash})
    write_json(out / "counts.json", usable_entries)
