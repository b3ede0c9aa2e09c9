"""A table's `claims` in a study: what the user says of two of its rows."""

from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.study.table_settings import ClaimSettings
from pbdmt.study.tables import Claim, Column, Table


def _claimed_columns(table: Table, settings: ClaimSettings) -> tuple[Column, ...]:
    columns = [column for name in settings.test for column in table.columns_called(name)]
    return tuple(dict.fromkeys(columns))


def _check_row(table: Table, system: str, columns: tuple[Column, ...]) -> None:
    if system in table.quoted:
        raise PbdmtError(f"{system} is quoted, and a published score decides no claim.")
    rows = {row.system: row for row in table.rows}
    if system not in rows:
        raise unknown("row", system, rows)
    for column in columns or table.columns:
        if column not in table.columns_of(rows[system]):
            raise PbdmtError(f"{system} has no output for {column.key}. Limit the claim by `test`.")


def _own_claim(table: Table, settings: ClaimSettings) -> Claim:
    if settings.better == settings.worse:
        raise PbdmtError("`better` and `worse` must be two different rows.")
    columns = _claimed_columns(table, settings)
    _check_row(table, settings.better, columns)
    _check_row(table, settings.worse, columns)

    text = settings.text or f"{settings.better} beats {settings.worse}"
    if settings.test and not settings.text:
        text += f" on {', '.join(settings.test)}"
    metric = settings.metric
    if metric != ClaimSettings.model_fields["metric"].default:
        text += f" ({metric})"  # claims.csv has no other place for it
    return Claim(
        text=" ".join(text.split()),
        better=settings.better,
        worse=settings.worse,
        columns=columns,
        metric=metric,
        central=settings.central,
        stated_by_user=True,
    )


def with_own_claims(table: Table, all_settings: tuple[ClaimSettings, ...]) -> Table:
    """The user's claims follow the table's. One that the table makes already is not repeated."""
    claims = {claim.text: claim for claim in table.claims}
    central_claims = sum(settings.central for settings in all_settings)
    if central_claims > 1:
        raise PbdmtError(f"tables.{table.name}.claims: only one claim can be `central`.")
    if central_claims:
        claims = {text: claim.with_changes(central=False) for text, claim in claims.items()}
    for number, settings in enumerate(all_settings):
        with at(f"tables.{table.name}.claims.{number}"):
            claim = _own_claim(table, settings)
            earlier = claims.get(claim.text, claim)
            if earlier.subject != claim.subject:
                raise PbdmtError(f"another claim reads {claim.text!r}. Give this its own `text`.")
            is_central = claim.central or earlier.central
            claims[claim.text] = earlier.with_changes(stated_by_user=True, central=is_central)
    return table.with_changes(claims=tuple(claims.values()))
