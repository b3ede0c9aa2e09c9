"""Which existing outputs are out of date, as far as Snakemake cannot see it.

Snakemake goes by dates, and would train everything again for a copied folder, or for a token store
that was deleted and made anew. So the rules ask here, where content decides.
"""

import filecmp
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from pbdmt.files.locations import DECODING, LEARNED
from pbdmt.files.locks import is_locked
from pbdmt.files.versioned import read_json
from pbdmt.files.writing import remove
from pbdmt.store.lineage import damaged_file
from pbdmt.study.base import Ref
from pbdmt.study.keys import fingerprint
from pbdmt.study.specs.scores import scores_of
from pbdmt.study.tables import Table
from pbdmt.workflow.project import Project

REPORT_NOTES = ".report.json"
STATISTICS_VERSION = 2
"""Raise it when intervals or verdicts change, and every table is scored again."""


def table_state(project: Project, name: str) -> str:
    """A hash of all that a table's files follow from: its plan, its metrics and its inputs."""
    from pbdmt.evaluation.metrics import scorers_of  # most jobs do without sacreBLEU

    plan = project.plan
    metrics = {scorer.name: scorer.version for scorer in scorers_of(plan.tables[name])}
    inputs = project.state_of(plan.table_inputs(name))
    return fingerprint([STATISTICS_VERSION, plan.table_key(name), metrics, inputs])


def _results_at(project: Project, name: str, state: str) -> dict[str, Any]:
    path = project.table_results(name)
    kept = read_json(path) if path.exists() else {}
    return kept if kept.get("state") == state else {}


def kept_results(project: Project, name: str) -> dict[str, Any]:
    """What the table was last scored as, or nothing if its state has changed since."""
    return _results_at(project, name, table_state(project, name))


def forget_scores(project: Project, table: Table) -> None:
    """A table that is forced computes every score again."""
    for output in table.outputs():
        remove(project.store[scores_of(output.translation)])


def report_state(project: Project) -> str:
    plan = project.plan
    states = {name: table_state(project, name) for name in plan.tables}
    tables = [(state, _results_at(project, name, state)) for name, state in states.items()]
    jobs = plan.needed_by(())
    return fingerprint([tables, jobs, project.state_of(jobs), plan.study.description])


def current_report(project: Project) -> dict[str, Any]:
    """The notes of the last report, or nothing if it is out of date or a file of it is gone."""
    path = project.public / REPORT_NOTES
    notes = read_json(path) if path.exists() else {}
    is_whole = all((project.public / file).exists() for file in notes.get("files", ()))
    return notes if notes and is_whole and notes["state"] == report_state(project) else {}


def is_another_model(project: Project, name: str) -> bool:
    """Whether the store has finished a model that is not the public one. Their JSON files tell."""
    stored = project.store[name]
    files = [path.name for path in stored.glob("[!.]*.json")]
    equal, _, _ = filecmp.cmpfiles(stored, project.public_model(name), files, shallow=False)
    return equal != files


class Staleness:
    """`is_forced` says whether the command line forces a spec's job."""

    def __init__(self, project: Project, is_forced: Callable[[Ref], bool]) -> None:
        self._project = project
        self._is_forced = is_forced
        self.runs_again = cache(self._runs_again)
        self.damage_in = cache(damaged_file)

    def _runs_again(self, job: Ref) -> bool:
        """Whether it is forced, or was made from other content, or comes after such a job."""
        return (
            self._is_forced(job)
            or self._project.lineage.is_outdated(job)
            or any(map(self.runs_again, job.inputs))
        )

    def is_whole(self, path: Path) -> bool:
        """A damaged folder counts as missing: it is made again, and what was made from it stays."""
        return path.exists() and not self.damage_in(path)

    def any_will_run(self, jobs: Iterable[Ref]) -> bool:
        store = self._project.store
        return any(not self.is_whole(store[job]) or self.runs_again(job) for job in jobs)

    def name_damage(self, jobs: Iterable[Ref]) -> None:
        for job in jobs:
            file = self.damage_in(self._project.store[job])
            if file:
                print(f"{file} is damaged, so its folder is made again.", file=sys.stderr)

    def note_what_may_change(self) -> None:
        """Before a job runs again, have the folders after it note what they were made from."""
        project = self._project
        for job in project.plan.needed_by(()):
            lacks_notes = project.store[job].exists() and not project.lineage.checksum(job)
            if lacks_notes and self.runs_again(job) and not project.lineage.is_outdated(job):
                project.lineage.note(job)

    def forget_checkpoints(self, jobs: Iterable[Ref]) -> None:
        """Of the jobs of this run, one that runs again starts anew, and not from old inputs."""
        for job in filter(self.runs_again, jobs):
            resume = self._project.resume(job)
            if not is_locked(resume / "lock"):
                remove(resume)

    def of_model(self, name: str) -> bool:
        project = self._project
        search = project.chosen_search(name)
        will_run = self.any_will_run(filter(None, [project.plan.named[name], search]))
        if will_run or is_another_model(project, name):
            return True
        public = project.public_model(name)
        decoding = public / DECODING
        as_scored = project.as_scored(name)
        if search:
            as_scored = (project.store[search] / DECODING).read_text()
        is_decoded_otherwise = as_scored and (
            not decoding.exists() or decoding.read_text() != as_scored
        )
        return bool(is_decoded_otherwise) or not (public / LEARNED).exists()

    def of_translation(self, file: str) -> bool:
        name, inside = self._project.translations[file]
        public = self._project.public / "translations" / file
        if self.any_will_run([self._project.plan.named[name]]) or not public.exists():
            return True
        return not filecmp.cmp(self._project.store[name] / inside, public, shallow=False)

    def of_table(self, name: str) -> bool:
        is_current = kept_results(self._project, name).get("by_its_job")
        return not is_current or self.any_will_run(self._project.plan.table_inputs(name))
