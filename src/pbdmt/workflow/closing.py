"""What Snakemake's own process does at the end of every run, failed or not."""

import shlex
import sys
from pathlib import Path

from pbdmt.errors import PbdmtError, describe
from pbdmt.files.versioned import read_json
from pbdmt.reporting.tables import markdown_grid
from pbdmt.study.base import sides
from pbdmt.study.tables import Column, Table
from pbdmt.workflow.assemble import assemble
from pbdmt.workflow.project import Project
from pbdmt.workflow.winners import describe_winners


def _say(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)


def _development_bleu(project: Project, table: Table, column: Column) -> dict[Path, float]:
    """The score of each published model that translates this column on its own."""
    bleu = {}
    for row in table.rows:
        chain = row.chains.get(row.key(column), ())
        if len(chain) != 1:
            continue
        model = project.public_model(chain[0].model)
        metrics_file = project.store[chain[0].model] / "metrics.json"
        if model.exists() and metrics_file.exists():
            dev = read_json(metrics_file)["dev"]
            bleu[model] = dev.get(f"bleu.{column.direction}", dev.get("bleu", 0))
    return bleu


def _translate_command(project: Project, table: Table) -> str | None:
    """How to use the best model for the table's first direction. Test scores have no say."""
    column = next(iter(table.columns))
    bleu = _development_bleu(project, table, column)
    if not bleu:
        return None
    best = max(bleu, key=bleu.__getitem__)
    command = ["pbdmt", "translate", str(best)]
    if len(read_json(best / "config.json")["directions"]) > 1:
        source, target = sides(column.direction)
        command += ["--from", source, "--to", target]
    return f"{shlex.join(command)} < input.txt"


def finish_run(project: Project) -> None:
    """Bring the report up to date, and print the results so far."""
    try:
        tables = assemble(project, always=False)
    except (PbdmtError, OSError) as error:
        _say(f"The report was not updated: {describe(error)}")
        return
    for scored in tables:
        if scored.runs:
            grid = markdown_grid(scored.grid(scored.leading_metric))
            _say("", scored.table.title, "", grid, "", *scored.notices)
    _say(f"Report: {project.public / 'report.html'}")
    winners = describe_winners(project)
    if winners:
        _say("", *winners)
        return
    for scored in tables:
        command = _translate_command(project, scored.table)
        if command:
            _say("To translate with the best model on the development set:", f"  {command}")
            break
