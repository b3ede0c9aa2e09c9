"""Stores and records that the first release wrote, made fit for this one.

- The key of a corpus under `read` had its files' names in it, and so did every key after it.
- An overlap counted the leaked test lines, and did not say which they were.
- A published model shared its files with the store.
"""

import filecmp
import shutil
from dataclasses import replace
from pathlib import Path

from pbdmt.errors import PbdmtError
from pbdmt.evaluation.runs import RowRun, row_recipe
from pbdmt.files import atomic, read_json, remove
from pbdmt.study.keys import key
from pbdmt.study.plan import Plan
from pbdmt.study.specs import CorpusSpec, OverlapSpec, Saved, Spec
from pbdmt.study.tables import Table
from pbdmt.workflow.project import Project
from pbdmt.workflow.reuse import adopt, folders_by_key


class _SavedByName(Saved):
    unkeyed = ("backwards",)


def _as_first_keyed(spec: Spec) -> Spec:
    if not isinstance(spec, CorpusSpec):
        return spec
    files = {
        code: _SavedByName.model_construct(**dict(file)) if isinstance(file, Saved) else file
        for code, file in spec.files.items()
    }
    return spec.model_copy(update={"files": files})


def _read_corpora(plan: Plan) -> list[str]:
    return [
        name
        for name, spec in plan.specs.items()
        if isinstance(spec, CorpusSpec) and any(isinstance(f, Saved) for f in spec.files.values())
    ]


def first_keys(plan: Plan) -> dict[str, str]:
    if not _read_corpora(plan):
        return plan.keys
    keys: dict[str, str] = {}
    for name, spec in plan.specs.items():
        keys[name] = key(_as_first_keyed(spec), keys.__getitem__)
    return keys


def _reads_as_before(project: Project, name: str, before: Path) -> bool:
    """Reading has been mended since. Work on text that it got wrong is not taken over."""
    from pbdmt.corpus.read import read_corpus  # slow to import, and seldom needed

    spec, folder = project.plan.specs[name], project.store[name]
    assert isinstance(spec, CorpusSpec)
    if not folder.exists():
        try:
            with atomic(folder, folder=True) as out:
                read_corpus(spec, project.store, out)
        except (PbdmtError, OSError):
            return False  # its job will say why
    texts = [path.relative_to(folder) for path in folder.rglob("*.txt")]
    same, _, _ = filecmp.cmpfiles(folder, before, texts, shallow=False)
    return len(same) == len(texts)


def _adopt_first_keys(project: Project) -> None:
    plan, former = project.plan, first_keys(project.plan)
    stored = folders_by_key(project, "store")
    at_hand = stored.keys() | folders_by_key(project, "resume").keys()
    wanted = {
        name: old
        for name, old in former.items()
        if old != plan.keys[name] and old in at_hand and not project.store[name].exists()
    }
    misread = {
        name
        for name in set(_read_corpora(plan)) & set(plan.ancestry(wanted))
        if former[name] in stored and not _reads_as_before(project, name, stored[former[name]])
    }
    adopt(project, {n: old for n, old in wanted.items() if misread.isdisjoint(plan.ancestry([n]))})


def _forget_vague_overlaps(project: Project) -> None:
    for name in project.plan.names(OverlapSpec):
        if (path := project.store[name] / "overlap.json").exists():
            counts = read_json(path)["test_sets"].values()
            if any(found["in_training"] and "leaked" not in found for found in counts):
                remove(path.parent)


def _copy_published_models(project: Project) -> None:
    for path in project.results.glob("models/*/**/*"):
        if path.is_file() and path.stat().st_nlink > 1:
            with atomic(path) as partial:
                shutil.copy2(path, partial)


def migrate_store(project: Project) -> None:
    _adopt_first_keys(project)
    _forget_vague_overlaps(project)
    _copy_published_models(project)


def migrated_run(plan: Plan, table: Table, run: RowRun) -> RowRun:
    """A recorded run, with today's keys."""
    if (former := first_keys(plan)) == plan.keys:
        return run
    today = {old: plan.keys[name] for name, old in former.items()}
    facts = {n: {**f, "key": today.get(f["key"], f["key"])} for n, f in run.made_from.items()}
    recipes = {
        row_recipe(replace(plan, keys=former), table, row): row_recipe(plan, table, row)
        for row in table.rows
    }
    return replace(run, made_from=facts, recipe=recipes.get(run.recipe, run.recipe))
