import pbdmt.workflow.startup
from pbdmt.errors import PbdmtError
from pbdmt.study.costs import flops_per_token
from pbdmt.training.execution import Execution, was_asked_to_stop
from pbdmt.training.job import run_training
from pbdmt.training.worker import Task
from pbdmt.workflow import slurm
from pbdmt.workflow.job import store_job

with store_job(snakemake) as job:
    project, run = job.project, job.project.run
    how = Execution(
        compile=run.compile,
        recompute=run.recompute,
        fast_paths=run.fast_paths,
        stop_at=slurm.time_to_stop(project, snakemake.resources.get("runtime")),
        flops_per_token=flops_per_token(project.plan, job.spec),
        scratch=run.cluster and run.cluster.scratch,
    )
    places = {
        "out": job.folder,
        "resume": job.beside("resume"),
        "curves": job.beside("tensorboard"),
    }
    task = Task(spec=job.spec, inputs=job.inputs, how=how, **places)
    run_training(task, project.placement(job.spec.processes), job.threads, job.gpu_share)
    if not job.folder.exists():
        if was_asked_to_stop():
            raise PbdmtError("training was stopped. The same command goes on from there.")
        slurm.requeue()
