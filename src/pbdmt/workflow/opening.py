"""What Snakemake's own process does before it plans its jobs, and before it starts them."""

import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pbdmt.errors import at
from pbdmt.files.writing import remove
from pbdmt.planning.study_files import read_study, study_file
from pbdmt.starter.held_out import FOLDER, draw_again, keep_drawn
from pbdmt.store.migration import SHARES_TEACHERS, former_keys, migrate_store
from pbdmt.store.paths import folders_by_key
from pbdmt.store.pruning import note_study
from pbdmt.store.rechecks import changed_by_fixes, mark_as_checked, unchecked
from pbdmt.study.base import Ref
from pbdmt.study.plan import ancestry
from pbdmt.study.settings.study import Run
from pbdmt.workflow import slurm
from pbdmt.workflow.liveness import hold_store, watch_lifeline
from pbdmt.workflow.project import Project


class Opening:
    """The project as it will be once a run has started. Until then, nothing is written."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        with at("--config"):
            path = study_file(Run.parse(dict(config)).study)
        study = read_study(path)
        self._states_sharing = study.shared_teachers is not None
        self._study_folder = path.parent
        self._drawn = tempfile.TemporaryDirectory()
        self._with_new_sets = draw_again(study, path.parent, into=Path(self._drawn.name))
        project = Project.load(config, self._with_new_sets or study)
        if project.uses_comet and project.comet_env:
            from pbdmt.evaluation.metrics.comet import comet_version  # most runs do without it

            comet_version(project.comet_env)
        name = project.plan.name
        self._found = folders_by_key("resume", name) | folders_by_key("store", name)
        keys = former_keys(project.plan, self._found)
        project = replace(project, former_keys=keys) if keys else project
        self._unchecked = unchecked(project.plan, project.store)
        self.changed_by_fixes = changed_by_fixes(self._unchecked, project.store)
        """The keys of stored results that today's code makes otherwise."""
        if keys and self.changed_by_fixes:
            keys = former_keys(project.plan, self._found, self.changed_by_fixes)
            project = replace(project, former_keys=keys)
        self.project = project

    @property
    def has_news(self) -> bool:
        """Whether the start of a run would write what jobs and other commands need to see."""
        return bool(self._with_new_sets or self.project.former_keys or self._unchecked)

    def start_run(self, *, only_reports: bool) -> None:
        project = self.project
        if not only_reports:  # a report may be made beside a run
            slurm.refuse_earlier_jobs(project)
        for results in {project.results, *(folder.parents[1] for folder in project.store.values())}:
            hold_store(results)
            note_study(results, project.run.study)
        if self._states_sharing:
            remove(project.results / SHARES_TEACHERS)
        elif project.plan.study.shared_teachers:
            (project.results / SHARES_TEACHERS).touch()
        if self._with_new_sets and keep_drawn(Path(self._drawn.name), self._study_folder):
            folder = self._study_folder / FOLDER
            print(f"The corpus has changed, and {folder} has followed it.", file=sys.stderr)
        for ref in self._unchecked:
            if ref.key not in self.changed_by_fixes and project.store[ref].exists():
                mark_as_checked(ref, project.store[ref])
        migrate_store(project.results, project.former_keys, self._found)
        project.mark_budget()
        watch_lifeline(on_cluster=project.run.cluster is not None)

    def keep_replaced_models(self, jobs: Sequence[Ref]) -> None:
        """Of the jobs of this run, say which a fix has changed, and set their old models aside."""
        for job in jobs if self.changed_by_fixes else ():
            folder = self.project.store[job]
            if job.key in self.changed_by_fixes:
                print(f"A fix changes {folder}, so it is made again.", file=sys.stderr)
            is_affected = any(ref.key in self.changed_by_fixes for ref in ancestry([job]))
            if is_affected and job.spec.is_model and folder.exists():
                aside = folder.with_name(f"{folder.name}.replaced")
                remove(aside)
                folder.rename(aside)
