"""A row with `train` or `study`: one of its table's rows, as another study would make it.

The table is built again from the changed study, so the row's vocabulary, teacher and parents
follow as they would there. Whatever comes out different joins the plan under a name of its own.
"""

from collections.abc import Callable, Mapping
from typing import Any

from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.study.base import Ref, Settings, reverse
from pbdmt.study.keys import fingerprint, references
from pbdmt.study.overrides import apply_override
from pbdmt.study.settings import Study
from pbdmt.study.specs.base import Spec, lookup
from pbdmt.study.specs.text import CorpusSpec, OverlapSpec
from pbdmt.study.table_settings import RowCorpora, RowSettings, StudyChanges, TableSettings
from pbdmt.study.tables import Row, Table

BuildTable = Callable[[Study, str], tuple[Table, dict[str, Spec]]]
"""It builds the table of this name from a study, and returns it with its specs."""

_LONGEST_LABEL = 40


def corpora_in(train: RowCorpora) -> list[str]:
    groups = train.values() if isinstance(train, dict) else [train]
    return list(dict.fromkeys(name for names in groups for name in names))


def _with_sections_changed(study: Study, changes: StudyChanges) -> Study:
    sections = {}
    for name, section_changes in changes:
        if not section_changes:
            continue
        section: Settings | None = getattr(study, name)
        if section is None:
            raise PbdmtError(f"the study has no `{name}` to change.")
        with at(name):
            sections[name] = section.with_changes(section_changes)
    return study.with_changes(None, **sections)


def _trained_on(study: Study, table: str, train: RowCorpora) -> Study:
    settings: TableSettings = getattr(study.tables, table)
    if not settings.tests_multilingual_models:
        changed = settings.trained_on(train)
        return study.with_changes(tables=study.tables.with_changes(None, **{table: changed}))

    assert study.multilingual is not None
    if not isinstance(train, dict):
        raise PbdmtError("say which pair gets these corpora, as in `train: {en-de: [...]}`.")
    parallel = dict(study.multilingual.parallel)
    for pair, names in train.items():
        parallel[reverse(pair) if reverse(pair) in parallel else pair] = names
    return study.with_changes(multilingual=study.multilingual.with_changes(parallel=parallel))


def _renamed(value: Any, new_name: Callable[[str], Ref]) -> Any:
    """A copy of a spec, or of any part of one, that names its inputs otherwise."""
    if isinstance(value, Ref):
        return new_name(value)
    if not any(references(value)):
        return value
    if isinstance(value, Settings):
        return value.with_changes(None, **_renamed(dict(value), new_name))
    if isinstance(value, Mapping):
        return {key: _renamed(item, new_name) for key, item in value.items()}
    return tuple(_renamed(item, new_name) for item in value)


class _Merger:
    """Adds the specs of the second build to the plan's, as far as they are asked for."""

    def __init__(
        self, study: Study, specs: dict[str, Spec], rebuilt: Mapping[str, Spec], mark: str
    ) -> None:
        self._study = study
        self._specs = specs
        self._rebuilt = rebuilt
        self._mark = mark
        self._names: dict[str, Ref] = {}

    def name_in_plan(self, name: str) -> Ref:
        if name not in self._rebuilt:
            return Ref(name)  # a model of another table
        if name not in self._names:
            self._names[name] = self._add(name, self._with_inputs_in_plan(name))
        return self._names[name]

    def _with_inputs_in_plan(self, name: str) -> Spec:
        spec = self._rebuilt[name]
        corpus = self._study.corpora.get(name.partition(".made.shard")[0])
        # The model that translates a corpus is the study's own, and not one trained on that corpus.
        translator = corpus.translated.model if corpus and corpus.translated else None

        def new_name(source: str) -> Ref:
            return Ref(source) if source == translator else self.name_in_plan(source)

        renamed: Spec = _renamed(spec, new_name)
        return renamed

    def _add(self, name: str, spec: Spec) -> Ref:
        if not isinstance(spec, CorpusSpec):  # a corpus's name says whose credit it carries
            for other_name, other in self._specs.items():
                if other.stage == spec.stage and other == spec:
                    return Ref(other_name)
        if self._specs.get(name, spec) != spec or spec.is_model:
            name = f"{name}.{self._mark}"
        if self._specs.get(name, spec) != spec:
            name = f"{name}-{fingerprint(repr(spec))[:6]}"
        self._specs[name] = spec
        return Ref(name)


def _study_of_row(study: Study, table: str, settings: RowSettings) -> Study:
    if settings.study is not None:
        study = _with_sections_changed(study, settings.study)
    if settings.train is not None:
        study = _trained_on(study, table, settings.train)
    return study


def _mark(settings: RowSettings, slug: str) -> str:
    """What ends the name of a spec that the row has for itself."""
    if settings.study is None and settings.train is not None:
        return "on-" + "-".join(corpora_in(settings.train))[-_LONGEST_LABEL:]
    return f"for-{slug.strip('-')}"


def rebuilt_row(
    study: Study,
    specs: dict[str, Spec],
    build: BuildTable,
    table: Table,
    settings: RowSettings,
    slug: str,
) -> tuple[Table, Row]:
    """Add the models that the row `like` has in the changed study.

    The table learns of any further training text. `slug` is the new row's.
    """
    rebuilt_table, rebuilt = build(_study_of_row(study, table.name, settings), table.name)
    rows = {row.system: row for row in rebuilt_table.rows}
    like = settings.like
    if like not in rows:
        raise PbdmtError(
            f"{unknown('row', like, rows)} "
            "Beside `train` or `study`, `like` must name one of the table's own rows."
        )
    for name in list(rebuilt):
        # Where two tables mean different models by one name, the second model has a prefix.
        prefixed = f"{table.name}-{name}"
        apply_override(study, rebuilt, name, known_as=prefixed if prefixed in specs else name)

    name_in_plan = _Merger(study, specs, rebuilt, _mark(settings, slug)).name_in_plan

    def joined(texts: tuple[Ref, ...], more: tuple[Ref, ...]) -> tuple[Ref, ...]:
        return tuple(dict.fromkeys([*texts, *map(name_in_plan, more)]))

    # A test line that is in any row's training text counts for none of them.
    overlap = lookup(specs, table.overlap, OverlapSpec, "overlap")
    new_texts = lookup(rebuilt, rebuilt_table.overlap, OverlapSpec, "overlap").texts
    specs[table.overlap] = overlap.with_changes(texts=joined(overlap.texts, new_texts))
    kinds_of_data = {
        kind: joined(texts, rebuilt_table.kinds_of_data.get(kind, ()))
        for kind, texts in table.kinds_of_data.items()
    }
    return table.with_changes(kinds_of_data=kinds_of_data), _renamed(rows[like], name_in_plan)
