"""Random text, dictionaries and teachers, on which a model can be timed before it has any data."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from pbdmt.corpus.dictionaries.lexicon import word_keys
from pbdmt.corpus.subwords.segmenters import Spaces
from pbdmt.corpus.subwords.vocabulary import BLANK, EOS, MASK, SPECIALS, Vocabulary, language_token
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import write_json
from pbdmt.study.base import inputs_in
from pbdmt.study.specs.base import SENTENCE_TOKENS
from pbdmt.study.specs.costs import entries
from pbdmt.study.specs.models import ModelSpec
from pbdmt.training.trainer import initial_model

SENTENCES = 20_000
"""The number of sentences in each language."""
SHORTEST = 2


def _write_text(
    folder: Path, vocabulary: Vocabulary, languages: Sequence[str], longest: int
) -> None:
    """Words follow Zipf's law, and a sentence's length is about that of its translations."""
    random = np.random.default_rng(0)
    typical_lengths = random.gamma(shape=4, scale=SENTENCE_TOKENS / 4, size=SENTENCES)
    sides = {}
    for code in languages:
        lengths = typical_lengths * random.uniform(0.9, 1.1, SENTENCES)
        ends = lengths.clip(SHORTEST, longest).astype("<i8").cumsum()
        # Where a rank's logarithm is uniform, its probability goes as 1 / rank.
        ranks = len(vocabulary.text_ids) ** random.random(ends[-1])
        tokens = vocabulary.text_ids[ranks.astype(int) - 1].astype("<u4")
        tokens[ends - 1] = EOS
        tokens.tofile(folder / f"{code}.tokens")
        np.r_[0, ends].tofile(folder / f"{code}.offsets")
        sides[code] = {"type": "<u4", "vocabulary": vocabulary.hash, "tokens": len(tokens)}
    write_json(folder / "tokens.json", {"languages": sides})


def _write_lexicon(folder: Path, vocabulary: Vocabulary, languages: Sequence[str]) -> None:
    """The commoner half of the tokens are words of each language, linked through the first."""
    words = vocabulary.text_ids[: len(vocabulary.text_ids) // 2]
    # The graph has a node for each word of each language, and every word is one token.
    tokens = np.tile(words, len(languages))
    nodes = np.arange(len(tokens))
    language_of_node, word_of_node = np.divmod(nodes, len(words))
    keys = word_keys(tokens, np.ones_like(tokens), language_of_node)
    is_foreign = language_of_node > 0
    foreign = nodes[is_foreign]
    first = word_of_node[is_foreign]
    # The edge from node a to node b is stored as a * nodes + b.
    edges = np.concatenate([foreign * len(nodes) + first, first * len(nodes) + foreign])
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


def _for_random_text(model: ModelSpec) -> ModelSpec:
    """Leave out what only real data can give: parents, caches, public teachers and subwords."""
    objectives = {
        name: objective
        for name, objective in model.objectives.items()
        if all(isinstance(teacher.spec, ModelSpec) for teacher in inputs_in(objective))
    }
    model = model.with_changes(objectives=objectives, initialise=(), trials=())
    return model.with_changes(training=model.training.with_changes(subword_dropout=0.0))


def with_random_inputs(
    model: ModelSpec, folder: Path, size: int | None = None
) -> tuple[ModelSpec, Inputs]:
    """Write all inputs under a folder, and return them with the model as it can run on them.

    The vocabulary has this `size`, or else the one that the study expects.
    """
    model = _for_random_text(model)
    teachers = {
        teacher: _for_random_text(teacher.spec_as(ModelSpec, "model"))
        for teacher in inputs_in(model.objectives)
    }
    specs = [model, *teachers.values()]
    languages = sorted({language for spec in specs for language in spec.languages})
    reserved = [*SPECIALS, MASK, BLANK, *map(language_token, languages)]
    size = size or entries(model.vocabularies["target"])
    words = (f"w{number}" for number in range(size - len(reserved)))
    vocabulary = Vocabulary([*reserved, *words], Spaces())
    vocabulary.save(folder)
    # A teacher reads both sides of a pair, with their tags.
    longest = min(spec.network.max_positions for spec in specs) - 2
    _write_text(folder, vocabulary, languages, longest)
    _write_lexicon(folder, vocabulary, languages)

    inputs: dict[str, Path] = {source: folder for spec in specs for source in inputs_in(spec)}
    for number, (name, teacher) in enumerate(teachers.items()):
        inputs[name] = folder / f"teacher-{number}"
        inputs[name].mkdir()
        initial_model(teacher, inputs).save(inputs[name])
        write_json(inputs[name] / "metrics.json", {"dev": {"bleu": 0.0}})
    return model, inputs
