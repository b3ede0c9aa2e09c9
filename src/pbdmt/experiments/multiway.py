"""The multilingual data: many pairs, monolingual text and dictionaries, under one vocabulary."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from pbdmt.corpus.demo.languages import INVENTED
from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.experiments.data import Specs, two_languages
from pbdmt.study.base import Ref, reverse, sides
from pbdmt.study.recipes import Substitution
from pbdmt.study.settings import ReleasedModel, ReleasedVocabulary
from pbdmt.study.sources import File
from pbdmt.study.specs import (
    Binarised,
    Dataset,
    DictionarySpec,
    InducedDictionarySpec,
    LexiconSpec,
    ReleasedModelSpec,
    ReleasedVocabularySpec,
    Switching,
    VocabularySpec,
)
from pbdmt.study.tables import Column


def _both_ways(pairs: Mapping[str, Ref], key: str) -> dict[str, Ref]:
    if twice := [pair for pair in pairs if reverse(pair) in pairs]:
        raise PbdmtError(f"{key} has {twice[0]} and its reverse. One entry serves both directions.")
    return {d: text for pair, text in pairs.items() for d in (pair, reverse(pair))}


class Multiway:
    def __init__(self, specs: Specs) -> None:
        if (settings := specs.study.multilingual) is None:
            raise PbdmtError("this table needs multilingual data: add `multilingual` to the study.")
        self.specs, self.settings = specs, settings
        with at("multilingual"):
            pairs = {p: specs.clean(c, two_languages(p)) for p, c in settings.parallel.items()}
            self.parallel = _both_ways(pairs, "parallel")
            self.monolingual = {
                code: specs.clean(corpora, [code]) for code, corpora in settings.monolingual.items()
            }
            if strange := set(settings.dev) - set(self.parallel):
                raise unknown("pair under dev", min(strange), self.parallel)
            dev = {pair: specs.corpus(name, sides(pair)) for pair, name in settings.dev.items()}
            self.dev = _both_ways(dev, "dev")
        self.texts = (*pairs.values(), *self.monolingual.values())
        self.languages = tuple(sorted({*self.monolingual, *(sides(d)[0] for d in self.parallel)}))
        self.vocabulary = self._vocabulary()

    def _released(self, name: str, files: ReleasedVocabulary) -> Ref:
        dictionary, codes = map(self.specs.whole_file, (files.dictionary, files.codes))
        spec = ReleasedVocabularySpec(dictionary=dictionary, codes=codes, languages=self.languages)
        return self.specs.add(f"{name}.vocabulary", spec)

    def _vocabulary(self) -> Ref:
        settings, specs = self.settings, self.specs
        if settings.released_vocabulary:
            return self._released("multilingual", settings.released_vocabulary)
        self.check_raw(
            [n for names in (settings.parallel | settings.monolingual).values() for n in names]
        )
        subwords = dict(settings.vocabulary or specs.study.vocabulary)
        spec = VocabularySpec(texts=self.texts, languages=self.languages, **subwords)
        return specs.add("multilingual.vocabulary", spec)

    def check_raw(self, corpora: Iterable[str]) -> None:
        released = [name for name in corpora if self.specs.is_released(name)]
        if released and not self.settings.released_vocabulary:
            raise PbdmtError(
                f"{released[0]} is in subwords, and needs multilingual.released_vocabulary."
            )

    def released_model(self, name: str, files: ReleasedModel) -> Ref:
        spec = ReleasedModelSpec(
            checkpoint=self.specs.whole_file(files.checkpoint),
            vocabulary=self._released(name, files),
            directions=tuple(sorted(self.parallel)),
        )
        return self.specs.add(name, spec)

    def known(self, direction: str) -> tuple[str, str]:
        for code in (pair := two_languages(direction)):
            if code not in self.languages:
                raise PbdmtError(
                    f"{direction}: {code} has no text under `multilingual`, so the vocabulary "
                    f"lacks it. Its languages are {', '.join(self.languages)}."
                )
        return pair

    def _dictionary(self, pair: str, origin: File | str) -> Ref:
        name, (first, second) = f"dictionary.{pair}", self.known(pair)
        if origin == "induced":
            if pair not in self.parallel:
                raise PbdmtError("there are no training pairs to induce it from. Give a file.")
            return self.specs.add(name, InducedDictionarySpec(pair=pair, text=self.parallel[pair]))
        if isinstance(origin, str) and (first != "en" or second not in INVENTED):
            raise PbdmtError(f"the grammar generates those from en to {', '.join(INVENTED)}.")
        file = None if isinstance(origin, str) else self.specs.file(name, origin)
        if isinstance(file, Binarised):
            raise PbdmtError("this must be a text file of word pairs, not a binarised corpus.")
        return self.specs.add(name, DictionarySpec(pair=pair, file=file))

    @cached_property
    def lexicon(self) -> Ref:
        if not self.settings.dictionaries:
            raise PbdmtError("mRASP and its heirs need `multilingual.dictionaries`; try `induced`.")
        dictionaries = {}
        for pair, origin in self.settings.dictionaries.items():
            with at(f"multilingual.dictionaries.{pair}"):
                dictionaries[pair] = self._dictionary(pair, origin)
        spec = LexiconSpec(dictionaries=dictionaries, texts=self.texts, vocabulary=self.vocabulary)
        return self.specs.add("multilingual.lexicon", spec)

    def dataset(
        self, text: Ref, languages: Sequence[str], noise: Substitution | None = None
    ) -> Dataset:
        return Dataset(
            tokens=self.specs.tokens(text, dict.fromkeys(languages, self.vocabulary), tagged=True),
            languages=tuple(languages),
            switching=Switching(lexicon=self.lexicon, **dict(noise)) if noise else None,
        )

    def development(self, text: Ref, direction: str) -> Dataset:
        return self.dataset(text, sides(direction)).model_copy(update={"text": text})

    def pairs(self, *, switched: bool) -> tuple[Dataset, ...]:
        """As in mRASP, only the dictionaries' first languages are switched: English, with MUSE."""
        firsts = {sides(pair)[0] for pair in self.settings.dictionaries}
        noise = self.settings.parallel_substitution if switched and self.lexicon else None
        return tuple(
            self.dataset(text, sides(d), noise if sides(d)[0] in firsts else None)
            for d, text in self.parallel.items()
        )

    def sentences(self) -> tuple[Dataset, ...]:
        return tuple(self.dataset(text, [code]) for code, text in self.monolingual.items())

    def reconstructions(self) -> tuple[Dataset, ...]:
        """Monolingual text as pairs of a code-switched sentence and the sentence itself."""
        noise = self.settings.monolingual_substitution
        return tuple(self.dataset(text, [c, c], noise) for c, text in self.monolingual.items())

    def dev_sets(self) -> tuple[Dataset, ...]:
        return tuple(self.development(text, direction) for direction, text in self.dev.items())

    def columns(self, test: Mapping[str, Sequence[str]]) -> dict[Column, Ref]:
        return {
            Column(name, direction): self.specs.corpus(name, self.known(direction))
            for direction, names in test.items()
            for name in names
        }

    def overlap(self, table: str, columns: Mapping[Column, Ref], own: Iterable[Ref] = ()) -> Ref:
        """With the multilingual text, and a table's `own` training text."""
        tests = {str(corpus): corpus for corpus in columns.values()}
        return self.specs.overlap(table, [*self.texts, *own], tests)
