"""What Snakemake's own process does before it plans its jobs, and before it starts them."""

import sys
import tempfile
from collections.abc import Mapping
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
        keys = former_keys(project.plan, project.store, self._found)
        self.project = replace(project, former_keys=keys) if keys else project

    @property
    def has_news(self) -> bool:
        """Whether the start of a run would write what jobs and other commands need to see."""
        return bool(self._with_new_sets or self.project.former_keys)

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
        if self._with_new_sets:
            keep_drawn(Path(self._drawn.name), self._study_folder)
            folder = self._study_folder / FOLDER
            print(f"The corpus has changed, so {folder} was drawn again.", file=sys.stderr)
        migrate_store(project.results, project.former_keys, self._found)
        project.mark_budget()
        watch_lifeline(on_cluster=project.run.cluster is not None)
