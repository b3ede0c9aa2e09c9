"""Finding the tables in `experiments/tables`, and making a study's `tables` section from them."""

import importlib
import pkgutil
from typing import Any

from pydantic import Field, create_model

from pbdmt.experiments import tables
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.study import table_settings
from pbdmt.study.settings import study


def _find_declarations() -> dict[str, TableDeclaration[Any]]:
    declarations = {}
    for module in pkgutil.iter_modules(tables.__path__):
        if module.name.isidentifier():  # an editor's backup of a file is not a table
            table_file = importlib.import_module(f"{tables.__name__}.{module.name}")
            declarations[module.name] = table_file.TABLE
    in_order = sorted(declarations, key=lambda name: (declarations[name].place, name))
    return {name: declarations[name] for name in in_order}


DECLARATIONS = _find_declarations()
"""Every table by its name, in the order in which tables are planned and shown."""

_KEYS: dict[str, Any] = {
    name: (table.settings | None, Field(default=None, description=table.summary))
    for name, table in DECLARATIONS.items()
}
Tables = create_model("Tables", __base__=table_settings.Tables, __module__=__name__, **_KEYS)


class Study(study.Study):
    """A study file."""

    tables: Tables  # type: ignore[valid-type]
