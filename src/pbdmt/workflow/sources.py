"""Asking every source of a study whether it is there."""

import logging
from concurrent.futures import ThreadPoolExecutor

from pbdmt.corpus.fetch.download import problems
from pbdmt.corpus.fetch.hub import pin
from pbdmt.errors import PbdmtError
from pbdmt.study.settings.public_names import HubName
from pbdmt.study.specs.public_models import HubDownloadSpec
from pbdmt.study.specs.text import DownloadSpec
from pbdmt.workflow.project import Project

log = logging.getLogger(__name__)


def check_sources(project: Project) -> None:
    needed = [job.spec for job in project.plan.needed_by(project.run.only)]
    specs = [spec for spec in needed if isinstance(spec, DownloadSpec)]
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda spec: problems(spec, project.mirror), specs)
        failed = [problem for answer in answers for problem in answer]
    models = [spec for spec in needed if isinstance(spec, HubDownloadSpec)]
    for model in models:
        try:
            pin(HubName(model.name, model.revision))
        except PbdmtError as error:
            failed.append(str(error))
    if failed:
        raise PbdmtError("\n  ".join(["these sources do not answer:", *failed]))
    log.info("all %d sources answer", len(specs) + len(models))
