"""A row is its table's builder, applied to the study and a patch.

`study` and `train` patch the study, and so reach the row's vocabulary, teachers and parents.
`with` patches its last model, and `tune` is a list of such patches.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any

from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.experiments.discovery import DECLARATIONS
from pbdmt.experiments.named_specs import Specs, patched
from pbdmt.study.base import Candidates, Ref, Settings, merged, reverse, with_inputs
from pbdmt.study.keys import fingerprint
from pbdmt.study.settings.study import Study
from pbdmt.study.specs.models import ModelSpec, Trial
from pbdmt.study.specs.text import OverlapSpec
from pbdmt.study.table_settings import RowCorpora, RowSettings, TableSettings
from pbdmt.study.tables import Row, Table

_LONGEST_LABEL = 40


def built_table(specs: Specs, name: str) -> Table:
    settings: TableSettings = getattr(specs.study.tables, name)
    if settings.held_out is not None:
        specs = specs.under(specs.study.with_changes(held_out=settings.held_out))
        specs.mark_of_texts = f"_less_{fingerprint(settings.held_out)[:4]}"
    return DECLARATIONS[name].build(specs, settings, name)


def corpora_in(train: RowCorpora) -> list[str]:
    groups = train.values() if isinstance(train, dict) else [train]
    return list(dict.fromkeys(name for names in groups for name in names))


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


def _study_of_row(specs: Specs, table: str, settings: RowSettings) -> Study:
    study = specs.study
    for name, changes in settings.study or ():
        if not changes:
            continue
        section: Settings | None = getattr(study, name)
        if section is None:
            raise PbdmtError(f"the study has no `{name}` to change.")
        with at(name):
            study = study.with_changes(None, **{name: section.with_changes(changes)})
    if settings.train is not None:
        study = _trained_on(study, table, settings.train)
    # The table is built alone, where no model has to yield its name to another table's.
    models = dict(study.models)
    for name in specs.named:
        if f"{table}-{name}" in specs.named:
            models[name] = study.models.get(f"{table}-{name}", {})
    return study.with_changes(models=models)


def _adding_to(specs: Specs, row_specs: Specs, mark: str) -> Callable[[Ref], Ref]:
    """Make the function that names a row's spec among the study's. Its own end in `mark`."""

    @cache
    def add(ref: Ref) -> Ref:
        spec = ref.spec
        if spec.is_model:  # a name that `models` gives it means the row's model of that name
            spec = with_inputs(spec, lambda source: row_specs.named.get(source, source))
        # Any other mere name is the study's own, such as that of a model that translates a corpus.
        spec = with_inputs(spec, lambda source: add(source) if source.has_spec else source)
        marked = f"{ref}.{mark}"
        hashed = f"{marked}-{fingerprint(repr(spec))[:6]}"
        return specs.find(spec) or specs.add(marked if spec.is_model else ref, spec, marked, hashed)

    return add


def row_of_patched_study(
    specs: Specs, table: Table, like: str, settings: RowSettings, slug: str
) -> tuple[Table, Row]:
    """Return the row `like` as the patched study makes it, and the table with that row's texts."""
    study = _study_of_row(specs, table.name, settings)
    row_specs = Specs(study, specs.folder)
    built = built_table(row_specs, table.name)
    rows = {row.system: row for row in built.rows}
    if like not in rows:
        raise PbdmtError(
            f"{unknown('row', like, rows)} "
            "Beside `train` or `study`, `like` must name one of the table's own rows."
        )
    mark = f"for-{slug.strip('-')}"
    if settings.study is None and settings.train is not None:
        mark = "on-" + "-".join(corpora_in(settings.train))[-_LONGEST_LABEL:]
    add = _adding_to(specs, row_specs, mark)

    def joined(texts: tuple[Ref, ...], more: tuple[Ref, ...]) -> tuple[Ref, ...]:
        return tuple(dict.fromkeys([*texts, *map(add, more)]))

    # A test line that is in any row's training text counts for none of them.
    overlap = table.overlap.spec_as(OverlapSpec, "overlap")
    searched = joined(overlap.texts, built.overlap.spec_as(OverlapSpec, "overlap").texts)
    table = table.with_changes(
        overlap=Ref(table.overlap, overlap.with_changes(texts=searched)),
        kinds_of_data={
            kind: joined(texts, built.kinds_of_data.get(kind, ()))
            for kind, texts in table.kinds_of_data.items()
        },
    )
    return table, with_inputs(rows[like], add)


def _nested(dotted_key: str, value: Any) -> Any:
    """Turn `training.steps` and 5 into `{"training": {"steps": 5}}`."""
    for name in reversed(dotted_key.split(".")):
        value = {name: value}
    return value


def candidates(values: Mapping[str, Sequence[Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield every combination of the values, as a label and as a patch of a model.

    Keys that are joined by commas take one value together.
    """
    for combination in product(*values.values()):
        labels = []
        patch: dict[str, Any] = {}
        for keys, value in zip(values, combination, strict=True):
            short_name = keys.rpartition(".")[2]
            labels.append(f"{short_name} {value}")
            for key in keys.split(","):
                patch = merged(patch, _nested(key.strip(), value))
        yield ", ".join(labels), patch


def tuned_model(specs: Specs, untuned: Ref, values: Candidates) -> Ref:
    """Add a trial for each combination, and return the model that takes the best one's settings."""
    model = untuned.spec_as(ModelSpec, "model that is trained here")
    name = f"{untuned}.tuned-{fingerprint(values)[:4]}"
    trials = []
    for number, (label, patch) in enumerate(candidates(values), 1):
        if patch.keys() & {"seed", "dev", "trials"}:
            raise PbdmtError("trials share their seed and their development set.")
        settings = patched(model, patch)
        if settings.toolkit != "pbdmt":
            raise PbdmtError("only our own trainer can be tuned. Add a row for each value.")
        trial_name = f"{name}.trial{number}"
        if specs.study.models.keys() & {name, trial_name}:
            raise PbdmtError(f"{name} follows from `tune`. Change the model it is named after.")
        trial = specs.find(settings) or specs.add(trial_name, settings)
        trials.append(Trial(model=trial, label=label, settings=settings))
    return specs.add(name, model.with_changes(trials=tuple(trials)))
