"""From a corpus's name to the spec that reads it as it was published.

A corpus is either multi-way text, with the same lines in each of its languages, or a collection
of separate texts. Each text of a collection is an entry: a pair, such as `en-de`, or a language.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from pbdmt.corpus.demo.languages import LANGUAGES as DEMO_LANGUAGES
from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.experiments.data.files import text_in_file, text_in_release, text_in_saved_files
from pbdmt.experiments.named_specs import Specs
from pbdmt.study.base import Ref, sides
from pbdmt.study.settings.corpora import Corpus
from pbdmt.study.settings.study import Study
from pbdmt.study.specs.text import AnyText, CorpusSpec
from pbdmt.study.tables import Column


def two_languages(direction: str) -> tuple[str, str]:
    source, target = sides(direction)
    if source == target:
        raise PbdmtError(f"the direction {direction} needs two different languages.")
    return source, target


def _whole_corpus(study: Study, name: str) -> tuple[str, Corpus]:
    """Return the name and settings of the corpus that this one is `part_of`, or else its own."""
    if name not in study.corpora:
        raise unknown("corpus", name, study.corpora)
    if study.corpora[name].translated:
        raise PbdmtError(f"{name} is a model's output, which serves only as training pairs.")
    whole_name = study.corpora[name].part_of or name
    if whole_name not in study.corpora:
        raise unknown("corpus", whole_name, study.corpora)
    whole = study.corpora[whole_name]
    if whole_name != name and (whole.part_of or whole.lines):
        raise PbdmtError(f"{name} is part of {whole_name}, itself a part. Name the whole corpus.")
    return whole_name, whole


def _entry(study: Study, name: str, languages: Sequence[str]) -> str | None:
    """Find the entry that has these languages. Multi-way text has none."""
    _, whole = _whole_corpus(study, name)
    entries = whole.entries
    if not entries:
        return None
    for entry in ("-".join(languages), "-".join(reversed(languages))):
        if entry in entries:
            return entry
    if len(languages) == 1:  # one side of a pair serves as monolingual text
        for entry in entries:
            if languages[0] in entry.split("-"):
                return entry
    raise unknown(f"part of the corpus {name}:", "-".join(languages), entries)


def _text_of_language(specs: Specs, name: str, entry: str | None, language: str) -> AnyText:
    whole_name, whole = _whole_corpus(specs.study, name)
    if entry and whole.release:
        return text_in_release(specs, whole.release, entry)
    if entry:
        file_set = next(file_set for file_set in whole.sets if entry in file_set.covers)
        file = file_set.file(entry, language)
        return text_in_file(specs, file, f"{whole_name}.{entry}.{language}")
    available = whole.languages or DEMO_LANGUAGES
    if language not in available:
        raise unknown("language", language, available)
    if whole.read:
        return text_in_saved_files(specs, whole.read)
    if whole.generated:
        return whole.generated
    return text_in_file(specs, whole.files[language], f"{whole_name}.{language}")


def stated_lines(study: Study, name: str, languages: Sequence[str]) -> int:
    """Return the `sentences` that the study states for a corpus, or else 0."""
    if name not in study.corpora:
        return 0
    stated = study.corpora[name].sentences
    if isinstance(stated, dict):
        return stated.get(_entry(study, name, languages) or "", 0)
    return stated or 0


def _expected_lines(study: Study, name: str, languages: Sequence[str]) -> int:
    """Estimate a corpus's lines before it is read. 0 stands for no estimate."""
    lines = study.corpora[name].lines
    if lines:
        first, last, *step = lines
        return len(range(first, last + 1, *step))
    _, whole = _whole_corpus(study, name)
    if whole.generated:
        return whole.generated.lines
    return stated_lines(study, name, languages)


def first_in_subwords(study: Study, names: Iterable[str]) -> str | None:
    """Find a corpus that comes from a release, and so is already in that release's subwords."""
    for name in names:
        is_model_output = name in study.corpora and study.corpora[name].translated
        if not is_model_output:
            _, whole = _whole_corpus(study, name)
            if whole.release:
                return name
    return None


def raw_text(specs: Specs, name: str, languages: Sequence[str], partitions: int = 1) -> Ref:
    """Read a corpus in just these languages, so that using another elsewhere changes no key."""
    study = specs.study
    entry = _entry(study, name, languages)
    if entry is not None and len(languages) == 2:
        spec_name = f"{name}.{entry}"
    else:
        spec_name = f"{name}.{'-'.join(sorted(languages))}"
    if partitions > 1:
        spec_name += f"_in_{partitions}"
    if spec_name in specs.named:
        return specs.named[spec_name]

    with at(f"corpus {name}"):
        files = {
            language: _text_of_language(specs, name, entry, language)
            for language in sorted(languages)
        }
    _, whole = _whole_corpus(study, name)
    spec = CorpusSpec(
        files=files,
        lines=study.corpora[name].lines,
        partitions=partitions,
        trusted=whole.trust or study.corpora[name].trust,
        evaluated=name in specs.evaluation_corpora,
        corpus=name,
        sentences=_expected_lines(study, name, languages),
    )
    return specs.add(spec_name, spec)


def columns_of(specs: Specs, test_sets: Mapping[str, Sequence[str]]) -> dict[Column, Ref]:
    """Make a column, with the corpus that it is scored on, for each direction's test sets."""
    return {
        Column(name, direction): raw_text(specs, name, two_languages(direction))
        for direction, names in test_sets.items()
        for name in names
    }


def _texts_with_any_of(specs: Specs, name: str, languages: set[str]) -> Iterator[Ref]:
    """Read those texts of a corpus that have any of these languages."""
    _, whole = _whole_corpus(specs.study, name)
    if whole.entries:
        of_own_pair_only = {
            entry for files in whole.sets if not files.held_out_of_all for entry in files.covers
        }
        for entry in whole.entries:
            entry_languages = entry.split("-")
            if entry in of_own_pair_only and languages != set(entry_languages):
                continue
            if languages.intersection(entry_languages):
                yield raw_text(specs, name, entry_languages)
    else:
        in_common = languages.intersection(whole.languages or DEMO_LANGUAGES)
        if in_common:
            yield raw_text(specs, name, sorted(in_common))


def _held_out_corpora(specs: Specs, training_corpora: Iterable[str]) -> set[str]:
    study = specs.study
    evaluated = specs.evaluation_corpora
    if study.held_out is None:
        return evaluated
    # If a training corpus is part of a held-out one, holding out the whole would leave nothing to
    # train on. Then only those parts are held out on which some table evaluates.
    wholes_of_training = {study.corpora[name].part_of for name in training_corpora}
    partly_trained_on = (set(study.held_out) - evaluated) & wholes_of_training
    evaluated_parts = {
        name
        for name in evaluated
        if name in study.corpora and study.corpora[name].part_of in partly_trained_on
    }
    return (set(study.held_out) - partly_trained_on) | evaluated_parts


def held_out_texts(
    specs: Specs, training_corpora: Iterable[str], languages: Sequence[str]
) -> tuple[Ref, ...]:
    """Read the texts whose sentences must leave these training corpora."""
    texts: list[Ref] = []
    with at("held_out"):
        for name in sorted(_held_out_corpora(specs, training_corpora)):
            texts += _texts_with_any_of(specs, name, set(languages))
    return tuple(texts)
