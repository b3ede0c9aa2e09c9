"""A study's dictionaries as one graph, whose nodes are the words of its training text.

Everything is in subword ids, so a batch is switched without going back to text. Dictionaries are
in lower case: a word is found in any case that the text has, and written in its commonest.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from pbdmt.corpus.dictionary import FILE, word_pairs
from pbdmt.corpus.text import chunks, is_letter, stored_lines, text_files
from pbdmt.corpus.token_store import Integers, spans
from pbdmt.corpus.vocabulary import EOS, Vocabulary
from pbdmt.errors import PbdmtError
from pbdmt.files import Inputs, read_json, write_json
from pbdmt.study.base import sides
from pbdmt.study.specs import LexiconSpec

LINES_READ = 300_000
"""From each text. A word that is not in these lines is neither replaced nor written."""

_Word = tuple[int, ...]


class Words:
    """Finds whole words in subword ids. Punctuation, digits and end marks stand alone."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        segmenter, pieces = vocabulary.segmenter, vocabulary.tokens
        self._segmenter, self._pieces = segmenter, pieces
        alone = np.array([bool(p.strip("▁")) and not any(map(is_letter, p)) for p in pieces])
        alone[[EOS, *vocabulary.reserved]] = True
        self._opens = alone | np.array([segmenter.opens_word(piece) for piece in pieces])
        self._closes = alone | np.array([segmenter.closes_word(piece) for piece in pieces])

    def spaced(self, left: int, right: int) -> bool:
        """A space lies between these two tokens."""
        return self._segmenter.closes_word(self._pieces[left]) or self._segmenter.opens_word(
            self._pieces[right]
        )

    def find(self, tokens: Integers) -> tuple[Integers, Integers]:
        """The start and the length of each word."""
        starts = np.flatnonzero(np.r_[True, self._opens[tokens[1:]] | self._closes[tokens[:-1]]])
        return starts, np.diff(starts, append=len(tokens))


def word_keys(tokens: Integers, lengths: Integers, language: Integers | int) -> NDArray[np.uint64]:
    """A 64-bit hash of each word and its language. The words lie end to end in `tokens`."""
    starts = lengths.cumsum() - lengths
    place = np.arange(len(tokens)) - np.repeat(starts, lengths)
    mixed = (tokens + 1 + (place << 32) + (np.asarray(language) << 48)).astype(np.uint64)
    for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(factor)
    return np.add.reduceat(mixed, starts)


@dataclass(frozen=True)
class Lexicon:
    languages: list[str]
    keys: NDArray[np.uint64]
    """The sorted hashes of all spellings."""
    nodes: Integers
    """The word of each spelling. Words are numbered by language, then by falling frequency."""
    first_node: Integers
    """Where each language's numbers start. [languages + 1]"""
    tokens: Integers
    offsets: Integers
    """Where each word's commonest spelling lies in `tokens`."""
    edges: Integers
    """Sorted: a word's number times the count of words, plus its translation's number."""

    @classmethod
    def load(cls, folder: Path, vocabulary: Vocabulary) -> "Lexicon":
        header = read_json(folder / "lexicon.json")
        vocabulary.require(header["vocabulary"], folder)
        return cls(header["languages"], **load_file(folder / "lexicon.safetensors"))

    def look_up(self, tokens: Integers, lengths: Integers, language: Integers | int) -> Integers:
        """Each word's number, or -1. `language` is one for all, or each token's."""
        keys = word_keys(tokens, lengths, language)
        places = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.nodes[places], -1)

    def language_of(self, nodes: Integers) -> Integers:
        return self.first_node.searchsorted(nodes, side="right") - 1

    def neighbours(self, nodes: Integers) -> tuple[Integers, Integers]:
        """All their translations, by language and falling frequency, and first whose each is."""
        size = self.first_node[-1]
        low, high = (self.edges.searchsorted((nodes + n) * size) for n in (0, 1))
        owners = np.repeat(np.arange(len(nodes)), high - low)
        return owners, self.edges[spans(low, high - low)] % size

    def pick(
        self,
        nodes: Integers,
        draws: NDArray[np.float64],
        first: Integers | int,
        after: Integers | int,
    ) -> Integers:
        """By uniform draws, one of each word's translations in a range of numbers; else -1."""
        size = self.first_node[-1]
        low, high = (self.edges.searchsorted(nodes * size + bound) for bound in (first, after))
        chosen = low + (draws * (high - low)).astype(np.int64)
        return np.where(high > low, self.edges[chosen.clip(max=len(self.edges) - 1)] % size, -1)

    def translate(self, nodes: Integers, random: np.random.Generator) -> Integers:
        """One of each word's translations into any language; else -1."""
        return self.pick(nodes, random.random(len(nodes)), 0, self.first_node[-1])


def _spellings(paths: list[Path], vocabulary: Vocabulary, language: str) -> dict[str, list[_Word]]:
    """By lower-case form. Forms, and each form's spellings, come commonest first."""
    words, counts = Words(vocabulary), Counter[_Word]()
    for path in paths:
        for chunk in chunks(islice(stored_lines(path), LINES_READ), 10_000):
            ids = [i for line in chunk for i in vocabulary.encode(line, language)]
            starts, lengths = (found.tolist() for found in words.find(np.array(ids)))
            counts.update(tuple(ids[s : s + n]) for s, n in zip(starts, lengths, strict=True))
    forms: dict[str, list[_Word]] = defaultdict(list)
    for word, _ in counts.most_common():
        text = vocabulary.decode(word, language)
        # What follows a hyphen or an apostrophe is no word of its own, and is spelt differently.
        if any(map(is_letter, text)) and vocabulary.encode(text, language) == [*word, EOS]:
            forms[text.lower()].append(word)
    return dict(forms)


def build_lexicon(spec: LexiconSpec, inputs: Inputs, out: Path) -> None:
    vocabulary = Vocabulary.load(inputs[spec.vocabulary])
    languages = sorted({code for pair in spec.dictionaries for code in sides(pair)})
    paths = [path for text in spec.texts for path in text_files(inputs[text])]
    forms = {c: _spellings([p for p in paths if p.stem == c], vocabulary, c) for c in languages}
    links, counts = set[tuple[tuple[str, str], tuple[str, str]]](), {}
    for pair, name in sorted(spec.dictionaries.items()):
        a, b = sides(pair)
        entries = {(x.lower(), y.lower()) for x, y in word_pairs(inputs[name] / FILE)}
        usable = {((a, x), (b, y)) for x, y in entries if x in forms[a] and y in forms[b]}
        if not usable:
            raise PbdmtError(
                f"no entry of the dictionary {pair} has both words in the training text. "
                f"Its lines must give a word in {a}, then one in {b}."
            )
        links |= usable
        counts[pair] = len(usable)
    linked = {word for link in links for word in link}
    words = [(c, form) for c in languages for form in forms[c] if (c, form) in linked]
    number = {word: n for n, word in enumerate(words)}
    spellings = [(number[c, f], languages.index(c), ids) for c, f in words for ids in forms[c][f]]
    keys = word_keys(
        np.array([i for *_, ids in spellings for i in ids]),
        np.array([len(ids) for *_, ids in spellings]),
        np.array([language for _, language, ids in spellings for _ in ids]),
    )
    ends = np.array([[number[word] for word in link] for link in links])
    sizes = Counter(code for code, _ in words)
    arrays = {
        "keys": np.sort(keys),
        "nodes": np.array([node for node, *_ in spellings])[keys.argsort()],
        "first_node": np.cumsum([0, *(sizes[code] for code in languages)]),
        "tokens": np.array([i for c, f in words for i in forms[c][f][0]]),
        "offsets": np.cumsum([0, *(len(forms[c][f][0]) for c, f in words)]),
        "edges": np.unique(ends * len(words) + ends[:, ::-1]),
    }
    (out / "lexicon.safetensors").write_bytes(save(arrays))
    write_json(out / "lexicon.json", {"languages": languages, "vocabulary": vocabulary.hash})
    write_json(out / "counts.json", counts)
