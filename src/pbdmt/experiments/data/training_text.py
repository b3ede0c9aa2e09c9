"""The specs that make training data, and that count the test lines which are in it."""

import math
from collections.abc import Iterable, Mapping, Sequence

from langcodes import Language

from pbdmt.errors import PbdmtError
from pbdmt.experiments.data.corpora import (
    first_in_subwords,
    held_out_texts,
    raw_text,
    stated_lines,
    two_languages,
)
from pbdmt.experiments.named_specs import Specs
from pbdmt.study.base import Ref, sides
from pbdmt.study.specs.text import (
    CleanSpec,
    CorpusSpec,
    JoinedTextSpec,
    MarkedTextSpec,
    OverlapSpec,
)
from pbdmt.study.specs.translations import Hop, TranslatedCorpusSpec
from pbdmt.study.specs.vocabularies import TokensSpec

ALPHABETS_OF_UP_TO_TWO_BYTES = {"Latn", "Cyrl", "Arab", "Hebr", "Armn"}
CJK_SCRIPTS = {"Hans", "Hant", "Jpan", "Kore"}
LANGUAGES_WITH_DOTLESS_I = {"tr", "az", "crh", "gag"}


def _cleaning_revision(language: str) -> int:
    """Revision 2 of cleaning changed what is kept of some languages. The rest keep their keys."""
    tag = Language.get(language.partition("_")[0])
    has_same_lengths = tag.maximize().script in ALPHABETS_OF_UP_TO_TWO_BYTES | CJK_SCRIPTS
    has_same_case_folding = tag.language not in LANGUAGES_WITH_DOTLESS_I
    return 1 if has_same_lengths and has_same_case_folding else 2


def _clean_name(label: str, languages: Sequence[str]) -> str:
    return f"{label}.{'-'.join(sorted(languages))}.clean"


def _clean_spec(
    specs: Specs, texts: Sequence[Ref], languages: Sequence[str], held_out: tuple[Ref, ...] = ()
) -> CleanSpec:
    return CleanSpec(
        corpora=tuple(texts),
        languages=tuple(sorted(languages)),
        held_out=held_out,
        max_characters=specs.study.cleaning.max_characters,
        max_ratio=specs.study.cleaning.max_ratio,
        revision=max(map(_cleaning_revision, languages)),
    )


def _text_to_clean(specs: Specs, name: str, languages: Sequence[str], shards: int) -> Ref:
    """Read a training corpus, or have it translated if the study says that a model makes it."""
    corpus = specs.study.corpora.get(name)
    if corpus is None or corpus.translated is None:
        return raw_text(specs, name, languages, partitions=shards)
    settings = corpus.translated
    source, target = two_languages(settings.direction)
    if {source, target} != set(languages) or shards > 1:
        raise PbdmtError(
            f"{name} serves {settings.direction} and its reverse, beside unsharded text."
        )
    translator = Hop(model=Ref(settings.model), direction=settings.direction)
    sentences = cleaned_text(specs, [settings.text], [source])
    return translated_text(specs, f"{name}.made", translator, sentences, settings.shards)


def cleaned_text(specs: Specs, corpora: Sequence[str], languages: Sequence[str]) -> Ref:
    """Join and filter training corpora, and remove held-out sentences. Large text is sharded."""
    label = corpora[0]
    if len(corpora) > 1:
        label += f"_and_{len(corpora) - 1}_more"
    name = _clean_name(label + specs.mark_of_texts, languages)
    lines = sum(stated_lines(specs.study, corpus, languages) for corpus in corpora)
    shards = max(1, math.ceil(lines / specs.study.cleaning.shard_sentences))
    texts = [_text_to_clean(specs, corpus, languages, shards) for corpus in corpora]
    spec = _clean_spec(specs, texts, languages, held_out_texts(specs, corpora, languages))
    if first_in_subwords(specs.study, corpora):
        spec = spec.with_changes(revision=3)
    if shards == 1:
        text = specs.add(name, spec)
        if (
            specs.study.markers
            and len(languages) == 2
            and not first_in_subwords(specs.study, corpora)
        ):
            return specs.add(f"{name}.marked", MarkedTextSpec(text=text, languages=spec.languages))
        return text
    parts = [specs.add(f"{name}.shard{n}", spec.with_changes(partition=n)) for n in range(shards)]
    return specs.add(name, JoinedTextSpec(shards=tuple(parts)))


def translated_text(
    specs: Specs, label: str, translator: Hop, text: Ref, shards: int, first: int | None = None
) -> Ref:
    """Pair a text's sentences, or its `first` so many, with a model's translations of them."""
    parts = []
    for shard in range(shards):
        translation = TranslatedCorpusSpec(
            hop=translator,
            text=text,
            shard=shard,
            shards=shards,
            decoding=specs.study.decoding,
            first=first,
        )
        parts.append(specs.add(f"{label}.shard{shard}", translation, shared=True))
    languages = sides(translator.direction)
    joined = _clean_spec(specs, parts, languages).with_changes(filtered=False)
    return specs.add(_clean_name(label, languages), joined, shared=True)


def _token_store_name(text: Ref, vocabularies: Mapping[str, Ref], first: int | None) -> str:
    """One text may be encoded with several vocabularies, so the name says which, unless its own."""
    labels = [vocabulary.removesuffix(".vocabulary") for vocabulary in vocabularies.values()]
    label = ".".join(dict.fromkeys(labels))
    name = text if label == text else f"{text}.as.{label}"
    return f"{name}.first{first}.tokens" if first else f"{name}.tokens"


def token_store(
    specs: Specs,
    text: Ref,
    vocabularies: Mapping[str, Ref],
    *,
    tagged: bool = False,
    first: int | None = None,
    writable_in: str | None = None,
) -> Ref:
    """Encode a text, or its `first` so many lines, with a vocabulary for each language."""
    vocabularies = dict(sorted(vocabularies.items()))
    max_tokens = specs.study.cleaning.max_tokens
    if tagged:
        max_tokens -= 1  # leave room for the language tag, which is added when a batch is built
    shards = []
    text_spec = text.spec
    if isinstance(text_spec, JoinedTextSpec) and not first:
        shards = [
            token_store(specs, shard, vocabularies, tagged=tagged, writable_in=writable_in)
            for shard in text_spec.shards
        ]
    spec = TokensSpec(
        text=text,
        vocabularies=vocabularies,
        max_tokens=max_tokens,
        first=first,
        writable_in=writable_in,
        shards=tuple(shards),
    )
    return specs.add(_token_store_name(text, vocabularies, first), spec)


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
