"""A table's `rows` in a study: rows that are added or left out, and their patches and seeds."""

from collections.abc import Collection, Mapping

from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.experiments.named_specs import Specs, patched
from pbdmt.planning.ensembles import decodes_left_to_right, with_members
from pbdmt.planning.outside_rows import outside_row
from pbdmt.planning.own_claims import with_own_claims
from pbdmt.planning.patches import corpora_in, row_of_patched_study, tuned_model
from pbdmt.study.model_settings import Decoding
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.table_settings import RowSettings, TableSettings
from pbdmt.study.tables import Claim, Row, Table, marked_slug, plain_slug


def _can_be_judged(claim: Claim, table: Table, systems: Collection[str]) -> bool:
    if claim.better not in systems or claim.worse not in systems:
        return False
    if claim.into:
        return bool(table.columns_into(claim.into) and table.columns_out_of(claim.into))
    return True


def _free_slug(system: str, rows: Mapping[str, Row]) -> str:
    if system in rows:
        raise PbdmtError("another row has this name.")
    slug = plain_slug(system)
    is_taken = any(row.slug == slug for row in rows.values())
    return marked_slug(system) if is_taken else slug


def _with_remark(table: Table, text: str, system: str) -> Table:
    return table.with_changes(remarks={**table.remarks, text: (system,)})


def _adds_a_row(settings: RowSettings | None) -> bool:
    return bool(settings and (settings.like is not None or settings.files or settings.ensemble))


def _departing_rows(asked: Mapping[str, RowSettings | None]) -> list[str]:
    """The rows that have `study`, their copies, and those of the table's own that have `with`."""
    systems: list[str] = []
    for system, settings in asked.items():
        if settings is None:
            continue
        copies_one = settings.like in systems and _adds_a_row(asked[settings.like])
        if settings.study or copies_one or (settings.changes and settings.like is None):
            systems.append(system)
    return systems


def _places_of(wanted: Collection[str], systems: list[str]) -> dict[str, int]:
    for system in wanted:
        if system not in systems:
            raise unknown("row", system, systems)
    return {system: place for place, system in enumerate(systems) if system in wanted}


def _copied_row(specs: Specs, system: str, like: Row, settings: RowSettings, slug: str) -> Row:
    """Copy the row `like`, with the changes of `with` in the last model of each chain."""
    if "seed" in settings.changes:
        raise PbdmtError("a row's seeds go under `seeds`, beside `with`.")
    chains = {}
    for chain_key, (*earlier_hops, last_hop) in like.chains.items():
        original = last_hop.model.spec_as(ModelSpec, "model that is trained here")
        with at("with"):
            model = patched(original, settings.changes)
        suffix = f"-{chain_key}" if len(original.directions) == 1 else ""
        # The spare name is for a row such as "Transformer+", whose slug is a model's already.
        added = specs.add(slug.strip("-") + suffix, model, marked_slug(system) + suffix)
        chains[chain_key] = (*earlier_hops, last_hop.with_changes(model=added))
    return Row(system=system, chains=chains, tune=like.tune, own_slug=slug)


def _with_new_row(specs: Specs, table: Table, system: str, settings: RowSettings) -> Table:
    rows = {row.system: row for row in table.rows}
    slug = _free_slug(system, rows)
    if settings.files is not None:
        if settings != RowSettings(files=settings.files):
            raise PbdmtError("a row with `files` takes no other key. Its files are its seeds.")
        with at("files"):
            row = outside_row(system, slug, table, settings.files, specs.folder)
        remark = f"{system} is an outside system, whose training text is not known."
        return _with_remark(table, remark, system).with_changes(rows=(*table.rows, row))

    if settings.ensemble:
        if settings.model_fields_set - {"ensemble", "decoding", "seeds"}:
            raise PbdmtError("a row with `ensemble` takes only `decoding` and `seeds`.")
        row = Row(system=system, chains={}, ensemble=settings.ensemble, own_slug=slug)
        return table.with_changes(rows=(*table.rows, row))

    if settings.like not in rows:
        raise unknown("row", settings.like, rows)
    table, row = _patched_row(specs, table, system, rows[settings.like], settings, slug)
    return table.with_changes(rows=(*table.rows, row))


def _with_changed_row(specs: Specs, table: Table, system: str, settings: RowSettings) -> Table:
    own = next(row for row in table.rows if row.system == system)
    table, changed = _patched_row(specs, table, system, own, settings, own.slug)
    return table.with_changes(rows=tuple(changed if row is own else row for row in table.rows))


def _patched_row(
    specs: Specs, table: Table, system: str, like: Row, settings: RowSettings, slug: str
) -> tuple[Table, Row]:
    """Return the row `like` with the patches of `settings`, and the table with its texts."""
    if like.files:
        raise PbdmtError(f"{like.system} has only files, and no model to copy.")
    if like.ensemble:
        raise PbdmtError(f"{like.system} has no model of its own to copy. Use `ensemble`.")
    patching_keys = [key for key in ("study", "train") if getattr(settings, key) is not None]
    if patching_keys:
        original = like
        with at(" and ".join(patching_keys)):
            table, like = row_of_patched_study(specs, table, like.system, settings, slug)
        models = [[hop.model.spec for hop in row.hops] for row in (like, original)]
        if settings.study is not None and models[0] == models[1]:
            raise PbdmtError(f"study: this changes nothing that {like.system} is made from.")
    if settings.train is not None:
        corpora = ", ".join(corpora_in(settings.train))
        table = _with_remark(table, f"{system} is trained on {corpora}.", system)
    return table, _copied_row(specs, system, like, settings, slug)


def _settled(
    specs: Specs,
    table: Table,
    row: Row,
    settings: RowSettings,
    seeds: tuple[int, ...],
    decoding: Decoding,
) -> Row:
    """Give a row its trials, its seeds and its decoding."""
    for *_, last_hop in filter(None, row.chains.values()):
        if "seed" in specs.study.models.get(last_hop.model, {}):
            raise PbdmtError(
                f"models.{last_hop.model}.seed: a row's model takes the row's `seeds`."
            )
    values = row.tune if settings.tune is None else settings.tune
    chains = dict(row.chains)
    if values and row.ensemble:
        raise PbdmtError("tune: an ensemble trains nothing. Tune the rows that it joins.")
    if values:
        for chain_key, (*earlier_hops, last_hop) in row.chains.items():
            with at("tune"):
                tuned = tuned_model(specs, last_hop.model, values)
            chains[chain_key] = (*earlier_hops, last_hop.with_changes(model=tuned))
    seeds = settings.seeds or seeds
    if not row.is_trained_here:
        seeds = row.seeds or (1,)
    with at("decoding"):
        decoding = decoding.with_changes(settings.decoding)
        if decoding.draws and not all(map(decodes_left_to_right, row.models)):
            raise PbdmtError("only our own left-to-right search can sample.")
    searches: list[Decoding] = []
    if not settings.decoding:  # a row's own search is the one that it gets
        searches = [decoding.with_changes(changes) for changes in table.searches]
    searches = [search for search in dict.fromkeys(searches) if search != decoding]
    return row.with_changes(chains=chains, seeds=seeds, decoding=decoding, searches=tuple(searches))


def with_rows(specs: Specs, table: Table, seeds: tuple[int, ...]) -> Table:
    """Return the table with its final rows, and only the claims and remarks that they support."""
    table_settings: TableSettings = getattr(specs.study.tables, table.name)
    asked = table_settings.rows
    own_rows = [row.system for row in table.rows]
    for system, settings in asked.items():
        with at(f"tables.{table.name}.rows.{system}"):
            if settings and _adds_a_row(settings):
                table = _with_new_row(specs, table, system, settings)
            elif system not in own_rows:
                raise PbdmtError(
                    f"{unknown('row', system, own_rows)} A new row needs `like`, `ensemble` or "
                    "`files`."
                )
    # These come last, so that `like` copies the same row wherever it stands.
    for system in own_rows:
        settings = asked.get(system)
        if settings and (settings.changes or settings.train or settings.study):
            with at(f"tables.{table.name}.rows.{system}"):
                table = _with_changed_row(specs, table, system, settings)

    decoding = table_settings.decoding or specs.study.decoding
    rows: dict[str, Row] = {}
    for row in table.rows:
        settings = asked.get(row.system, RowSettings())
        if settings is not None:  # or else the study leaves this row out
            with at(f"tables.{table.name}.rows.{row.system}"):
                joined = with_members(row, rows) if row.ensemble else row
                rows[row.system] = _settled(specs, table, joined, settings, seeds, decoding)
    with at(f"tables.{table.name}.quoted"):
        quoted = _places_of(table_settings.quoted, list(rows))
    rows = {system: row for system, row in rows.items() if system not in quoted}
    if not rows:
        raise PbdmtError(f"tables.{table.name}.rows leaves no row.")

    remarks = [text for text, needed in table.remarks.items() if set(needed) <= set(rows)]
    changed = _departing_rows(asked)
    if changed:
        remarks.append(f"These rows depart from the study's settings: {'; '.join(changed)}.")
    for system, row in rows.items():
        if row.ensemble:
            remarks.append(f"{system} joins the models of these rows: {'; '.join(row.ensemble)}.")
    if any(row.searches for row in rows.values()):
        remarks.append("Each model's search is chosen on the development set.")
    searching_otherwise = [system for system, row in rows.items() if row.decoding != decoding]
    if searching_otherwise:
        remarks.append(f"These rows have their own decoding: {'; '.join(searching_otherwise)}.")
    table = table.with_changes(
        rows=tuple(rows.values()),
        quoted=quoted,
        claims=tuple(claim for claim in table.claims if _can_be_judged(claim, table, rows)),
        seed_spread=table_settings.seed_spread or table.seed_spread,
        caption=" ".join([table.caption, *remarks]).strip(),
        latex=table_settings.latex,
    )
    with at(f"tables.{table.name}.latex.columns"):
        _ = table.latex_headings  # it refuses an unknown one
    return with_own_claims(table, table_settings.claims)
