"""The multilingual data: many pairs, monolingual text and dictionaries, under one vocabulary."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain

from pbdmt.corpus.demo.languages import INVENTED
from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.experiments.data.corpora import columns_of, first_in_subwords, raw_text, two_languages
from pbdmt.experiments.data.files import text_in_file, whole_file
from pbdmt.experiments.data.training_text import cleaned_text, overlap_count, token_store
from pbdmt.experiments.named_specs import Specs
from pbdmt.study.base import Ref, reverse, sides
from pbdmt.study.settings.corpora import File
from pbdmt.study.settings.study import ReleasedVocabulary
from pbdmt.study.specs.dictionaries import DictionarySpec, InducedDictionarySpec, LexiconSpec
from pbdmt.study.specs.models import Dataset, Switching
from pbdmt.study.specs.text import Binarised
from pbdmt.study.specs.vocabularies import ReleasedVocabularySpec, VocabularySpec
from pbdmt.study.tables import Column


def _languages_of(pairs: Iterable[str]) -> set[str]:
    return set(chain.from_iterable(map(sides, pairs)))


def _in_both_directions(texts: Mapping[str, Ref], key: str) -> dict[str, Ref]:
    by_direction = {}
    for pair, text in texts.items():
        if reverse(pair) in texts:
            raise PbdmtError(f"{key} has {pair} and its reverse. One entry serves both directions.")
        by_direction[pair] = text
        by_direction[reverse(pair)] = text
    return by_direction


class MultilingualData:
    """The corpora of a study's `multilingual` section.

    `parallel` and `dev` have the texts by direction, and `monolingual` has them by language.
    """

    def __init__(self, specs: Specs) -> None:
        settings = specs.study.multilingual
        if settings is None:
            raise PbdmtError("this table needs multilingual data: add `multilingual` to the study.")
        self.specs = specs
        self.settings = settings
        self._datasets: dict[tuple[str, ...], Dataset] = {}
        with at("multilingual"):
            pairs = {
                pair: cleaned_text(specs, corpora, two_languages(pair))
                for pair, corpora in settings.parallel.items()
            }
            self.parallel = _in_both_directions(pairs, "parallel")
            self.monolingual = {
                language: cleaned_text(specs, corpora, [language])
                for language, corpora in settings.monolingual.items()
            }
            untrained = set(settings.dev) - set(self.parallel)
            if untrained:
                raise unknown("pair under dev", min(untrained), self.parallel)
            dev = {pair: raw_text(specs, name, sides(pair)) for pair, name in settings.dev.items()}
            self.dev = _in_both_directions(dev, "dev")
        self.training_texts = (*pairs.values(), *self.monolingual.values())
        self.languages = tuple(sorted({*_languages_of(pairs), *self.monolingual}))
        self.vocabulary = self._vocabulary()

    def _vocabulary(self) -> Ref:
        settings = self.settings
        if settings.released_vocabulary:
            return self.released_vocabulary("multilingual", settings.released_vocabulary)
        for corpora in (*settings.parallel.values(), *settings.monolingual.values()):
            self._check_encodable(corpora)
        subwords = dict(settings.vocabulary or self.specs.study.vocabulary)
        spec = VocabularySpec(texts=self.training_texts, languages=self.languages, **subwords)
        return self.specs.add("multilingual.vocabulary", spec)

    def released_vocabulary(self, label: str, files: ReleasedVocabulary) -> Ref:
        spec = ReleasedVocabularySpec(
            dictionary=whole_file(self.specs, files.dictionary),
            codes=whole_file(self.specs, files.codes),
            languages=self.languages,
        )
        return self.specs.add(f"{label}.vocabulary", spec)

    def _check_encodable(self, corpora: Iterable[str]) -> None:
        released = first_in_subwords(self.specs.study, corpora)
        if released and not self.settings.released_vocabulary:
            raise PbdmtError(
                f"{released} is in subwords, and needs multilingual.released_vocabulary."
            )

    def known_languages(self, direction: str) -> tuple[str, str]:
        """Return a direction's source and target, both of which the vocabulary must cover."""
        languages = two_languages(direction)
        for language in languages:
            if language not in self.languages:
                raise PbdmtError(
                    f"{direction}: {language} has no text under `multilingual`, so the vocabulary "
                    f"lacks it. Its languages are {', '.join(self.languages)}."
                )
        return languages

    def further_text(self, corpora: Sequence[str], languages: Sequence[str]) -> Ref:
        """Clean a table's own training corpora, which the multilingual vocabulary will encode."""
        self._check_encodable(corpora)
        return cleaned_text(self.specs, corpora, languages)

    def _dictionary(self, pair: str, origin: File | str) -> Ref:
        name = f"dictionary.{pair}"
        first, second = self.known_languages(pair)
        if isinstance(origin, File):
            file = text_in_file(self.specs, origin, name)
            if isinstance(file, Binarised):
                raise PbdmtError("this must be a text file of word pairs, not a binarised corpus.")
            return self.specs.add(name, DictionarySpec(pair=pair, file=file))
        if origin == "induced":
            if pair not in self.parallel:
                raise PbdmtError("there are no training pairs to induce it from. Give a file.")
            return self.specs.add(name, InducedDictionarySpec(pair=pair, text=self.parallel[pair]))
        if first != "en" or second not in INVENTED:
            raise PbdmtError(f"the grammar generates those from en to {', '.join(INVENTED)}.")
        return self.specs.add(name, DictionarySpec(pair=pair, file=None))

    @cached_property
    def lexicon(self) -> Ref:
        """All the dictionaries together, from which code-switching draws its words."""
        if not self.settings.dictionaries:
            raise PbdmtError("mRASP and its heirs need `multilingual.dictionaries`; try `induced`.")
        dictionaries = {}
        for pair, origin in self.settings.dictionaries.items():
            with at(f"multilingual.dictionaries.{pair}"):
                dictionaries[pair] = self._dictionary(pair, origin)
        spec = LexiconSpec(
            dictionaries=dictionaries, texts=self.training_texts, vocabulary=self.vocabulary
        )
        return self.specs.add("multilingual.lexicon", spec)

    def dataset(self, text: Ref, languages: Sequence[str]) -> Dataset:
        """Encode a text once, since every child of every parent asks for all of them."""
        if (text, *languages) not in self._datasets:
            vocabularies = dict.fromkeys(languages, self.vocabulary)
            tokens = token_store(self.specs, text, vocabularies, tagged=True)
            self._datasets[text, *languages] = Dataset(tokens=tokens, languages=tuple(languages))
        return self._datasets[text, *languages]

    def dev_set(self, text: Ref, direction: str) -> Dataset:
        """Make a dataset that also names its raw text, which development BLEU needs."""
        return self.dataset(text, sides(direction)).with_changes(text=text)

    def dev_sets(self) -> tuple[Dataset, ...]:
        return tuple(self.dev_set(text, direction) for direction, text in self.dev.items())

    def pairs(self) -> tuple[Dataset, ...]:
        """Return the parallel text, as one dataset for each direction."""
        return tuple(
            self.dataset(text, sides(direction)) for direction, text in self.parallel.items()
        )

    def switched_pairs(self) -> tuple[Dataset, ...]:
        """Return the parallel text with mRASP's random aligned substitution (RAS) of source words.

        As in mRASP, only the dictionaries' first languages are switched: English, with MUSE.
        """
        switching = Switching(lexicon=self.lexicon, **dict(self.settings.parallel_substitution))
        switched_languages = {sides(pair)[0] for pair in self.settings.dictionaries}
        datasets = []
        for dataset in self.pairs():
            source, _ = dataset.languages
            if source in switched_languages:
                dataset = dataset.with_changes(switching=switching)
            datasets.append(dataset)
        return tuple(datasets)

    def sentences(self) -> tuple[Dataset, ...]:
        """Return the monolingual text, as one dataset for each language."""
        return tuple(self.dataset(text, [language]) for language, text in self.monolingual.items())

    def switched_sentences(self) -> tuple[Dataset, ...]:
        """Return the monolingual text as pairs: a code-switched sentence, and the real one.

        Such a source keeps its tag, and every word that the dictionaries lack. A language without
        pairs has no other examples, so the model would learn to copy where it should translate.
        """
        usual = Switching(lexicon=self.lexicon, **dict(self.settings.monolingual_substitution))
        word_by_word = usual.with_changes(
            one_language=True, depth=1, retag=True, scramble_rest=True
        )
        unpaired = _languages_of(self.settings.dictionaries) - _languages_of(self.parallel)
        datasets = []
        for language, text in self.monolingual.items():
            is_word_by_word = self.settings.word_by_word and language in unpaired
            switching = word_by_word if is_word_by_word else usual
            datasets.append(
                self.dataset(text, [language, language]).with_changes(switching=switching)
            )
        return tuple(datasets)

    def columns(self, test_sets: Mapping[str, Sequence[str]]) -> dict[Column, Ref]:
        for direction in test_sets:
            self.known_languages(direction)
        return columns_of(self.specs, test_sets)

    def language_samples(self, columns: Mapping[Column, Ref]) -> tuple[Ref, ...]:
        """Return the corpora from which the off-target classifier learns each language's look."""
        return tuple(dict.fromkeys([*self.dev.values(), *columns.values()]))

    def overlap(
        self, table: str, columns: Mapping[Column, Ref], further_texts: Iterable[Ref] = ()
    ) -> Ref:
        """Count test lines in the multilingual text, and in the table's own training text."""
        test_sets = {str(corpus): corpus for corpus in columns.values()}
        return overlap_count(self.specs, table, [*self.training_texts, *further_texts], test_sets)
