"""The training job, which may span several GPUs and several of Slurm's time limits."""

from pathlib import Path

from pbdmt.jobs.tuning import adopt
from pbdmt.study.choosing import Choice
from pbdmt.study.specs.costs import flops_per_token
from pbdmt.training.execution import Ending, Execution
from pbdmt.training.worker import Task, run_training
from pbdmt.workflow import slurm
from pbdmt.workflow.job import Job


def train_model(job: Job) -> None:
    """A tuned model takes the settings of its best trial, and may then equal a finished one."""
    spec = job.spec
    notes = {}
    if spec.trials:
        choice = Choice(spec, job.inputs)
        if choice.equal_model:
            adopt(choice, choice.equal_model, job.folder)
            return
        spec = choice.settings
        notes = {"tuning.json": choice.notes}
    project = job.project
    run = project.run
    scratch = run.cluster.scratch if run.cluster else None
    execution = Execution(
        compile=bool(run.compile),
        recompute=run.recompute,
        fast_paths=run.fast_paths or (),
        stop_at=slurm.time_to_stop(project, job.minutes),
        flops_per_token=flops_per_token(spec),
        scratch=Path(scratch) if scratch else None,
    )
    task = Task(
        spec=spec,
        inputs=dict(job.inputs),
        out=job.folder,
        resume=job.resume,
        curves=job.beside("tensorboard"),
        how=execution,
        notes=notes,
    )
    # The main process may run on another node, so the shared disk may not show yet what it did.
    ending = run_training(
        task,
        project.placement(job.spec.processes),
        job.threads,
        job.gpu_share,
        takes_settled=run.compile is None and run.fast_paths is None,
    )
    if ending == Ending.FINISHED:
        slurm.wait_for(job.folder)
    elif ending == Ending.TIME_LIMIT:
        slurm.requeue()
    else:
        raise KeyboardInterrupt  # it was asked to stop, and has saved
