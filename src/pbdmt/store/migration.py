"""What earlier releases stored in another form, within format version 1.

Up to commit 58408eb, a row's seeds shared their teachers. In the first release, too:

- The key of a corpus under `read` had its files' names in it, and so did every key after it.
- The catalogue's training corpora had no checksums, and so were keyed by their addresses.
- A published model shared its files with the store.
- Nothing marked a trial's results, and a recorded run did not mark its trials.

Only `migrate_store` writes, when a run starts.
"""

import shutil
from collections.abc import Mapping, Set
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypeGuard

from pbdmt.evaluation.runs import RowRun, row_recipe
from pbdmt.files.versioned import read_json
from pbdmt.files.writing import atomic, link_or_copy
from pbdmt.store.lineage import notes_in
from pbdmt.study.base import Ref, with_inputs
from pbdmt.study.plan import Plan, ancestry
from pbdmt.study.specs.base import Spec
from pbdmt.study.specs.text import CorpusSpec, DownloadSpec, Saved
from pbdmt.study.tables import Table

SHARES_TEACHERS = ".shares-teachers"
"""A file in the results of a study that began so, since the folders that show it may be forced."""


def is_of_earlier_release(key: str, folder: Path | None) -> bool:
    """Such a folder notes no checksum of its own."""
    return folder is not None and key not in notes_in(folder)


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


def first_plan(plan: Plan) -> Plan:
    """Return the plan with the keys that the first release gave it."""
    if not any(_has_saved_files(spec) or _had_no_checksum(spec) for spec in plan.specs.values()):
        return plan

    @cache
    def first(ref: Ref) -> Ref:
        return Ref(ref, _as_first_keyed(with_inputs(ref.spec, first)))

    return replace(
        plan, named=with_inputs(plan.named, first), tables=with_inputs(plan.tables, first)
    )


def _is_another_file(ref: Ref, old_folder: Path | None) -> bool:
    """Whether a download without a checksum brought another file than today's checksum asks."""
    if not _had_no_checksum(ref.spec) or not old_folder or not old_folder.match("store/*"):
        return False
    return bool(read_json(old_folder / "download.json")["sha256"] != ref.spec.source.sha256)


def former_keys(
    plan: Plan, found: Mapping[str, Path], unsound: Set[str] = frozenset()
) -> dict[str, str]:
    """Map today's keys to the first release's, where only those are `found` and are sound.

    `found` has the folders of finished and begun jobs by key. Nothing that was made from one of
    the keys in `unsound` is.
    """
    if not found:
        return {}
    old_keys = first_plan(plan).keys
    wanted = [ref for ref in plan.named.values() if ref.key not in found and old_keys[ref] in found]
    wrong = {
        ref
        for ref in ancestry(wanted)
        if ref.key in unsound or _is_another_file(ref, found.get(old_keys[ref]))
    }
    return {ref.key: old_keys[ref] for ref in wanted if wrong.isdisjoint(ancestry([ref]))}


def was_a_full_run(results: Path) -> bool:
    """Results without a mark are the first release's, whose report has a notice of any budget."""
    report = results / "report.html"
    return not report.exists() or b"of each schedule" not in report.read_bytes()


def migrate_store(results: Path, keys: Mapping[str, str], found: Mapping[str, Path]) -> None:
    """Put the folders of `former_keys` under today's keys too, and unlink published models."""
    for key, old_key in keys.items():
        old = found[old_key]
        copy = link_or_copy if old.parent.name == "store" else shutil.copy2  # a log will grow
        with atomic(old.with_name(old.name.replace(old_key, key)), folder=True) as partial:
            shutil.copytree(old, partial, copy_function=copy, dirs_exist_ok=True)
    for path in results.glob("models/*/**/*"):
        if path.is_file() and path.stat().st_nlink > 1:
            with atomic(path) as partial:
                shutil.copy2(path, partial)


def migrated_runs(plan: Plan, table: Table, runs: list[RowRun]) -> list[RowRun]:
    """Return recorded runs with today's keys and recipes, and with their trials marked."""
    old_plan = first_plan(plan) if runs else plan
    old_table = old_plan.tables[table.name]
    new_keys = {old_key: plan.keys[name] for name, old_key in old_plan.keys.items()}
    new_recipes = {
        row_recipe(old_plan, old_table, old_row): row_recipe(plan, table, row)
        for old_row, row in zip(old_table.rows, table.rows, strict=True)
    }
    migrated = []
    for run in runs:
        trials = {trial["model"] for trial in run.trials}
        facts = {
            name: {"only_tried": name in trials, **job, "key": new_keys.get(job["key"], job["key"])}
            for name, job in run.made_from.items()
        }
        recipe = new_recipes.get(run.recipe, run.recipe)
        migrated.append(replace(run, made_from=facts, recipe=recipe))
    return migrated
