"""The spec that counts how many of a table's test lines are in its training text."""

from collections.abc import Iterable, Mapping

from pbdmt.experiments.named_specs import Specs
from pbdmt.study.base import Ref
from pbdmt.study.specs.text import CleanSpec, CorpusSpec, JoinedTextSpec, OverlapSpec


def _is_worth_searching(text: Ref, test_sets: Iterable[Ref]) -> bool:
    """Sharded text is too large to search for sentences that its cleaning has just removed."""
    text_spec = text.spec
    if not isinstance(text_spec, JoinedTextSpec):
        return True
    cleaning = text_spec.shards[0].spec  # all shards are cleaned alike
    assert isinstance(cleaning, CleanSpec)
    for test_set in test_sets:
        corpus = test_set.spec
        assert isinstance(corpus, CorpusSpec)
        shares_a_language = any(language in corpus.files for language in cleaning.languages)
        if shares_a_language and test_set not in cleaning.held_out:
            return True
    return False


def overlap_count(
    specs: Specs, table: str, training_texts: Iterable[Ref], test_sets: Mapping[str, Ref]
) -> Ref:
    """Count each test set's lines in the training texts. `test_sets` has the labels to report."""
    searched = tuple(
        text
        for text in dict.fromkeys(training_texts)
        if _is_worth_searching(text, test_sets.values())
    )
    return specs.add(f"{table}.overlap", OverlapSpec(texts=searched, test_sets=dict(test_sets)))
