"""A table's `rows` in a study: rows that are added or left out, their seeds and their tuning."""

from collections.abc import Collection, Mapping
from pathlib import Path

from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.study.base import Candidates, Ref
from pbdmt.study.metric_choices import parse_metrics
from pbdmt.study.outside_rows import outside_row
from pbdmt.study.overrides import apply_override
from pbdmt.study.own_claims import with_own_claims
from pbdmt.study.rebuilt_rows import BuildTable, corpora_in, rebuilt_row
from pbdmt.study.settings import Run, Study
from pbdmt.study.specs.base import Spec, lookup
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.translations import Hop
from pbdmt.study.table_jobs import uses_outside_model
from pbdmt.study.table_settings import RowSettings
from pbdmt.study.tables import Claim, Row, Table, marked_slug, plain_slug
from pbdmt.study.tuning import add_tuned_model, changed_by_study


def _can_be_judged(claim: Claim, table: Table, systems: Collection[str]) -> bool:
    if claim.better not in systems or claim.worse not in systems:
        return False
    if claim.into:
        return bool(table.columns_into(claim.into) and table.columns_out_of(claim.into))
    return True


def _check_existing_row(system: str, settings: RowSettings | None, rows: Collection[str]) -> None:
    if system not in rows:
        raise PbdmtError(f"{unknown('row', system, rows)} A new row needs `like` or `files`.")
    if settings and settings.changes:
        raise PbdmtError("`with` is for new rows. Change this one under `models`.")
    if settings and settings.train:
        raise PbdmtError("`train` is for new rows. Add one that is `like` this.")
    if settings and settings.study:
        raise PbdmtError("`study` is for new rows. Add one that is `like` this.")


def _free_slug(system: str, rows: Mapping[str, Row]) -> str:
    if system in rows:
        raise PbdmtError("another row has this name.")
    slug = plain_slug(system)
    is_taken = any(row.slug == slug for row in rows.values())
    return marked_slug(system) if is_taken else slug


def _with_remark(table: Table, text: str, system: str) -> Table:
    return table.with_changes(remarks={**table.remarks, text: (system,)})


def _rows_of_changed_studies(asked: Mapping[str, RowSettings | None]) -> list[str]:
    """The rows that have `study`, and the copies of those."""
    systems: list[str] = []
    for system, settings in asked.items():
        if settings and (settings.study or settings.like in systems):
            systems.append(system)
    return systems


def _places_of(wanted: Collection[str], systems: list[str]) -> dict[str, int]:
    for system in wanted:
        if system not in systems:
            raise unknown("row", system, systems)
    return {system: place for place, system in enumerate(systems) if system in wanted}


class RowPlanner:
    """Gives tables the rows that a study asks for, and adds those rows' models to `specs`."""

    def __init__(
        self, study: Study, run: Run, specs: dict[str, Spec], folder: Path, build_table: BuildTable
    ) -> None:
        self.study = study
        self.folder = folder
        self.build_table = build_table
        with at("metrics"):
            self.metrics = parse_metrics(study.metrics, folder)
        self.run = run
        self.specs = specs
        self._added_models: dict[str, ModelSpec] = {}  # as they were before any override

    def with_rows(self, table: Table) -> Table:
        """The table with its final rows, and only those claims and remarks that they support."""
        table_settings = getattr(self.study.tables, table.name)
        asked: Mapping[str, RowSettings | None] = table_settings.rows

        for system, settings in asked.items():
            with at(f"tables.{table.name}.rows.{system}"):
                table = self._with_any_new_row(table, system, settings)

        rows = {}
        for row in table.rows:
            system = row.system
            settings = asked.get(system, RowSettings())
            if settings is None:
                continue  # the study leaves this row out
            seeds = self._seeds(row, settings)
            with at(f"tables.{table.name}.rows.{system}.tune"):
                row = self._tuned(row, row.tune if settings.tune is None else settings.tune)
            rows[system] = row.with_changes(seeds=seeds)
        with at(f"tables.{table.name}.quoted"):
            quoted = _places_of(table_settings.quoted, list(rows))
        rows = {system: row for system, row in rows.items() if system not in quoted}
        if not rows:
            raise PbdmtError(f"tables.{table.name}.rows leaves no row.")

        remarks = [text for text, needed in table.remarks.items() if set(needed) <= set(rows)]
        changed = _rows_of_changed_studies(asked)
        if changed:
            remarks.append(f"These rows depart from the study's settings: {'; '.join(changed)}.")
        table = table.with_changes(
            metrics=self.metrics,
            rows=tuple(rows.values()),
            quoted=quoted,
            claims=tuple(claim for claim in table.claims if _can_be_judged(claim, table, rows)),
            seed_spread=table_settings.seed_spread or table.seed_spread,
            caption=" ".join([table.caption, *remarks]).strip(),
        )
        return with_own_claims(table, table_settings.claims)

    def _with_any_new_row(self, table: Table, system: str, settings: RowSettings | None) -> Table:
        rows = {row.system: row for row in table.rows}
        if settings is None or (settings.like is None and settings.files is None):
            _check_existing_row(system, settings, rows)
            return table
        slug = _free_slug(system, rows)

        if settings.files is not None:
            if settings != RowSettings(files=settings.files):
                raise PbdmtError("a row with `files` takes no other key. Its files are its seeds.")
            with at("files"):
                row = outside_row(system, slug, table, settings.files, self.folder)
            remark = f"{system} is an outside system, whose training text is not known."
            return _with_remark(table, remark, system).with_changes(rows=(*table.rows, row))

        if settings.like not in rows:
            raise unknown("row", settings.like, rows)
        like = rows[settings.like]
        if like.files:
            raise PbdmtError(f"{like.system} has only files, and no model to copy.")
        rebuilding_keys = [key for key in ("study", "train") if getattr(settings, key) is not None]
        if rebuilding_keys:
            original = like
            with at(" and ".join(rebuilding_keys)):
                table, like = rebuilt_row(
                    self.study, self.specs, self.build_table, table, settings, slug
                )
            if settings.study is not None and self._models_of(like) == self._models_of(original):
                raise PbdmtError(f"study: this changes nothing that {like.system} is made from.")
        if settings.train is not None:
            corpora = ", ".join(corpora_in(settings.train))
            table = _with_remark(table, f"{system} is trained on {corpora}.", system)
        return table.with_changes(rows=(*table.rows, self._new_row(system, like, settings, slug)))

    def _models_of(self, row: Row) -> list[Spec]:
        return [self.specs[hop.model] for hop in row.hops]

    def _new_row(self, system: str, like: Row, settings: RowSettings, slug: str) -> Row:
        """A copy of the row `like`, in which the last model of each chain has the changes."""
        if "seed" in settings.changes:
            raise PbdmtError("a row's seeds go under `seeds`, beside `with`.")

        chains = {}
        for chain_key, (*earlier_hops, last_hop) in like.chains.items():
            original = lookup(self.specs, last_hop.model, ModelSpec, "model")
            with at("with"):
                model = changed_by_study(original, settings.changes)
            suffix = f"-{chain_key}" if len(original.directions) == 1 else ""
            # The second name is for a row such as "Transformer+", whose slug is a model's already.
            name = self._add_model(model, slug.strip("-") + suffix, marked_slug(system) + suffix)
            chains[chain_key] = (*earlier_hops, Hop(model=name, direction=last_hop.direction))
        return Row(system=system, chains=chains, tune=like.tune, own_slug=slug)

    def _add_model(self, model: ModelSpec, first_choice: str, second_choice: str) -> Ref:
        """Add a new row's model under a name that is free, and return that name."""
        for name in (first_choice, second_choice):
            # Several directions, or several tables, may ask for the same new model.
            if self._added_models.get(name) == model:
                return Ref(name)
            if name not in self.specs:
                self._added_models[name] = model
                self.specs[name] = model
                apply_override(self.study, self.specs, name)
                return Ref(name)
        raise PbdmtError(f"its model would be {second_choice!r}, which is taken. Rename it.")

    def _seeds(self, row: Row, settings: RowSettings) -> tuple[int, ...]:
        if row.files:
            return row.seeds
        if uses_outside_model(self.specs, row):
            return (1,)
        return settings.seeds or self.run.seeds or self.study.seeds

    def _tuned(self, row: Row, values: Candidates) -> Row:
        """The row with the last model of each chain tuned over these values, if there are any."""
        if not values:
            return row
        chains = {}
        for chain_key, (*earlier_hops, last_hop) in row.chains.items():
            tuned = add_tuned_model(self.specs, last_hop.model, values)
            chains[chain_key] = (*earlier_hops, Hop(model=tuned, direction=last_hop.direction))
        return row.with_changes(chains=chains)
