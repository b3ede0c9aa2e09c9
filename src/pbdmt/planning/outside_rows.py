"""A row with `files`: the output of a system that ran elsewhere."""

from pathlib import Path

from pbdmt.errors import PbdmtError, listed
from pbdmt.study.settings.own_code import local_source
from pbdmt.study.table_settings import RowFiles
from pbdmt.study.tables import Column, Row, Table


def _files_by_column(table: Table, files: RowFiles) -> dict[Column, tuple[str, ...]]:
    keys = listed(column.key for column in table.columns)
    if not isinstance(files, dict):
        if len(table.columns) > 1:
            raise PbdmtError(f"the table has several columns, so give each its files: {keys}.")
        return {table.summary: files}
    by_column = {}
    for name, paths in files.items():
        column, *others = table.columns_called(name)
        if others:
            raise PbdmtError(f"{name} stands for several columns. Name one of {keys}.")
        if column in by_column:
            raise PbdmtError(f"the column {column.key} is given twice.")
        by_column[column] = paths
    return by_column


def outside_row(system: str, slug: str, table: Table, files: RowFiles, folder: Path) -> Row:
    """The first file of each column is seed 1, the second seed 2, and so on."""
    by_column = _files_by_column(table, files)
    seeds, *other_counts = {len(paths) for paths in by_column.values()}
    if other_counts:
        raise PbdmtError("give every column as many files, one for each seed.")
    outputs = {}
    for column, paths in by_column.items():
        outputs[column.key] = tuple(local_source(folder, path) for path in paths)
    return Row(
        system=system,
        chains=dict.fromkeys(outputs, ()),
        files=outputs,
        seeds=tuple(range(1, seeds + 1)),
        own_slug=slug,
    )
