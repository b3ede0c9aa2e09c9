"""Stores and records that the first release wrote, made fit for this one.

- The key of a corpus under `read` had its files' names in it, and so did every key after it.
- The catalogue's training corpora had no checksums, and so were keyed by their addresses.
- An overlap counted the leaked test lines, and did not say which they were.
- A published model shared its files with the store.

Its stores have no score folders either. Those need no migration, since tables fill what they lack.
"""

import filecmp
import shutil
from dataclasses import replace
from pathlib import Path
from typing import TypeGuard

from pbdmt.errors import PbdmtError
from pbdmt.evaluation.recipes import row_recipe
from pbdmt.evaluation.runs import RowRun
from pbdmt.files.versioned import read_json
from pbdmt.files.writing import atomic, remove
from pbdmt.study.keys import key
from pbdmt.study.plan import Plan
from pbdmt.study.specs.base import Spec, lookup
from pbdmt.study.specs.text import CorpusSpec, DownloadSpec, OverlapSpec, Saved
from pbdmt.study.tables import Table
from pbdmt.workflow.project import Project
from pbdmt.workflow.reuse import adopt, folders_by_key


class _SavedByName(Saved):
    """A corpus's file as the first release keyed it, with its name."""

    unkeyed = ("backwards",)


def _has_saved_files(spec: Spec) -> TypeGuard[CorpusSpec]:
    """Whether it is a corpus under `read`."""
    if not isinstance(spec, CorpusSpec):
        return False
    return any(isinstance(file, Saved) for file in spec.files.values())


_HOSTS_WITHOUT_CHECKSUMS = (
    "https://statmt.org/",
    "https://data.statmt.org/",
    "https://s3.amazonaws.com/web-language-models/",
)


def _had_no_checksum(spec: Spec) -> TypeGuard[DownloadSpec]:
    if not isinstance(spec, DownloadSpec) or not spec.source.sha256:
        return False
    return spec.source.location.startswith(_HOSTS_WITHOUT_CHECKSUMS)


def _as_first_keyed(spec: Spec) -> Spec:
    if _had_no_checksum(spec):
        return spec.with_changes(source=spec.source.with_changes(sha256=None))
    if not _has_saved_files(spec):
        return spec
    files = dict(spec.files)
    for language, file in spec.files.items():
        if isinstance(file, Saved):
            files[language] = _SavedByName.model_construct(**dict(file))
    return spec.with_changes(files=files)


def first_keys(plan: Plan) -> dict[str, str]:
    """The key that the first release gave each spec."""
    if not any(_has_saved_files(spec) or _had_no_checksum(spec) for spec in plan.specs.values()):
        return plan.keys
    keys: dict[str, str] = {}
    for name, spec in plan.specs.items():
        keys[name] = key(_as_first_keyed(spec), keys.__getitem__)
    return keys


def _reads_as_before(project: Project, name: str, old_folder: Path) -> bool:
    """Whether today's reader gets the same text from a corpus's files as the first release did."""
    from pbdmt.corpus.read import read_corpus  # slow to import, and seldom needed

    folder = project.store[name]
    if not folder.exists():
        spec = lookup(project.plan.specs, name, CorpusSpec, "corpus")
        try:
            with atomic(folder, folder=True) as out:
                read_corpus(spec, project.store, out)
        except (PbdmtError, OSError):
            return False  # its job will say why
    texts = [path.relative_to(folder) for path in folder.rglob("*.txt")]
    equal, _, _ = filecmp.cmpfiles(folder, old_folder, texts, shallow=False)
    return len(equal) == len(texts)


def _came_whole(spec: DownloadSpec, old_folder: Path) -> bool:
    return bool(read_json(old_folder / "download.json")["sha256"] == spec.source.sha256)


def _adopt_first_keys(project: Project) -> None:
    """Take over what is stored under the first keys, unless it stems from wrong text."""
    plan = project.plan
    old_keys = first_keys(plan)
    finished = folders_by_key(project, "store")
    begun = folders_by_key(project, "resume")

    wanted = {}
    for name, old_key in old_keys.items():
        is_at_hand = old_key in finished or old_key in begun
        if old_key != plan.keys[name] and is_at_hand and not project.store[name].exists():
            wanted[name] = old_key

    misread = set()
    for name in plan.ancestry(wanted):
        spec = plan.specs[name]
        old_folder = finished.get(old_keys[name])
        if old_folder is None:
            continue
        if _has_saved_files(spec) and not _reads_as_before(project, name, old_folder):
            misread.add(name)
        if _had_no_checksum(spec) and not _came_whole(spec, old_folder):
            misread.add(name)

    sound = [name for name in wanted if misread.isdisjoint(plan.ancestry([name]))]
    adopt(project, {name: wanted[name] for name in sound})


def _forget_vague_overlaps(project: Project) -> None:
    """Remove each overlap that counts leaked lines without naming them, so that it runs again."""
    for name in project.plan.names(OverlapSpec):
        path = project.store[name] / "overlap.json"
        if not path.exists():
            continue
        test_sets = read_json(path)["test_sets"].values()
        if any(counts["in_training"] and "leaked" not in counts for counts in test_sets):
            remove(project.store[name])


def _copy_published_models(project: Project) -> None:
    """Replace each hard link to the store by a copy."""
    for path in project.results.glob("models/*/**/*"):
        if path.is_file() and path.stat().st_nlink > 1:
            with atomic(path) as partial:
                shutil.copy2(path, partial)


def migrate_store(project: Project) -> None:
    _adopt_first_keys(project)
    _forget_vague_overlaps(project)
    _copy_published_models(project)


def migrated_run(plan: Plan, table: Table, run: RowRun) -> RowRun:
    """A recorded run, with today's keys and recipe in place of the first release's."""
    old_keys = first_keys(plan)
    if old_keys == plan.keys:
        return run
    new_keys = {old_key: plan.keys[name] for name, old_key in old_keys.items()}
    facts = {
        name: {**job, "key": new_keys.get(job["key"], job["key"])}
        for name, job in run.made_from.items()
    }
    old_plan = replace(plan, keys=old_keys)
    new_recipes = {
        row_recipe(old_plan, table, row): row_recipe(plan, table, row) for row in table.rows
    }
    return replace(run, made_from=facts, recipe=new_recipes.get(run.recipe, run.recipe))
