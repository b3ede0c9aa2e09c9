"""Making Snakemake's Slurm plugin see every job end, with and without accounting."""

from typing import Any

import snakemake_executor_plugin_slurm as plugin
from snakemake_executor_plugin_slurm.job_status_query import query_job_status

from pbdmt.workflow.slurm import ask


async def _plain_states(command: str, logger: Any) -> tuple[dict[str, str] | None, float | None]:
    """sacct says `CANCELLED by 1000`, which the plugin takes for a job that is still running."""
    states, seconds = await query_job_status(command, logger)
    if states:
        states = {job: state.partition(" ")[0] for job, state in states.items()}
    return states, seconds


def follow_jobs(executor_settings: Any) -> None:
    """sacct is the plugin's choice wherever it is installed, since squeue soon forgets a job."""
    plugin.query_job_status = _plain_states
    keeps_accounts = ask("sacct", "--noheader", "--allocations", "--starttime=now") is not None
    if not keeps_accounts:
        executor_settings.status_command = "squeue"
