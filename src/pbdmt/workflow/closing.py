"""What Snakemake's own process does at the end of every run, failed or not."""

import shlex
import sys
from collections.abc import Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import Any

from pbdmt.errors import PbdmtError, describe
from pbdmt.evaluation.metrics import scorer_named
from pbdmt.files.versioned import read_json
from pbdmt.study.base import sides
from pbdmt.study.choosing import deciding_metric
from pbdmt.study.specs.translations import TranslationSpec
from pbdmt.study.specs.winners import CHOICE
from pbdmt.study.tables import Column, Table
from pbdmt.workflow.project import Project
from pbdmt.workflow.staleness import REPORT_NOTES, current_report
from pbdmt.workflow.status import STOPPED, job_statuses


def _say(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)


def _development_scores(
    project: Project, table: Table, column: Column
) -> dict[Path, dict[str, float]]:
    """The scores of each row's first published model, if that translates this column alone."""
    scores = {}
    for row in table.rows:
        key = row.key(column)
        chain = row.chains.get(key, ())
        if len(chain) != 1 or chain[0].joined:
            continue
        # That chain is of seed 1, which a row need not have.
        translation = project.plan.named[row.translation(table.name, key, row.seeds[0])]
        (hop,) = translation.spec_as(TranslationSpec, "translation").chains[key]
        model = project.public_model(hop.model)
        metrics_file = project.store[hop.model] / "metrics.json"
        if model.exists() and metrics_file.exists():
            dev = read_json(metrics_file)["dev"]
            names = {"bleu", "chrf"} & dev.keys()
            scores[model] = {
                name: dev.get(f"{name}.{column.direction}", dev[name]) for name in names
            }
    return scores


def _translate_command(project: Project, table: Table) -> str | None:
    """How to use the best model for the table's first direction. Test scores have no say."""
    column = next(iter(table.columns))
    scores = _development_scores(project, table, column)
    if not scores:
        return None
    metric = deciding_metric(scores.values())
    best = max(scores, key=lambda model: scores[model].get(metric, 0))
    command = ["pbdmt", "translate", str(best)]
    if len(read_json(best / "config.json")["directions"]) > 1:
        source, target = sides(column.direction)
        command += ["--from", source, "--to", target]
    return f"{shlex.join(command)} < input.txt"


def _describe_lead(lead: dict[str, Any]) -> str:
    certainty = "more than luck explains" if lead["ci_low"] > 0 else "which may be luck"
    interval = f"{lead['ci_low']:+.1f} to {lead['ci_high']:+.1f}"
    return f"It leads {lead['over']} by {lead['value']:.1f} ({interval}), {certainty}."


def describe_winners(project: Project) -> list[str]:
    """Say which row won each direction, by how much, how sure that is, and how to use it."""
    lines = []
    for table in project.plan.tables.values():
        for direction, name in table.winners.items():
            folder = project.public_model(name)
            if not (project.store[name].exists() and folder.exists()):
                continue
            choice = read_json(project.store[name] / CHOICE)
            winner = choice["winner"]
            score = f"{choice['scores'][winner]:.1f} {scorer_named(choice['metric']).label}"
            lines.append(f"For {direction}, {winner} is best on the development set, with {score}.")
            figures = choice["figures"][winner]
            lines.append(
                "Its BLEU there is {bleu:.1f} and its chrF {chrf:.1f}, and it writes "
                "{length_ratio:.0%} of the reference's characters.".format(**figures)
            )
            if "members" in choice:
                alone = project.public_model(choice["members"][0])
                lines.append(f"An export takes only the best of its models, which is {alone}.")
            lines += map(_describe_lead, choice["leads"])
            if "reverse" in choice:
                source, target = sides(direction)
                score = f"{choice['reverse']:.1f} {scorer_named(choice['metric']).label}"
                lines.append(f"With --from {target} --to {source} it has {score} there.")
            command = shlex.join(["pbdmt", "translate", str(folder)])
            lines += ["To translate with it:", f"  {command} < input.txt"]
    return lines


def _say_results(project: Project) -> None:
    notes = current_report(project)
    if not notes:
        from pbdmt.workflow.results.report import update_report  # slow to import

        try:
            update_report(project)
        except (PbdmtError, OSError) as error:
            _say(f"The report was not updated: {describe(error)}")
            return
        notes = read_json(project.public / REPORT_NOTES)
    _say(*notes["lines"], f"Report: {project.public / 'report.html'}")
    winners = describe_winners(project)
    if winners:
        _say("", *winners)
        return
    for table in project.plan.tables.values():
        command = _translate_command(project, table)
        if command:
            _say("To translate with the best model on the development set:", f"  {command}")
            break


def _say_how_to_go_on(project: Project, logs: Sequence[str]) -> None:
    failed = [
        job for job in job_statuses(project) if job.state == "failed" and job.cause != STOPPED
    ]
    _say("", *(f"{job.name} failed: {job.cause}" for job in failed))
    _say(*(f"Snakemake's own log: {log}" for log in logs))
    _say("The run did not finish. Its work is kept, and the same command goes on from there.")


def finish_run(
    project: Project, logs: Sequence[str], targets: Set[str], *, succeeded: bool
) -> None:
    """Bring the report up to date, and print the results so far and what to do next."""
    project = replace(project)  # it reads the store afresh
    if targets != {"record"}:
        _say_results(project)
    if succeeded and "record" in targets:
        _say(f"Recorded report: {project.recorded / 'report.html'}")
    if not succeeded:
        _say_how_to_go_on(project, logs)
