"""The data of bilingual models: one direction, under one vocabulary for both languages."""

from dataclasses import dataclass

from pbdmt.errors import PbdmtError
from pbdmt.experiments.data.corpora import columns_of, first_in_subwords, raw_text, two_languages
from pbdmt.experiments.data.training_text import cleaned_text, overlap_count, token_store
from pbdmt.experiments.named_specs import Specs
from pbdmt.study.base import Ref
from pbdmt.study.specs.models import Dataset
from pbdmt.study.specs.vocabularies import VocabularySpec
from pbdmt.study.table_settings import BilingualTable
from pbdmt.study.tables import Column


@dataclass(frozen=True)
class Bitext:
    """One direction's data, ready to train and test on."""

    direction: str
    text: Ref
    """The cleaned training pairs, before they are encoded."""
    vocabulary: Ref
    train: Dataset
    dev: Dataset
    columns: dict[Column, Ref]
    overlap: Ref


def bitext(specs: Specs, settings: BilingualTable, table: str) -> Bitext:
    """Prepare a table's corpora, with a joint vocabulary learnt from its training pairs alone."""
    languages = two_languages(settings.direction)
    released = first_in_subwords(specs.study, settings.train)
    if released:
        raise PbdmtError(
            f"{released} is in a release's subwords, so it serves only multilingual tables."
        )
    text = cleaned_text(specs, settings.train, languages)
    dev = raw_text(specs, settings.dev, languages)
    subwords = VocabularySpec(
        texts=(text,), languages=tuple(sorted(languages)), **dict(specs.study.vocabulary)
    )
    vocabulary = specs.add(f"{text}.vocabulary", subwords)
    vocabularies = dict.fromkeys(languages, vocabulary)
    columns = columns_of(specs, {settings.direction: settings.test})
    test_sets = {column.test_set: corpus for column, corpus in columns.items()}
    return Bitext(
        direction=settings.direction,
        text=text,
        vocabulary=vocabulary,
        train=Dataset(tokens=token_store(specs, text, vocabularies), languages=languages),
        dev=Dataset(tokens=token_store(specs, dev, vocabularies), languages=languages, text=dev),
        columns=columns,
        overlap=overlap_count(specs, table, [text], {settings.dev: dev, **test_sets}),
    )
