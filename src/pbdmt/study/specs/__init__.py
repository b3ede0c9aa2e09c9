"""Specs: everything that determines a costly output. Each spec is one job and one store folder.

A spec holds its inputs as `Ref`s, and those are the DAG.
"""

from pbdmt.study.base import declared_kinds
from pbdmt.study.specs.base import JobKind, Spec


def job_kinds() -> list[JobKind]:
    """Every way in which a spec can be run."""
    specs = declared_kinds(__name__, Spec)
    return [value for spec in specs for value in vars(spec).values() if isinstance(value, JobKind)]
