from pathlib import Path

from pbdmt.study.base import slug
from pbdmt.study.tables import Column


def translation_path(table: str, system: str, column: Column, seed: int) -> Path:
    return Path(table, slug(system), f"{column.test_set}.{column.direction}.seed{seed}.txt")
