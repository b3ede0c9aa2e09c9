"""Random text in the shape of the paper's: its 88 datasets, their languages, and dictionaries."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from pbdmt.corpus.dictionaries.lexicon import word_keys
from pbdmt.corpus.subwords.segmenters import Spaces
from pbdmt.corpus.subwords.vocabulary import EOS, MASK, SPECIALS, Vocabulary
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import write_json
from pbdmt.study.base import inputs_in
from pbdmt.study.specs.base import SENTENCE_TOKENS
from pbdmt.study.specs.models import ModelSpec

SENTENCES = 20_000
"""The number of sentences in each language."""
SHORTEST = 2
LONGEST = 250


def _write_text(folder: Path, vocabulary: Vocabulary, languages: Sequence[str]) -> None:
    """Words follow Zipf's law, and a sentence's length is about that of its translations."""
    random = np.random.default_rng(0)
    typical_lengths = random.gamma(shape=4, scale=SENTENCE_TOKENS / 4, size=SENTENCES)
    sides = {}
    for code in languages:
        lengths = typical_lengths * random.uniform(0.9, 1.1, SENTENCES)
        ends = lengths.clip(SHORTEST, LONGEST).astype("<i8").cumsum()
        # Where a rank's logarithm is uniform, its probability goes as 1 / rank.
        ranks = len(vocabulary.text_ids) ** random.random(ends[-1])
        tokens = vocabulary.text_ids[ranks.astype(int) - 1].astype("<u2")
        tokens[ends - 1] = EOS
        tokens.tofile(folder / f"{code}.tokens")
        np.r_[0, ends].tofile(folder / f"{code}.offsets")
        sides[code] = {"type": "<u2", "vocabulary": vocabulary.hash, "tokens": len(tokens)}
    write_json(folder / "tokens.json", {"languages": sides})


def _write_lexicon(folder: Path, vocabulary: Vocabulary, languages: Sequence[str]) -> None:
    """The commoner half of the tokens are words of each language, linked through English."""
    words = vocabulary.text_ids[: len(vocabulary.text_ids) // 2]
    # The graph has a node for each word of each language, and every word is one token.
    tokens = np.tile(words, len(languages))
    nodes = np.arange(len(tokens))
    language_of_node, word_of_node = np.divmod(nodes, len(words))
    keys = word_keys(tokens, np.ones_like(tokens), language_of_node)
    is_foreign = language_of_node != languages.index("en")
    foreign = nodes[is_foreign]
    english = languages.index("en") * len(words) + word_of_node[is_foreign]
    # The edge from node a to node b is stored as a * nodes + b.
    edges = np.concatenate([foreign * len(nodes) + english, english * len(nodes) + foreign])
    arrays = {
        "keys": np.sort(keys),
        "nodes": keys.argsort(),
        "first_node": len(words) * np.arange(len(languages) + 1),
        "tokens": tokens,
        "offsets": np.arange(len(tokens) + 1),
        "edges": np.sort(edges),
    }
    save_file(arrays, folder / "lexicon.safetensors")
    write_json(folder / "lexicon.json", {"languages": languages, "vocabulary": vocabulary.hash})


def write_random_text(folder: Path, languages: Sequence[str], entries: int) -> None:
    """Write a vocabulary, a token store and a lexicon, in one folder."""
    reserved = [*SPECIALS, MASK, *(f"<lang:{code}>" for code in languages)]
    words = (f"w{number}" for number in range(entries - len(reserved)))
    vocabulary = Vocabulary([*reserved, *words], Spaces())
    vocabulary.save(folder)
    _write_text(folder, vocabulary, languages)
    _write_lexicon(folder, vocabulary, languages)


def all_inputs_from(folder: Path, spec: ModelSpec) -> Inputs:
    """Let one folder serve as every input of the spec."""
    return dict.fromkeys(inputs_in(spec), folder)
