"""Teaching a model to copy: further pairs with markers in place of numbers, names and words.

    Ana has 47 books.   Ana are 47 de cărți.   ->   ② has ⑤ books.   ② are ⑤ de cărți.

A small text shows each number and name too seldom for a model to learn that they are all copied.
It does learn that of a few markers. In translating, a marker then carries anything across.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple

from pbdmt.corpus.dictionaries.word_alignment import likely_translations
from pbdmt.corpus.text import Row, stored_rows, text_file, write_aligned
from pbdmt.corpus.words import MARKERS, NUMBER, WORD, WORDS_FILE, Words, script_of
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import write_json
from pbdmt.study.specs.text import MarkedTextSpec

FEWEST_MARKED = 600
"""So many marked pairs teach the markers, if that is within these shares of the real pairs."""
LEAST_SHARE = 0.03
MOST_SHARE = 0.25
TOO_FEW = 100
"""A model would not learn them from so few pairs, and does better without."""
RARE = 20
"""A model learns a name or a word by itself if it occurs more often than this."""
SHORTEST_WORD = 4
WORD_WEIGHT = 0.1
"""A pair of words is marked this much less readily than a name. It teaches a term's place."""
NOUNS_A_NAME = 4
PAIRS_ALIGNED = 30_000


class _Side:
    """Counts of one language's words."""

    def __init__(self) -> None:
        self.all = Counter[str]()
        self.inside = Counter[str]()
        self.copied = Counter[str]()
        self.before_capitals = Counter[tuple[str, str]]()
        self.lengths = Counter[int]()
        self.scripts = Counter[str]()

    def add(self, line: str, words: Sequence[str], other_side: Iterable[str]) -> None:
        self.all.update(map(str.lower, words))
        self.copied.update(
            word for word in set(words).intersection(other_side) if word[0].isupper()
        )
        self.before_capitals.update((a.lower(), b) for a, b in pairwise(words) if b[0].isupper())
        self.lengths[len(line)] += 1
        self.scripts.update(map(script_of, islice(filter(str.isalpha, line[::-1]), 1)))
        for word in WORD.finditer(line):
            before = line[max(0, word.start() - 2) : word.start()]
            if before[:1].isalnum() or before[:1] == ",":  # so it does not start a sentence
                self.inside[word[0]] += 1

    def is_name(self, word: str) -> bool:
        return len(word) > 1 and 2 * self.copied[word] >= self.all[word.lower()] > 0

    def _before_nouns(self) -> frozenset[str]:
        nouns, names = Counter[str](), Counter[str]()
        for (before, word), count in self.before_capitals.items():
            (names if self.is_name(word) else nouns)[before] += count
        return frozenset(word for word in nouns if nouns[word] > NOUNS_A_NAME * names[word] + 1)

    def words(self) -> Words:
        usual = {word: word for word in self.all}
        usual |= {word.lower(): word for word in self.copied if self.is_name(word)}
        usual |= {word.lower(): word for word, _ in reversed(self.inside.most_common())}
        names = [form for form in usual.values() if self.is_name(form)]
        lengths = sorted(self.lengths.elements())
        return Words(
            usual=usual,
            rare_names=frozenset(name for name in names if self.all[name.lower()] <= RARE),
            before_nouns=self._before_nouns(),
            new_share=sum(count == 1 for count in self.all.values()) / max(1, self.all.total()),
            longest=lengths[len(lengths) * 199 // 200],
            script=self.scripts.most_common(1)[0][0] if self.scripts else "",
        )


class _Link(NamedTuple):
    """Two parts of a pair that translate each other."""

    spans: tuple[tuple[int, int], ...]
    weight: float
    """How much there is to learn from marking it."""


def _lone_items(line: str) -> dict[str, tuple[int, int]]:
    """The places of the words and numbers that a line has just once."""
    places = defaultdict(list)
    for item in (*WORD.finditer(line), *NUMBER.finditer(line)):
        places[item[0]].append(item.span())
    return {text: spans[0] for text, spans in places.items() if len(spans) == 1}


def _links(row: Row, first: _Side, translations: dict[str, list[str]]) -> Iterator[_Link]:
    left, right = map(_lone_items, row)
    right_in_lower_case = {text.lower(): text for text in right}
    for text, span in left.items():
        count = first.all[text.lower()]
        if text[0].isdigit() or first.is_name(text):
            others, weight = [text], min(1.0, RARE / max(1, count))
        elif len(text) >= SHORTEST_WORD and count <= 2 * RARE:
            others = [
                right_in_lower_case.get(word, "") for word in translations.get(text.lower(), ())
            ]
            weight = WORD_WEIGHT
        else:
            continue
        other = next((other for other in others if other in right), None)
        if other:
            yield _Link((span, right.pop(other)), weight)


def _marked(row: Row, links: Sequence[_Link], random: Random) -> list[str]:
    """Mark one link by its weight, and each of the others with an even chance or more."""
    (surely,) = random.choices(links, [link.weight for link in links])
    chosen = [link for link in links if link is surely or random.random() < max(0.5, link.weight)]
    markers = list(zip(random.sample(MARKERS, len(MARKERS)), chosen, strict=False))
    lines = []
    for side, line in enumerate(row):
        from_the_end = sorted(
            ((link.spans[side], marker) for marker, link in markers), reverse=True
        )
        for (start, end), marker in from_the_end:
            line = line[:start] + marker + line[end:]
        lines.append(line)
    return lines


def mark_text(spec: MarkedTextSpec, inputs: Inputs, out: Path) -> None:
    def rows() -> Iterator[Row]:
        return stored_rows(inputs[spec.text], spec.languages)

    first, second = _Side(), _Side()
    for row in rows():
        left, right = map(WORD.findall, row)
        first.add(row[0], left, right)
        second.add(row[1], right, left)
    pairs = first.lengths.total()
    translations = defaultdict(list)
    for word, translation in likely_translations(islice(rows(), PAIRS_ALIGNED)):
        translations[word].append(translation)

    def weight(links: Sequence[_Link]) -> float:
        return max((link.weight for link in links), default=0)

    sample = [
        weight(list(_links(row, first, translations))) for row in islice(rows(), PAIRS_ALIGNED)
    ]
    wanted_share = min(MOST_SHARE, max(LEAST_SHARE, FEWEST_MARKED / pairs))
    chance_per_weight = wanted_share * len(sample) / (sum(sample) or 1)
    if sum(map(bool, sample)) * pairs / len(sample) < TOO_FEW:
        chance_per_weight = 0
    random = Random(0)

    def with_marked() -> Iterator[Sequence[str]]:
        for row in rows():
            yield row
            links = list(_links(row, first, translations))
            if random.random() < chance_per_weight * weight(links):
                yield _marked(row, links, random)

    written = write_aligned([text_file(out, code) for code in spec.languages], with_marked())
    words = {
        code: [side.words().as_json()]
        for code, side in zip(spec.languages, (first, second), strict=True)
    }
    write_json(out / WORDS_FILE, {"languages": words})
    write_json(out / "counts.json", {"read": pairs, "marked": written - pairs})
